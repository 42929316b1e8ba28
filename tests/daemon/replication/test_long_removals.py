"""A replica follows a long del, and the writes after it, without waiting for its end."""

KEYS = 300_000


def test_a_write_to_a_covered_key_does_not_hold_up_the_stream(primary, replica):
    with primary.connect() as client, primary.connect() as remover:
        client.run_all((f'once 5-{key}-"n{key % 1000}" 1000' for key in range(KEYS)),
                       per_request=2000)
        client.ask("inc 5-7-7;expire 5 2000")
        remover.send('del 5-*-""*;inc 5-299999-"n999";inc 5-0-"new";del 5-7;inc 6\n')
        # Once this is answered, the replica has applied all that came before it.
        while client.ask("inc 7;get 6").endswith("N"):
            pass
        assert replica.stats()["counters"] > KEYS / 10
        assert remover.read_line() == f"{KEYS};1;1;1;1"
    replica.wait_to_equal(primary)
