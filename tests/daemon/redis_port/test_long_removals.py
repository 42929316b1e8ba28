"""The commands after a long removal in a transaction see it done."""

import random

import pytest

from redis_port.resp import OK, Resp, encode
from support import build

KEYS = 100_000
SCRIPT = "redis.call('DEL', KEYS[1]) return redis.call('HINCRBY', 'k:' .. ARGV[1], 'f', 1)"


@pytest.fixture
def start(make_daemon, reserve_port):
    def start_one():
        redis = ("127.0.0.1", reserve_port())
        daemon = make_daemon("--redis", "%s:%d" % redis, "--redis-numeric-keys", "on")
        daemon.redis = redis
        return daemon.start()
    return start_one


@pytest.mark.parametrize("commands, replies", [
    (["FLUSHDB", "INCR k:99999", "DBSIZE"], [OK, 1, 1]),
    (["SELECT 0", "FLUSHDB", "HSET k:99999 f 1", "HLEN k:99998"], [OK, OK, 1, 0]),
    (["FLUSHDB", ["EVAL", SCRIPT, 1, "k:99998", 99999]], [OK, 1]),
    ([["EVAL", 'del "k"-*-":"', 0], ["EVAL", SCRIPT, 1, "k:99998", 99999]], [str(KEYS), 1])])
def test_it_is_one_request_with_them(start, commands, replies):
    daemon = start()
    other = daemon.connect()
    other.run_all((f'inc "k"-{key}-":"' for key in range(KEYS)), per_request=2000)
    with Resp(daemon.redis) as client:
        assert client.transaction(commands) == replies
    assert other.ask("count *") == daemon.kill_and_restart().ask("count *") == "1"


def command(draw):
    key, other = (f"k:{draw.randrange(2990, 3000)}" for _ in range(2))
    return draw.choice((
        f"INCR {key}", f"SET {key} 5", f"GET {key}", f"DEL {key} {other}", f"TYPE {key}",
        f"HINCRBY {key} f 1", f"HINCRBY {key} g 1", f"HDEL {key} f", f"HLEN {key}",
        f"HVALS {key}", f"PFADD {key} ann", f"PFCOUNT {key}", f"EXPIRE {key} 5000",
        f"PERSIST {key}", "INCR r", f"RENAME r {other}", f"EXISTS {key}",
        f"MSET {key} 1 {other} 2", "DBSIZE", ["EVAL", SCRIPT, 1, key, other[2:]],
        ["EVAL", "return redis.call('HLEN', ARGV[1])", 0, key]))


def plain(reply):
    return sorted(reply) if isinstance(reply, list) else repr(reply)


@pytest.mark.parametrize("seed", range(3))
def test_a_transaction_answers_as_its_commands_do_one_by_one(start, seed):
    draw = random.Random(seed)
    together, apart = start(), start()
    for _ in range(8):
        before = [command(draw) for _ in range(30)]
        removal = draw.choice(("FLUSHDB", ["EVAL", 'del "k"-*-":"-"f"', 0]))
        after = [command(draw) for _ in range(draw.choice((4, 40)))]
        with Resp(together.redis) as one, Resp(apart.redis) as other:
            for daemon, client in ((together, one), (apart, other)):
                daemon.connect().run_all(f'inc "k"-{key}-":"-"f"' for key in range(2990))
                client.pipeline(before)
            assert list(map(plain, one.transaction([removal, *after]))) == \
                list(map(plain, other.pipeline([removal, *after])))
        assert together.kill_and_restart().connect().counters() == apart.connect().counters()


@pytest.mark.parametrize("stored, removal, command, reply", [
    ("inc 5-2999-1-2-3", "del 5-*-*-*-*", "HSET 5-2999 f 1", 1),
    ("see 5-2999 7", "del 5-*-*-*", "HINCRBY 5-2999 f 3", 3),
    ("see 5-2999 7", "del 5-*-*-*", "HGET 5-2999 f", None),
    ('inc 5-2999-":-"-"f"', "del 5-*-*-*", "PFADD 5-2999 ann", 1),
    ('see "k"-":" 7', "del *-*-*-*", "PFADD k", 1)])
def test_a_deleted_key_may_come_back_as_another_type(start, stored, removal, command, reply):
    daemon = start()
    daemon.connect().run_all([*(f'inc 5-{key}-"a"-1-1' for key in range(2990)), stored])
    with Resp(daemon.redis) as client:
        assert client.transaction([["EVAL", removal, 0], command]) == ["2991", reply]


@pytest.mark.parametrize("stored, command", [
    ("once 5-1-1 10", "HSET 5-1 f 1"), ('inc 5-1-":-"-"f";expire 5-1-":-" 10', "PFADD 5-1 ann")])
def test_so_may_one_that_has_just_expired(make_daemon, reserve_port, clock, stored, command):
    redis = ("127.0.0.1", reserve_port())
    daemon = make_daemon("--redis", "%s:%d" % redis, binary=build.RIGGED, env=clock.env).start()
    daemon.connect().run_all([*(f"once 4-{key} 10" for key in range(50_000)), stored], 1000)
    with Resp(redis) as client:
        client.ask("PING")
        with daemon.frozen():
            clock.advance(10)
            client.send(encode(command))
        assert client.read() == 1
