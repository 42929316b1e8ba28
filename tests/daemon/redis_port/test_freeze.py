"""A frozen store refuses every write, however it comes, until it is unfrozen."""

import pytest

from model.parser import GRAMMAR
from redis_port.resp import Error

ARGUMENTS = {"key": "1-1", "pattern": "1"}
INCR = "return redis.call('INCR', 'a')"


def test_no_native_command_changes_it(daemon, client):
    client.ask("set 1-1 5;expire 1-1 5000")
    assert client.ask("freeze;freeze") == "1;1" and client.stats()["frozen"] == 1
    before = client.stats()["journal_bytes"]
    for name, (required, _) in GRAMMAR.items():
        if name != "flush":
            client.ask(" ".join([name, *(ARGUMENTS.get(kind, "7") for kind in required)]))
    assert client.stats()["journal_bytes"] == before
    assert client.ask("unfreeze;inc 1-1") == client.ask("get 1-1;del 1") == "ERO"
    assert client.ask("get 1-1;sum 1;flush") == "5;5;1"
    assert "frozen" in daemon.log()
    assert [client.ask(line) for line in ("unfreeze", "unfreeze", "inc 1-1")] == ["1", "N", "6"]


def test_requests_that_arrive_together_with_it_are_refused_from_there_on(daemon, client):
    with daemon.frozen():
        client.send("inc 1\nfreeze\ninc 1\nget 1\nunfreeze\ninc 1\n")
    assert [client.read_line() for _ in range(6)] == ["1", "1", "ERO", "1", "1", "2"]


def test_no_redis_command_changes_it(client, resp):
    resp.pipeline(["SET a 5", "HSET h f 1", ["EVAL", "freeze", 0]])
    before = client.counters()
    for reply in resp.pipeline([
            "INCR a", "INCRBYFLOAT a 0.5", "DEL a", "EXPIRE a 5", "GETDEL a", "HDEL h f",
            "PFADD s x", "RENAME a b", "FLUSHDB", "FLUSHALL", ["EVAL", "inc 1", 0],
            ["EVAL", INCR, 0]]):
        assert isinstance(reply, Error) and "READONLY" in reply.text
    assert "READONLY" in str(resp.transaction(["GET a", "INCR a"]))
    assert "READONLY" in str(resp.transaction([["EVAL", INCR, 0]]))
    assert resp.pipeline(["GET a", ["EVAL", "return redis.call('GET', 'a')", 0]]) == ["5", "5"]
    assert client.counters() == before


@pytest.mark.parametrize("request_", ["freeze", "freeze;flush", "flush;freeze;flush"])
def test_it_outlasts_a_restart(daemon, request_):
    daemon.ask(request_)
    assert daemon.kill_and_restart().ask("inc 1") == "ERO"
    assert daemon.restart().ask("inc 1") == "ERO"
    assert daemon.ask("unfreeze") == "1"
    assert daemon.kill_and_restart().ask("inc 1") == "1"
