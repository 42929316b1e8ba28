"""What an index costs and where it lasts. test_model.py shows that it changes no answer."""

from support import build, process
from support.client import pairs
from support.wait import wait_until

MEMBERS = 50_000


def fill(client):
    client.run_all((f"put 4-{member} {member % 1000}.5" for member in range(MEMBERS)), 1000)


def needs_no_scan(client):
    """So many scans would pass the limit on a request that writes."""
    return "B" not in client.ask("inc 9" + ";rank 4 2 7;sum 4;distinct 4 2;top 4 2 1 999" * 1400)


def test_an_index_takes_memory_until_it_is_dropped(client):
    fill(client)
    plain = client.stats()["memory_bytes"]
    for request in ("unindex 4", "del 4"):
        assert client.ask("index 4") == "1"
        wait_until(lambda: client.stats()["memory_bytes"] > plain + 3 * MEMBERS, "the index")
        client.ask(request)
        wait_until(lambda: client.stats()["memory_bytes"] < plain + MEMBERS, "its memory")


def test_queries_need_no_scan_after_a_kill_or_a_stop(daemon):
    client = daemon.connect()
    fill(client)
    assert not needs_no_scan(client)
    client.ask("index 4")
    assert needs_no_scan(daemon.kill_and_restart().connect())
    daemon.stop()
    client = daemon.start().connect()
    assert needs_no_scan(client)
    assert list(pairs(client.ask("top 4 2 3 25049"))) == ["49499", "498", "1498"]


def test_sending_index_again_writes_nothing(client):
    client.ask("inc 4-1;index 4")
    written = client.stats()["journal_bytes"]
    assert client.ask("index 4;index 4") == "1;1"
    assert client.stats()["journal_bytes"] == written


def test_a_dump_has_fractions_and_marks(daemon):
    daemon.ask('put 1-1 -0.25;inc 2-"a";inc 3-1;index 1;index 2 2')
    daemon.stop()
    assert process.run(build.TOOL, "dump", daemon.data_file).stdout == (
        'put 1-1 -0.25;set 2-"a" 1;set 3-1 1;index 1 1;index 2 2\n')
