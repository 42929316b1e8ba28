"""top, rank and distinct have no limit on the number of groups."""

from support.client import pairs

GROUPS = 2_100_000


def test_over_two_million_groups(client):
    client.run_all((f"inc 1-1-{level}" for level in range(GROUPS)), per_request=3000)
    client.ask("inc 1-1-777 9;inc 1-2-5 20")
    assert client.ask("top 1-1 3 2;rank 1-1 3 2000000;distinct 1-1 3") == (
        f"777=10,0=1;2000001;{GROUPS}")
    assert client.ask("top 1 3 2;rank 1 3 777;distinct 1 3") == f"5=21,777=10;2;{GROUPS}"


def test_a_long_top_is_in_order_to_its_end(client):
    totals = {f'"n{level}"': level * 7919 % 100 for level in range(5000)}
    client.run_all(f"set 1-{name} {total}" for name, total in totals.items())
    ranked = sorted(totals, key=lambda name: (-totals[name], name))
    assert list(pairs(client.ask("top 1 2 4500"))) == ranked[:4500]
