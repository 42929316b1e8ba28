"""`B`: the limits on a request's time, pairs and groups."""

from support import build

SCANS = 5000


def fill(client, root, count):
    client.run_all((f"inc {root}-{level}" for level in range(count)), per_request=2000)


def sizes(reply):
    """The fields of a reply, with each list of pairs replaced by its length."""
    return [field.count("=") or field for field in reply.split(";")]


def test_a_reply_holds_100000_pairs(client):
    fill(client, 1, 100_000)
    for query in ("list 1", "group 1 2", "top 1 2 100000"):
        assert sizes(client.ask(query)) == [100_000]
    client.ask("inc 1-100000")
    assert client.ask("inc 2;list 1;inc 2;") == "1;B;S;"
    assert client.ask("group 1 2;get 2") == "B;S"
    assert sizes(client.ask("list 1 100000;count 1;get 2")) == [100_000, "100001", "1"]


def test_the_pairs_of_all_commands_count_together(client):
    fill(client, 1, 50_000)
    assert sizes(client.ask("list 1;group 1 2;list 2;top 1 2 1;get 1-0")) == \
        [50_000, 50_000, "N", "B", "S"]


def test_del_removes_only_what_list_showed(client):
    fill(client, 5, 100_001)
    assert client.ask("list 5;del 5") == "B;S"
    assert sizes(client.ask("list 5 1000;del 5 1000")) == [1000, "1000"]
    assert sizes(client.ask("list 5;del 5")) == [99_001, "99001"]


def test_scans_of_a_large_store_stop_in_bounded_memory(daemon, client):
    fill(client, 1, 2_000_100)
    client.run_all((f"inc 2-{level}-{level % 2}" for level in range(300_000)), per_request=2000)
    before = daemon.peak_resident_bytes()

    assert client.ask("list *;" * SCANS) == "B;" + "S;" * (SCANS - 1)
    assert client.ask("group * 2;inc 3") == "B;S"
    guards = "below *-0..9000000 9000000;" * 100
    assert client.ask(guards + "inc 3").strip("0123456789;")[:3] == "B;S"

    fields = client.ask("set 3;" + "group 2 3;" * SCANS + "del 1").split(";")
    done = fields.index("B")
    assert fields == ["0"] + ["0=150000,1=150000"] * (done - 1) + ["B"] + ["S"] * (SCANS + 1 - done)

    assert build.sanitized() or daemon.peak_resident_bytes() - before < 200_000_000
    assert client.ask("top * 2 1;distinct * 2;rank * 2 5;uniques *;inc 3") == "0=2;2000100;6;0;1"
    assert client.ask("del 1") == "2000100"
