"""HEXPIRE and its kin. Debian's Redis is too old to have them, so the answers are spelled out."""

import pytest

from redis_port.resp import Error, Status, encode
from support import build


@pytest.fixture
def daemon(timed_daemon):
    return timed_daemon


def test_a_field_has_a_lifetime_of_its_own(resp, daemon, connect, clock):
    assert resp.ask("HSET h a 1 b 2 7 3") == 3
    assert resp.ask("HEXPIRE h 10 FIELDS 3 a 7 missing") == [1, 1, -2]
    assert resp.ask("HINCRBY h a 1") == 2
    resp = connect(daemon.kill_and_restart().redis_port)
    clock.advance(4)
    assert resp.pipeline(["HTTL h FIELDS 3 a b missing", "HPTTL h fields 1 7", "TTL h"]) == [
        [6, -1, -2], [6000], -1]
    assert resp.ask("HPEXPIRETIME h FIELDS 1 a") == [clock.now_ms + 6000]
    assert resp.ask("HEXPIRETIME h FIELDS 1 a") == [clock.now_ms // 1000 + 6]
    clock.advance(6)
    assert resp.pipeline(["HGETALL h", "HLEN h", "HINCRBY h a 1", "HTTL h FIELDS 1 a"]) == [
        ["b", "2"], 1, 1, [-1]]


@pytest.mark.parametrize("key, numeric", [("h", "off"), ("1-2", "on")])
@pytest.mark.parametrize("command, answer", [
    ("EXISTS {}", 0), ("TYPE {}", Status("none")), ("HLEN {}", 0), ("TTL {}", -2), ("DEL {}", 0),
    ("KEYS *", []), ("DBSIZE", 0), ("INCR {}", 1), ("ZADD {} 1 x", 1), ("GET {}", None),
    ("ZSCORE {} x", None), ("ZREM {} x", 0), ("ZRANK {} x", None), ("ZRANGE {} 0 -1", []),
    ("PFADD {} x", 1), ("PFCOUNT {}", 0), ("SETNX {} 1", 1), ("SCAN 0", ["0", []])])
def test_a_hash_goes_with_its_last_field(
        start_daemon, connect, clock, key, numeric, command, answer):
    daemon = start_daemon("--redis-numeric-keys", numeric, binary=build.RIGGED, env=clock.env)
    resp = connect(daemon.redis_port)
    assert resp.pipeline([f"HSET {key} a 1 b 2", f"HEXPIRE {key} 1 FIELDS 2 a b"]) == [2, [1, 1]]
    with daemon.frozen():
        clock.advance(1)
        resp.send(encode(command.format(key)))
    assert resp.read() == answer


@pytest.mark.parametrize("condition, answers", [
    ("NX", [0, 0, 1]), ("xx", [1, 1, 0]), ("GT", [1, 0, 0]), ("LT", [0, 1, 1])])
def test_conditions(resp, condition, answers):
    resp.pipeline(["HSET h short 1 long 1 none 1", "HEXPIRE h 10 FIELDS 1 short",
                   "HEXPIRE h 30 FIELDS 1 long"])
    assert resp.ask(f"HPEXPIRE h 20000 {condition} FIELDS 3 short long none") == answers


def test_what_ends_a_lifetime(resp, clock):
    resp.pipeline(["HSET h a 1 b 1 c 1 d 1", "HEXPIRE h 10 FIELDS 4 a b c d"])
    assert resp.pipeline(["HSET h a 5", "HPERSIST h FIELDS 3 a b x", "HEXPIRE h 0 FIELDS 2 c c",
                          f"HPEXPIREAT h {clock.now_ms - 1} FIELDS 1 d"]) == [
        0, [-1, 1, -2], [2, -2], [2]]
    clock.advance(10)
    assert resp.ask("HMGET h a b c d") == ["5", "1", None, None]


def test_a_refused_transaction_leaves_the_lifetimes(resp):
    resp.pipeline(["HSET h a 1 b 1", "HEXPIRE h 10 FIELDS 1 a"])
    assert isinstance(resp.transaction(
        ["HSET h a 2", "HEXPIRE h 5 FIELDS 1 b", "INCRBYFLOAT n 1e30"]), Error)
    assert resp.ask("HTTL h FIELDS 2 a b") == [10, -1]


@pytest.mark.parametrize("command", [
    "HEXPIRE h 1 FIELDS 2 a", "HEXPIRE h 1 FIELDS 1 a a", "HEXPIRE h 1 NX FIELDS 0",
    "HEXPIRE h -1 FIELDS 1 a", "HEXPIRE h x FIELDS 1 a", "HEXPIRE h 1 NX XX FIELDS 1 a",
    "HEXPIRE h 1 ZZ FIELDS 1 a", "HTTL h FIELD 1 a", "HPERSIST h FIELDS x a",
    "HEXPIRE counter 1 FIELDS 1 a", "HTTL board FIELDS 1 a"])
def test_mistakes_change_nothing(resp, command):
    resp.pipeline(["HSET h a 1", "INCR counter", "ZADD board 1 a"])
    assert isinstance(resp.ask(command), Error)
    assert resp.ask("HTTL h FIELDS 1 a") == [-1]
