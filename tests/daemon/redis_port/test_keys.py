"""Text keys, hashes and sketches as the native port sees them, and commands on all keys."""

import random

import pytest

from redis_port.resp import OK
from support.wait import wait_until


def scan(resp, opening, *options, between=lambda: None):
    found, cursor = [], "0"
    while True:
        cursor, page = resp.ask([*opening, cursor, *options])
        assert 0 <= int(cursor) < 2**64
        found += page
        if cursor == "0":
            return found
        between()


@pytest.mark.parametrize("commands, key", [
    (["INCR views:2026-10-24:post:42"], '"views"-"2026-10-24"-"post"-42-":"'),
    (["INCR user:01:"], '"user"-"01"-""-":"'), (["INCR ''"], '""-":"'), (["INCR 1-"], '"1-"-":"'),
    (["INCR 5:6"], '5-6-":"'), (["HINCRBY post:42 likes 1"], '"post"-42-":"-"likes"'),
    (["HINCRBY 1-{2} 7 1"], '1-2-":-"-7'), (["SELECT 15", "INCR a:1"], '":15"-"a"-1-":15"'),
    (["SELECT 1", "INCR 1-2"], '":1"-"1-2"-":1"'), (["HINCRBY h : 1"], '"h"-":"-"::"'),
    ([f"INCR {'k' * 47}::0:012345678:12345678x:{2**64 - 1}:{2**64}"],
     f'"{"k" * 47}"-""-0-"012345678"-"12345678x"-{2**64 - 1}-"{2**64}"-":"'),
    (["INCR 1:2:3:4:5:6:7:8:9:10:11:12"], '1-2-3-4-5-6-7-8-9-10-11-12-":"'),
    (["INCR 1:2:3:4:5:6:7:8:9:10:11:12:13"], '1-2-3-4-5-6-7-8-9-10-11-":12:13"-":"')])
@pytest.mark.usefixtures("numeric_keys")
def test_the_native_key_of_a_redis_key(resp, client, commands, key):
    assert resp.pipeline(commands)[-1] == 1
    assert client.ask("list *") == f"{key}=1"


def test_native_queries_work_on_text_keys_and_fields(resp, client):
    resp.pipeline(["INCRBY views:2026-10-24:post:42 5", "INCRBY views:2026-11-01:post:42 7",
                   "HSET post:1 likes 3 shares 1", "HSET post:2 likes 4", "PFADD seen:1 ann 7",
                   "PFADD seen:2 ann bob", "SELECT 1", "INCR views:2026-10-24:post:42"])
    assert client.ask('sum "views"-"2026-10-01".."2026-10-31"-"post"-42;group "post" 4;'
                      'top "post"-*-":"-"likes" 2 1;uniques "seen";see "seen"-1-":" 7'
                      ) == '5;"likes"=7,"shares"=1;2=4;3;0'


def test_a_key_or_a_field_has_at_most_1024_bytes(resp):
    assert resp.pipeline([["INCR", "k" * 1024], ["HINCRBY", "h", "f" * 1024, 1]]) == [1, 1]
    for command in [["INCR", "k:" * 513], ["HSET", "h", "a", 1, "f" * 1025, 1],
                    ["DEL", "h", "k" * 1025]]:
        assert "at most 1024 bytes" in resp.ask(command).text
    assert resp.ask("HLEN h") == 1


@pytest.mark.usefixtures("numeric_keys")
def test_a_text_key_cannot_lie_under_a_native_counter(daemon, resp):
    assert resp.pipeline(["INCR 1", "GET 1:2", "EXISTS 1:2"]) == [1, None, 0]
    for write in ["INCR 1:2", "MSET a 1 1:2 1", "HSET 1:2 a 1", "PFADD 1:2 a"]:
        assert resp.ask(write).text.startswith("WRONGTYPE")
    assert resp.ask("DBSIZE") == 1
    daemon.wait_for_log("native counter")


def test_a_sketch_is_no_counter(resp):
    assert resp.pipeline(["PFADD u a", "INCR n", "MGET u"]) == [1, 1, [None]]
    for command in ["GET u", "INCR u", "PFADD n a", "PFCOUNT n", "PFMERGE u n", "HLEN u"]:
        assert resp.ask(command).text.startswith("WRONGTYPE")


@pytest.mark.usefixtures("numeric_keys")
def test_the_sketch_at_a_numeric_key_is_the_native_one(resp, client):
    assert (client.ask('see 4-1 "ann"'), resp.ask("PFADD 4-1 ann bob")) == ("1", 1)
    assert client.ask('see 4-1 "bob";uniques 4-1') == "0;2"
    assert resp.pipeline(["PFCOUNT 4-1", "PFCOUNT 4", "KEYS *"]) == [2, 0, ["4-1"]]
    assert resp.ask("HSET 4-1 a 1").text.startswith("WRONGTYPE")
    assert (client.ask("inc 4-1-5"), resp.ask("DEL 4-1"), client.ask("get 4-1-5")) == ("1", 0, "1")


def test_sketches_merge_as_the_native_ones_do(daemon, resp, client):
    resp.pipeline(["PFADD", f"u:{day}", *range(day * 10_000, day * 10_000 + 30_000)]
                  for day in range(3))
    assert resp.ask("PFMERGE all u:0 u:1 u:2") == OK
    estimate = resp.ask("PFCOUNT u:0 u:1 u:2")
    assert estimate == resp.ask("PFCOUNT all") == int(client.ask('uniques "u"'))
    assert estimate == pytest.approx(50_000, rel=0.03)
    assert daemon.kill_and_restart().ask('uniques "all"') == str(estimate)


@pytest.mark.parametrize("database, flush, left", [
    (0, "FLUSHDB", [3, 3]), (1, "FLUSHDB ASYNC", [8, 0]), (1, "FLUSHALL sync", [3, 0])])
@pytest.mark.usefixtures("numeric_keys")
def test_flushing_removes_text_keys_only(daemon, connect, resp, client, database, flush, left):
    assert client.ask('inc 7-1;inc "views"-1;see "u" 1;inc "a"-":x"') == "1;1;1;1"
    resp.pipeline(["INCR 9", "INCR 7:2", "INCR views:2", "HSET h a 1 b 2", "HSET 5 a 1",
                   "PFADD u:1 1", ["SETEX", ":" * 40, 900, 1], "SELECT 1", "INCR 9", "INCR a",
                   "HSET h : 1"])
    assert resp.pipeline([["SELECT", database], flush]) == [OK, OK]
    daemon.kill_and_restart()
    assert connect(daemon.redis_port).pipeline(["DBSIZE", "SELECT 1", "DBSIZE"])[::2] == left
    assert daemon.ask('get 7-1;get 9;get "views"-1;uniques "u";get "a"-":x"') == "1;1;1;1;1"


@pytest.mark.parametrize("how", ["pipeline", "transaction"])
def test_commands_on_all_keys_cope_with_many(daemon, connect, resp, how):
    resp.pipeline(["MSET", *(word for i in range(50_000) for word in (f"k{part}:x{i}", i))]
                  for part in range(4))
    resp.pipeline(["HSET", "h", *(word for i in range(40_000) for word in (f"{part}f{i}", i))]
                  for part in range(3))
    size, keys, fields, some = resp.pipeline(["DBSIZE", "KEYS *", "HGETALL h", "KEYS *3:x4999?"])
    assert (size, len(set(keys))) == (200_001, 200_001)
    assert (len(set(fields[::2])), len(some)) == (120_000, 10)
    assert "db0:keys=200001," in resp.ask("INFO keyspace")
    assert resp.transaction(["INCR a", "DBSIZE", "DEL h", "INCR a"]) == [1, 200_002, 1, 2]
    flushing = ["FLUSHDB", "GET k3:x49999", "INCR k3:x49999", "HSET k0:x1 a 1", "DBSIZE"]
    assert getattr(resp, how)(flushing) == [OK, None, 1, 1, 2]
    daemon.kill_and_restart()
    assert sorted(connect(daemon.redis_port).ask("KEYS *")) == ["k0:x1", "k3:x49999"]


@pytest.mark.parametrize("seed", [1, 2])
def test_a_scan_shows_every_lasting_key_once_while_others_come_and_go(resp, seed):
    rng = random.Random(seed)

    def some_key(kind):
        return ":".join(rng.choices(["a", "7", "", f"n{rng.randrange(500)}"], k=rng.randint(1, 3))
                        + [f"{kind}{rng.randrange(300)}"])

    def create(key):
        fields = [word for i in range(rng.choice([0, 0, 3, 600])) for word in (f"f{i}", 1)]
        return ["HSET", key, *fields] if fields else ["SET", key, 1]

    lasting = {some_key("lasting") for _ in range(300)} | {"1-1", "2"}
    passing = [some_key("passing") for _ in range(300)]
    resp.pipeline(map(create, [*lasting, *passing]))

    def churn():
        resp.pipeline([["DEL", *rng.sample(passing, 100)],
                       *(["SET", key, 1] for key in rng.sample(passing, 100))])

    found = scan(resp, ["SCAN"], "COUNT", 7, between=churn)
    assert sorted(key for key in found if "passing" not in key) == sorted(lasting)


@pytest.mark.parametrize("command", [
    ["SET"], ["EVAL", "redis.call('del', KEYS[1]) return ('x'):rep(2^30)", 1]])
def test_a_key_keeps_its_place_in_a_scan_when_it_is_replaced_or_put_back(resp, client, command):
    keys = [f"key{i}" for i in range(600)]
    resp.pipeline(["HSET", key, "a", 1] for key in keys)
    resp.ask(["DEL", *keys[::2]])
    order = resp.ask("KEYS *")
    resp.pipeline([*command, key, 1] for key in order[::-7])
    assert resp.ask("KEYS *") == order
    resp.ask(["DEL", *order])
    wait_until(lambda: client.stats()["names"] == 0, "the names to go")


def test_hscan_pages_through_a_large_hash(resp):
    fields = {f"f{i}" if i % 2 else str(i): str(i) for i in range(3000)}
    resp.ask(["HSET", "h", *(word for pair in fields.items() for word in pair)])
    found = scan(resp, ["HSCAN", "h"], "COUNT", 100)
    assert (len(found), dict(zip(found[::2], found[1::2]))) == (6000, fields)


def test_a_cursor_may_be_sent_twice_and_an_unknown_one_starts_again(daemon, connect, resp):
    resp.pipeline(["INCR", f"k:{i}"] for i in range(100))
    cursor, first = resp.ask("SCAN 0")
    assert resp.ask(["SCAN", cursor])[1] == connect(daemon.redis_port).ask(["SCAN", cursor])[1]
    assert resp.ask(["SCAN", 12345])[1] == first
    assert resp.ask("SCAN x").text == "ERR invalid cursor"


def test_a_hash_expires_whole(timed_daemon, clock, connect):
    resp = connect(timed_daemon.redis_port)
    assert resp.pipeline(["HSET h a 1", "EXPIRE h 10", "HSET h b 2", "INCR h:a"]) == [1, 1, 1, 1]
    clock.advance(10)
    assert resp.pipeline(["KEYS *", "HINCRBY h b 1", "TTL h"]) == [["h:a"], 1, -1]


@pytest.mark.parametrize("first, second", [
    ("1", "1:2"), ("1-2", "1:2"), ("42", "42:likes"), ("2026-10", "2026-10-24")])
@pytest.mark.usefixtures("numeric_keys")
def test_keys_that_clash_with_a_numeric_one_fit_in_another_database(resp, first, second):
    for one, other in (first, second), (second, first):
        made, refused, _ = resp.pipeline([["INCR", one], ["INCR", other], ["DEL", one]])
        assert made == 1 and "never clash in databases 1 to 15" in refused.text
    assert resp.pipeline(["SELECT 1", ["INCR", first], ["INCR", second]])[1:] == [1, 1]


def test_a_hash_or_a_sketch_is_not_renamed(resp):
    resp.pipeline(["HSET h a 1", "PFADD u a"])
    for key in "h", "u":
        assert "only a counter" in resp.ask(["RENAME", key, "new"]).text
    assert resp.pipeline(["EXISTS h u", "EXISTS new"]) == [2, 0]


def test_a_lifetime_beyond_the_longest_is_the_longest(resp):
    resp.pipeline(["INCR a", ["PEXPIRE", "a", 2**53 - 1], ["SET", "b", 1, "EXAT", 253402300799]])
    for key in "a", "b":
        assert 2**32 - 1000 < resp.ask(["TTL", key]) < 2**32


def test_a_huge_reply_arrives_whole_while_its_sent_pages_are_released(resp):
    keys = [f"{'k' * 1000}:{i}" for i in range(20_000)]
    assert resp.pipeline(["INCR", key] for key in keys) == [1] * len(keys)
    first, second = resp.pipeline(["KEYS *", "KEYS *"])
    assert sorted(first) == sorted(second) == sorted(keys)
