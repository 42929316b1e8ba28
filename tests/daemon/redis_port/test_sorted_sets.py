"""Sorted sets: random commands against a real Redis, and what only memcounter can vouch for."""

import random
import resource
from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext

import pytest

from redis_port.resp import OK, Error, Status
from redis_port.scripts import CALL, stopped_after
from support.wait import wait_until

KEYS = ["board", "board:1", "7", "1-2", "small", "tiny", "sum"]
ODD_MEMBERS = ["", ":", "::", ":1", ":;", "9", "10", "010", "-1", "a", "A", "a\0", "\xff", "\0hll",
               str(2**64 - 1), str(2**64), "m" * 1024]


class Commands:
    """Scores are quarters, which a float holds exactly. Two of the sets grow past many leaves."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def member(self, key):
        number = self.rng.randrange(3000 if key.startswith("board") else 3 if key == "tiny" else 40)
        return self.rng.choice([number, f"user{number}", self.rng.choice(ODD_MEMBERS)])

    def score(self):
        return self.rng.choice([self.rng.randint(0, 3), self.rng.randint(-400, 400) / 4, "1e1"])

    def bound(self):
        return self.rng.choice([self.score()] * 4 + [f"({self.score()}"] * 3
                               + ["-inf", "+inf", "(inf", "1e300", "-1e300", "x"])

    def rank(self):
        return self.rng.choice([self.rng.randint(-5, 5)] * 6 + [self.rng.randint(-900, 900)] * 3
                               + [2**63 - 1, -2**63, "1.5"])

    def some(self, *options):
        chosen = self.rng.sample(options, self.rng.choice([0, 1, 1, 2]))
        return [word for option in chosen for word in option]

    def pairs(self, key, count):
        return [word for _ in range(count) for word in (self.score(), self.member(key))]

    def write(self, key):
        rng, member = self.rng, self.member(key)
        pairs = self.pairs(key, rng.choice([1, 1, 2, 30]))
        options = self.some(["NX"], ["xx"], ["GT"], ["LT"], ["CH"], ["INCR"])
        return rng.choice([
            ["ZADD", key, *pairs], ["ZADD", key, *options, *pairs], ["ZADD", key, *options, *pairs],
            ["ZINCRBY", key, self.score(), member], ["ZINCRBY", key, self.score(), member],
            ["ZREM", key, member, self.member(key)], ["ZPOPMIN", key], ["ZPOPMAX", key],
            [rng.choice(["ZPOPMIN", "ZPOPMAX"]), key, rng.choice([0, 1, 3, -1, "x"])],
            ["ZADD", key, *pairs, rng.choice([1, "x"]), *rng.choice([[], [member]])]])

    def read(self, key):
        rng, member = self.rng, self.member(key)
        limit = ["LIMIT", rng.choice([0, 1, 70, -1]), rng.choice([0, 2, 200, -1])]
        options = self.some(["WITHSCORES"], limit, ["withscores", *limit], ["LIMIT", 1])
        ranks, bounds = [self.rank(), self.rank()], [self.bound(), self.bound()]
        return rng.choice([
            ["ZSCORE", key, member], ["ZMSCORE", key, member, self.member(key)], ["ZCARD", key],
            ["ZRANK", key, member], ["ZREVRANK", key, member], ["ZCOUNT", key, *bounds],
            ["ZRANGE", key, *ranks, *self.some(["REV"], ["WITHSCORES"])],
            ["ZRANGE", key, *bounds, "BYSCORE", *options, *self.some(["REV"], ["rev"])],
            [rng.choice(["ZRANGE", "ZREVRANGE"]), key, *ranks, *options], ["TYPE", key],
            ["ZRANGEBYSCORE", key, *bounds, *options],
            ["ZREVRANGEBYSCORE", key, *bounds, *options]])

    def upheaval(self, key):
        rng = self.rng
        sources = rng.choices(KEYS[:-1], k=rng.randint(1, 3))
        target = rng.choice([key, "sum", "sum"])
        weights = rng.choices([1, -1, 2, 0] + ([0.5, "x"] if target == "sum" else []),
                              k=len(sources))
        aggregate = ["AGGREGATE", rng.choice(["sum", "MIN", "MAX", "AVG"])]
        return rng.choice([
            ["ZREMRANGEBYRANK", key, self.rank(), self.rank()], ["ZPOPMAX", key, 300],
            ["ZREMRANGEBYSCORE", key, self.bound(), self.bound()],
            *[["ZUNIONSTORE", target, rng.choice([len(sources)] * 9 + [0, 9]), *sources,
               *self.some(["WEIGHTS", *weights], aggregate)]] * 3])

    def other_type(self, key):
        return self.rng.choice([["DEL", key], ["SET", key, 1], ["HSET", key, "a", 1], ["DEL", key],
                                ["HINCRBY", key, 9, 1], ["HGET", key, 9], ["HLEN", key],
                                ["INCR", key], ["EXPIRE", key, 10**6], ["PERSIST", key]])

    def one(self, kinds=None):
        rng = self.rng
        kind, = rng.choices([self.write, self.read, self.upheaval, self.other_type],
                            kinds or [50, 50, 2, 4])
        return kind(rng.choice(KEYS[2:] if kind == self.other_type else KEYS))

    def script(self, length):
        def several():
            return [self.rng.choice([[]] * 4 + [["EVAL", CALL, 0]]) + self.one()
                    for _ in range(self.rng.choice([1, 5, 40]))]

        script = []
        while len(script) < length:
            script += [*several(), ["MULTI"], *several(), ["EXEC"]]
            if self.rng.random() < 0.1:
                script.append(["ZADD", self.rng.choice(KEYS[:2]), *self.pairs("board", 2000)])
        return script


def comparable(reply):
    """An error counts by its first words. Redis has a negative zero."""
    if isinstance(reply, list):
        return [comparable(part) for part in reply]
    if isinstance(reply, Error):
        return Error(" ".join(reply.text.split()[:3]))
    return "0" if reply == "-0" else Status(",0\r") if reply == Status(",-0\r") else reply


def everything(resp):
    return comparable(resp.pipeline(["ZRANGE", key, 0, -1, "WITHSCORES"] for key in KEYS))


@pytest.mark.parametrize("protocol, numeric, seed", [(2, "off", 1), (3, "on", 2)])
def test_same_replies_across_kills_and_on_a_replica(start_daemon, connect, redis_port, protocol,
                                                    numeric, seed):
    def greet(port):
        resp = connect(port)
        resp.ask(["HELLO", protocol])
        return resp

    def compare(resp, script):
        for command, ours, theirs in zip(script, resp.pipeline(script), redis.pipeline(script)):
            assert comparable(ours) == comparable(theirs), command

    daemon = start_daemon("--redis-numeric-keys", numeric, "--replica-acks", 0)
    commands, sizes = Commands(seed), []
    redis = greet(redis_port)
    for restart in daemon.kill_and_restart, daemon.restart, daemon.kill_and_restart:
        compare(greet(daemon.redis_port), commands.script(4000))
        assert everything(greet(restart().redis_port)) == everything(redis)
        sizes += redis.pipeline(["ZCARD", key] for key in KEYS[:2])
    assert max(sizes) > 1000

    replica = greet(start_daemon("--replica-of", f"127.0.0.1:{daemon.redis_port}").redis_port)
    for _ in range(2):
        wait_until(lambda: everything(replica) == everything(redis), "the replica to catch up")
        compare(replica, [commands.one([0, 1, 0, 0]) for _ in range(500)])
        compare(greet(daemon.redis_port), commands.script(2000))


def test_a_script_that_is_stopped_leaves_every_set_as_it_was(daemon, resp, connect):
    def state():
        return everything(resp), resp.pipeline([name, key] for key in KEYS
                                               for name in ["TYPE", "EXPIRETIME"])

    commands = Commands(3)
    for _ in range(20):
        resp.pipeline(commands.script(300))
        before = state()
        for _ in range(5):
            some = [commands.one([3, 0, 2, 2]) for _ in range(10)]
            assert "nothing was applied" in resp.ask(stopped_after(some)).text
        assert state() == before
    resp = connect(daemon.kill_and_restart().redis_port)
    assert everything(resp) == before[0]


def test_native_queries_see_the_members(resp, client):
    resp.pipeline(["ZADD board 10 ann 0.1 bob 10 17", "ZINCRBY board 0.2 bob"])
    assert client.ask('top "board"-":" 3;sum "board";rank "board"-":" 3 "bob";'
                      'add "board"-":"-"eve" 5;index "board"-":";unindex "board"-":"'
                      ).split(";")[:4] == ['17=10,"ann"=10,"bob"=0.3', "20.3", "3", "5"]
    assert resp.ask("ZRANGE board 0 1 WITHSCORES") == ["bob", "0.3", "eve", "5"]


def test_an_index_does_not_make_a_hash_a_sorted_set(resp, client):
    assert (resp.ask("HSET h a 1"), client.ask('index "h"-":"')) == (1, "1")
    assert resp.pipeline(["ZADD z 1 a", "TYPE h", "HINCRBY h a 1", "SCAN 0 TYPE zset"]) == [
        1, Status("hash"), 2, ["0", ["z"]]]


def test_weights_round_half_to_even(resp):
    rng = random.Random(1)
    scores = {f"m{i}": Decimal(rng.randint(-10**(i % 25), 10**(i % 25))).scaleb(-18)
              for i in range(400)}
    resp.ask(["ZADD", "z", *(word for name, score in scores.items() for word in (score, name))])
    for weight in map(Decimal, ["0.5", "-0.5", "-2.5", "0.333333333333333333", "1e-18", "12345.1"]):
        assert resp.ask(["ZUNIONSTORE", "out", 1, "z", "WEIGHTS", weight]) == len(scores)
        with localcontext(Context(prec=100)):
            expected = [(score * weight).quantize(Decimal("1e-18"), ROUND_HALF_EVEN)
                        for score in scores.values()]
        assert [*map(Decimal, resp.ask(["ZMSCORE", "out", *scores]))] == expected


@pytest.mark.parametrize("command, explanation", [
    ("ZADD z 1 b inf c", "out of range"), ("ZADD z 1e19 b", "out of range"),
    ("ZINCRBY z -inf a", "out of range"), ("ZINCRBY z 9e18 a", "out of range"),
    ("ZUNIONSTORE z 2 z z", "out of range"), ("ZUNIONSTORE z 1 z WEIGHTS 9e18", "out of range"),
    ("ZUNIONSTORE z 1 z WEIGHTS inf", "out of range"), ("ZRANGE z - + BYLEX", "BYLEX")])
def test_what_does_not_fit_is_refused_and_logged(daemon, resp, client, command, explanation):
    assert resp.ask("ZADD z 5e18 a") == 1
    assert explanation in resp.ask(command).text
    assert client.stats()["unsupported_total"] == 1
    daemon.wait_for_log(explanation)
    assert isinstance(resp.pipeline(["MULTI", "ZADD z 1 early", command, "EXEC"])[-1], Error)
    assert resp.ask("ZRANGE z 0 -1 WITHSCORES") == ["a", str(5 * 10**18)]


@pytest.mark.parametrize("command, reply", [
    ("ZRANK z c", 1), ("ZRANGE z 0 0", ["b"]), ("ZRANGE z 0 -1", ["b", "c"]), ("ZCARD z", 2),
    ("ZCOUNT z 0 9", 2), ("ZPOPMIN z", ["b", "2"]), ("ZUNIONSTORE y 1 z", 2)])
def test_a_set_expires_whole_and_a_member_by_its_native_deadline(timed_daemon, clock, connect,
                                                                 command, reply):
    resp = connect(timed_daemon.redis_port)
    assert resp.pipeline(["ZADD z 2 b 3 c 1 a", "EXPIRE z 20"]) == [3, 1]
    # The keys that expire just before the member keep the tidying from reaching it first.
    timed_daemon.connect().run_all(f"once 1-{i} 9" for i in range(50_000))
    assert timed_daemon.ask('expire "z"-":"-"a" 10') == "10"
    clock.advance(10)
    assert resp.ask(command) == reply
    clock.advance(10)
    assert resp.pipeline(["ZCARD z", "HSET z a 1", "TYPE z"]) == [0, 1, Status("hash")]


def test_a_large_set_is_scanned_read_merged_and_trimmed(daemon, resp, connect):
    size = 200_000
    resp.pipeline(["ZADD", "z", *(word for i in range(at, at + 1000) for word in (i, f"m{i}"))]
                  for at in range(0, size, 1000))
    assert resp.ask("ZREVRANGE z 0 -1") == [f"m{i}" for i in reversed(range(size))]
    assert resp.pipeline(["ZUNIONSTORE y 2 z z", "ZREMRANGEBYRANK y 1000 -1001",
                          "ZRANK z m150000 WITHSCORE"]) == [size, size - 2000, [150000, "150000"]]
    resp = connect(daemon.kill_and_restart().redis_port)
    found, cursor = {}, None
    while cursor != "0":
        cursor, page = resp.ask(["ZSCAN", "y", cursor or 0])
        found.update(zip(page[::2], page[1::2]))
    assert found == {f"m{i}": str(2 * i) for i in [*range(1000), *range(size - 1000, size)]}


@pytest.mark.parametrize("removal", [
    stopped_after([["DEL", "z"]]), ["EVAL", 'del "z"-":"-"m1"*', 0]], ids=["undone", "wildcard"])
def test_a_removal_leaves_no_index_for_the_next_read_to_build(resp, removal):
    """Without an index, so many ranks would pass the limit on scanning."""
    resp.pipeline(["ZADD", "z", *(word for i in range(at, at + 1000) for word in (i, f"m{i}"))]
                  for at in range(0, 90_000, 1000))
    ranks = ["EVAL", "inc 9" + ';rank "z"-":" 3 "m89998"' * 2000, 0]
    assert set(resp.pipeline([removal, ranks])[1].split(";")[1:]) == {"2"}


@pytest.mark.parametrize("size", [2, 17, 256])
def test_every_range_of_a_set_without_an_index(resp, size):
    rng = random.Random(size)
    members = sorted((rng.randrange(size // 2), f"m{i}") for i in range(size))
    resp.ask(["ZADD", "z", *(word for pair in rng.sample(members, size) for word in pair)])
    ranges = [(start, start + more) for start in range(size) for more in (0, 1, 9, size)]
    assert resp.pipeline(["ZRANGE", "z", *ends] for ends in ranges) == [
        [name for _, name in members[start:stop + 1]] for start, stop in ranges]


def test_a_union_of_too_many_members_is_refused_at_once(resp):
    assert resp.ask(["ZADD", "z", *range(4000)]) == 2000
    assert resp.ask(["ZUNIONSTORE", "y", 200, *["z"] * 200]) == 2000
    assert "too many" in resp.ask(["ZUNIONSTORE", "y", 60_000, *["z"] * 60_000]).text
    assert resp.ask("ZSCORE y 3999") == str(200 * 3998)


def test_a_full_store_refuses_a_union_whole_and_still_trims(start_daemon, connect):
    resp = connect(start_daemon("--max-memory", 4).redis_port)
    replies = resp.pipeline(["ZADD", "z", i, f"{i:0200}"] for i in range(40_000))
    assert replies[-1].text.startswith("OOM ")
    assert resp.ask("ZUNIONSTORE y 1 z").text.startswith("OOM ")
    assert resp.pipeline(["EXISTS y", ["ZINCRBY", "z", 1, "0" * 200], "ZREMRANGEBYRANK z 1 -2",
                          "ZCARD z"]) == [0, "1", replies.count(1) - 2, 2]


@pytest.mark.parametrize("command", [
    "ZREMRANGEBYRANK z 1 -1", "ZPOPMAX z 29999", "ZUNIONSTORE y 1 z"])
def test_a_command_that_outgrows_the_disk_leaves_nothing(daemon, resp, connect, command):
    assert resp.pipeline([["ZADD", "z", *range(60_000)], "ZADD y 1 a", "SAVE"]) == [30_000, 1, OK]
    _, hard = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (100_000, hard))
    assert resp.ask(command).text.startswith("MISCONF ")
    assert "MISCONF " in resp.transaction(["INCR a", command]).text
    script = "redis.call('incr', 'a') return redis.call(unpack(ARGV))"
    assert resp.ask(["EVAL", script, 0, *command.split()]).text.startswith("MISCONF ")
    state, expected = ["ZCARD z", "ZRANGE y 0 -1", "GET a"], [30_000, ["a"], None]
    assert resp.pipeline(state) == expected
    assert connect(daemon.kill_and_restart().redis_port).pipeline(state) == expected


def test_scores_reach_a_script_as_doubles_in_resp3(resp):
    script = "redis.setresp(3) return redis.call('zincrby', 'z', 1.25, 'a').double * 4"
    assert resp.pipeline([["EVAL", script, 0], "SET z 1"]) == [5, OK]
