"""Keys of digits are text keys, unless the store says that they are native keys."""

import itertools

import pytest

from redis_port.resp import OK
from support import build, released
from support.wait import wait_until

DIGITS = ["007", "7", "{7}", "2026-10", "2026-10-24", "42", "42:likes", "42-7", "1-{123}", "1-123"]


def setting(resp):
    return resp.ask("CONFIG GET redis-numeric-keys")[1]


@pytest.mark.parametrize("write", [["INCR"], ["HSET", "f", 1], ["PFADD", "ann"]])
def test_no_two_keys_merge_or_block_each_other(resp, write):
    for pair in itertools.permutations(DIGITS, 2):
        made = resp.pipeline([write[0], key, *write[1:]] for key in pair)
        assert (made, sorted(resp.ask("KEYS *"))) == ([1, 1], sorted(pair))
        assert resp.pipeline(["FLUSHALL", "DBSIZE"]) == [OK, 0]


def test_the_lifetime_of_a_sketch_covers_no_other_key(timed_daemon, clock, connect):
    resp = connect(timed_daemon.redis_port)
    assert resp.pipeline(["PFADD 50 a", "EXPIRE 50 10", "INCR 50:views", "PFCOUNT 50"]) == [1] * 4
    clock.advance(10)
    assert resp.pipeline(["PFCOUNT 50", "GET 50:views"]) == [0, "1"]


def test_native_counters_are_no_redis_keys(resp, client):
    client.pipeline([f'inc 1-{i};see 2 "a"' for i in range(11_000)])
    assert resp.pipeline(["GET 1-5", "DBSIZE", "SCAN 0"]) == [None, 0, ["0", []]]
    assert "db0:" not in resp.ask("INFO")
    assert resp.pipeline(["INCR 1-5", "KEYS *", "DBSIZE", "FLUSHALL"]) == [1, ["1-5"], 1, OK]
    assert client.ask("count 1;uniques 2") == "11000;1"


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_the_choice_stays_with_the_data(daemon, connect, end):
    plain = daemon.options
    for given, kept, count in [(None, "off", 1), ("on", "on", 1), (None, "on", 2),
                               ("off", "off", 2), (None, "off", 3)]:
        getattr(daemon, end)()
        daemon.options = plain + (["--redis-numeric-keys", given] if given else [])
        resp = connect(daemon.start().redis_port)
        assert (setting(resp), resp.ask("INCR 1-{2}")) == (kept, count)


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_store_of_an_earlier_release_keeps_its_keys(start_daemon, connect, end):
    daemon = start_daemon(binary=released.daemon("2.0.0"))
    assert connect(daemon.redis_port).pipeline(["INCR 1-2", "HSET 5 a 1", "INCR a"]) == [1, 1, 1]
    daemon.binary = build.DAEMON
    for count in 2, 3, 4:
        getattr(daemon, end)()
        resp = connect(daemon.start().redis_port)
        assert resp.pipeline(["INCR 01-2", "HINCRBY 5 a 1", "INCR a"]) == [count] * 3
        assert setting(resp) == "on"


@pytest.mark.parametrize("chosen, other", [("on", "off"), ("off", "on")])
def test_a_replica_follows_its_primary_and_keeps_to_that_when_promoted(start_daemon, connect,
                                                                       chosen, other):
    primary = start_daemon("--redis-numeric-keys", chosen, "--replica-acks", 0)
    assert connect(primary.redis_port).ask("INCR 1-2") == 1
    replica = connect(start_daemon("--replica-of", f"127.0.0.1:{primary.redis_port}",
                                   "--redis-numeric-keys", other).redis_port)
    wait_until(lambda: replica.ask("GET 1-2") == "1", "the replica to catch up")
    assert replica.ask("REPLICAOF NO ONE") == OK
    wait_until(lambda: replica.ask("INCR a") == 1, "the replica to take writes")
    assert (setting(replica), replica.ask("GET 1-2")) == (chosen, "1")
