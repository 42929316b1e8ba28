"""Replication beside the daemon's other parts: children, scripts, files and limits."""

import shutil

import pytest

from redis_port.resp import Error, PONG, encode
from replication.node import list_peers, start_set
from replication.test_stream import fill, has_reply, offset, send_unconfirmed
from support import build
from support.wait import wait_until

LONG_SCAN = "group 1-* 2"  # its reply is too long for the daemon to spell itself


@pytest.mark.parametrize("asked", [f"get 2;{LONG_SCAN}", "get 2;flush"], ids=["reader", "flush"])
def test_a_reply_from_a_child_waits_for_what_it_shows(primary, replica, asked, stop_clock):
    fill(primary, 30_000)
    client = primary.connect()
    with stop_clock(primary), replica.frozen():
        writer = send_unconfirmed(primary, "inc 2")
        before = primary.stats()
        client.send(asked + "\n")

        def has_ended():
            now = primary.stats()
            return not now["query_processes"] and any(
                now[name] > before[name] for name in ("flushes_total", "query_forks_total"))
        wait_until(has_ended, "the child to end")
        for _ in range(20):
            assert primary.redis("PING") == PONG
        assert not has_reply(client)
    assert writer.read_line() == "1"
    replies = dict(zip(asked.split(";"), client.read_line().split(";")))
    assert replies["get 2"] == "1"


@pytest.mark.parametrize("commands", [
    [["EVAL", "return redis.call('INCR', 'a')", 0]], ["MULTI", "INCR a", "EXEC"], ["FLUSHALL"]],
    ids=["script", "transaction", "flushall"])
def test_a_redis_write_that_no_replica_has_is_never_answered(
        primary, replica, commands, stop_clock):
    assert primary.redis("INCR a") == 1
    with replica.frozen(), primary.connect_redis() as client:
        with stop_clock(primary):
            for command in commands[:-1]:
                client.ask(command)
            before = offset(primary)
            client.send(encode(commands[-1]))
            wait_until(lambda: offset(primary) > before, "the write to run")
        assert client.read_to_end() == ""


def test_a_replica_takes_more_than_its_own_memory_limit(make_node):
    primary, replica = start_set(*list_peers(make_node(), make_node("--max-memory", 1)))
    fill(primary, 150_000)
    replica.wait_to_equal(primary)
    assert replica.stats()["memory_bytes"] > 1 << 20


def test_a_replica_whose_files_are_removed_writes_them_again(primary, replica):
    assert primary.ask("inc 1") == "1"
    shutil.rmtree(replica.data_dir, ignore_errors=True)
    replica.data_dir.mkdir(exist_ok=True)
    replica.wait_for_log("safe again")
    wait_until(lambda: primary.ask("inc 2") == "1", "a write")
    wait_until((replica.data_dir / "memcounter.dat.role").exists, "the role file")
    primary.kill()
    replica.kill_and_restart().promote()
    assert replica.ask("get 1;inc 2") == "1;2"


def test_files_of_format_1_become_a_primary_and_its_replica(make_set):
    primary, replica = make_set(2)
    for path in (build.SOURCE / "tests/daemon/durability/format1").glob("sample.dat*"):
        shutil.copy(path, primary.data_dir / path.name.replace("sample", "memcounter"))
    start_set(primary, replica)
    assert primary.ask('inc "new"') == "1"
    replica.kill_and_restart().wait_to_equal(primary)
    assert len(replica.contents()) > 1


def test_replicas_follow_the_primarys_choice_of_numeric_keys(make_node):
    primary, replica = start_set(*list_peers(make_node("--redis-numeric-keys", "on"),
                                             make_node("--redis-numeric-keys", "off")))
    assert primary.redis("INCR 1-2") == 1
    replica.promote()
    assert replica.ask("inc 1-2") == "2" and replica.redis("GET 1-2") == "2"


def test_decimals_and_an_index_survive_a_failover(primary, replica):
    assert primary.ask("add 1-1 0.25;add 1-2 1.5;index 1") == "0.25;1.5;1"
    primary.kill()
    replica.promote()
    assert replica.ask("add 1-1 0.5;sum 1;unindex 1") == "0.75;2.25;1"


def test_a_long_script_does_not_make_the_primary_give_up_on_its_replica(primary, replica):
    with primary.connect_redis() as client:
        before, script, after = client.pipeline(
            ["INCR a", ["EVAL", "while true do end", 0], "INCR a"])
    assert (before, after) == (1, 2) and isinstance(script, Error)
    assert "refusing writes" not in primary.log()
