"""Random commands get the same replies from memcounter as from Debian's redis-server."""

import random
import time

import pytest

from redis_port.resp import OK, QUEUED, Error
from redis_port.scripts import CALL, stopped_after

NUMERIC_KEYS = ["1-1", "1-2", "1-300", "2", "3-7-1", "4-5"]
TEXT_KEYS = ["", ":", "::", ":1", "a", "a:", "a:1", "a:01", "a:1:", "a:1:timer", "a::", "A", "9:9",
             "\0\xff\r\n", "a:\0hll", "a*[", "-", "1-", "{a}", "x" * 1024, ":" * 11, ":" * 12,
             ":" * 13, ":" * 40, "a:" * 11, "a:" * 11 + "b", "a:" * 11 + "b:c", "a:" * 40]
FIELDS = ["likes", "", ":", "::", ":1", "7", "07", "a:b", "\0hll", "f" * 1024]
GLOBS = ["*", "a*", "a:*", "a:1", "a:1*", "a:0*", "?", "*:", "[a-c]:?", "[^a]*", "a\\*\\[", ":*",
         "*\0*", "a:" * 12 + "*", "1-*", "9:*", "9*", "[", "a[", "[]", "[c-a]", "\\", "**a**1*"]
AMOUNTS = [0, 1, -1, 7, 1000, -70000, 2**40, 2**63 - 1, -2**63]
NOT_INTEGERS = ["x", "", "1.0", "01", "+1", "-0", 2**63]

# Lifetimes are whole steps of about a day, so the time that the test takes rounds away.
STEP = 100_000
UNITS = {"TTL": 1, "PTTL": 1000, "EXPIRETIME": 1, "PEXPIRETIME": 1000}


class Commands:
    """Sketches have keys of their own, since in Redis they are also strings."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.start = int(time.time())
        self.keys = TEXT_KEYS

    def key(self):
        return self.rng.choice(self.keys)

    def some(self, choices):
        return self.rng.choices(choices, k=self.rng.randint(1, 4))

    def pairs(self, names):
        return [word for name in self.some(names) for word in (name, self.rng.choice(AMOUNTS))]

    def seconds(self):
        return self.rng.choice([self.rng.randint(1, 9) * STEP] * 6 + [0, -STEP])

    def on_counter(self):
        rng, key, seconds = self.rng, self.key(), self.seconds()
        value = rng.choice(AMOUNTS)
        amount = rng.choice(AMOUNTS * 3 + NOT_INTEGERS)
        # Whether Redis removes a key at once when SET gives it a past time depends on its version.
        at = self.start + STEP + abs(seconds)
        lifetime = rng.choice([[], [], ["EX", seconds], ["px", seconds * 1000], ["EXAT", at],
                               ["PXAT", at * 1000], ["EX"], ["EX", "x"], ["EX", 9, "PX", 9]])
        options = rng.sample(["NX", "xx", "GET", "KEEPTTL"], rng.choice([0, 1, 1, 2]))
        return rng.choice([
            ["GET", key], ["get", key], ["MGET", *self.some(self.keys)], ["INCR", key],
            ["Decr", key], ["INCRBY", key, amount], ["DECRBY", key, amount], ["SET", key, value],
            ["SET", key, value, *options, *lifetime], ["SET", key, value, *options, *lifetime],
            ["SETNX", key, value], ["SETEX", key, seconds, value], ["GETSET", key, value],
            ["PSETEX", key, seconds * 1000, value], ["GETDEL", key], ["STRLEN", key],
            ["GETEX", key, *rng.choice([lifetime, ["PERSIST"]])], ["MSET", *self.pairs(self.keys)],
            ["MSETNX", *self.pairs(self.keys)], ["MSET", key, 1, key]])

    def on_hash(self):
        rng, key, field = self.rng, self.key(), self.rng.choice(FIELDS)
        return rng.choice([
            ["HINCRBY", key, field, rng.choice(AMOUNTS * 3 + NOT_INTEGERS)], ["HGET", key, field],
            ["HINCRBY", key, field, 1], ["HMGET", key, *self.some(FIELDS)], ["HLEN", key],
            ["HSET", key, *self.pairs(FIELDS)], ["HMSET", key, *self.pairs(FIELDS)],
            ["HSET", key, field, 1, field], ["HSETNX", key, field, 5], ["HGETALL", key],
            ["HDEL", key, *self.some(FIELDS)], ["HDEL", key, *FIELDS], ["HEXISTS", key, field],
            ["HKEYS", key], ["HVALS", key], ["HSCAN", key, 0, "COUNT", 1000],
            ["HSCAN", key, 0, "MATCH", "*7", "COUNT", 1000]])

    def on_sketch(self):
        sketches = ["u", "u:1", "u:1:", "u:" * 20, "8-1"]
        key = self.rng.choice(sketches)
        return self.rng.choice([
            ["PFADD", key, *self.some(["ann", "", "7", "07", "m" * 2000])], ["PFADD", key],
            ["PFCOUNT", *self.some(sketches)], ["PFMERGE", *self.some(sketches)], ["DEL", key],
            ["TYPE", key], ["HGET", key, "x"], ["HSET", key + "h", "x", 1], ["PFADD", key + "h", 1],
            ["PFCOUNT", key, key + "h"], ["EXPIRE", key, STEP], ["TTL", key]])

    def on_any_key(self):
        rng, key, seconds = self.rng, self.key(), self.seconds()
        when = rng.choice([[], ["NX"], ["xx"]])
        compared = rng.choice([["GT"], ["LT"], ["XX", "LT"], ["NX", "GT"], ["GT", "LT"], ["Z"]])
        # Lifetimes of as many steps differ by the moment, so compare them with times in between.
        odd = self.start + seconds + STEP // 2 if seconds > 0 else 0
        return rng.choice([
            ["EXISTS", *self.some(self.keys)], ["DEL", *self.some(self.keys)], ["UNLINK", key],
            ["EXPIRE", key, seconds, *when], ["PEXPIRE", key, seconds * 1000, *when],
            ["EXPIREAT", key, odd, *compared], ["PEXPIREAT", key, odd * 1000, *compared],
            ["EXPIRE", key, "x"], ["TTL", key], ["PTTL", key], ["EXPIRETIME", key],
            ["PEXPIRETIME", key], ["PERSIST", key], ["TYPE", key], ["DBSIZE"],
            ["KEYS", rng.choice(GLOBS)], ["SCAN", 0, "COUNT", 1000, "MATCH", rng.choice(GLOBS)],
            ["SCAN", 0, "COUNT", 1000, "TYPE", rng.choice(["hash", "string", "list"])]])

    def on_connection(self):
        return self.rng.choice([["PING"], ["PING", 1], ["ECHO", ""], ["SELECT", 16],
                                *(["SELECT", database] for database in [0, 0, 0, 1, 15])])

    def mistake(self):
        return self.rng.choice([["GET"], ["INCR", 2, 2], ["SET", 2], ["MGET"], ["NOPE"],
                                ["MULTI", 1], ["DISCARD", 1], ["EXEC", 1], ["MULTI"], ["EXEC"],
                                ["DISCARD"]])

    def on_renaming(self):
        """Only counters can be renamed, so the sources have keys of their own."""
        rng, sources = self.rng, ["r", "r:1", "r:1:2", "6-1"]
        key = rng.choice(sources)
        return rng.choice([
            ["SETEX", key, rng.randint(1, 9) * STEP, 5], ["INCR", key], ["TTL", key],
            *([name, key, target] for name in ["RENAME", "RENAMENX"]
              for target in [self.key(), rng.choice(sources)])])

    def one(self):
        kind, = self.rng.choices([self.on_counter, self.on_hash, self.on_sketch, self.on_any_key,
                                  self.on_renaming, self.on_connection, self.mistake],
                                 [30, 25, 8, 30, 10, 3, 2])
        command = kind()
        is_scripted = kind != self.mistake and self.rng.random() < 0.2
        return ["EVAL", CALL, 0, *command] if is_scripted else command

    def script(self, length):
        def several():
            return [self.one() for _ in range(self.rng.choice([0, 1, 5, 10, 90]))]

        script = []
        while len(script) < length:
            self.keys = self.rng.sample(TEXT_KEYS + NUMERIC_KEYS, self.rng.choice([3, 8, 30]))
            script += [*several(), ["MULTI"], *several(),
                       self.rng.choice([["EXEC"]] * 5 + [["DISCARD"]])]
        return script


def as_dict(reply):
    return reply if isinstance(reply, dict) else dict(zip(reply[::2], reply[1::2]))


def comparable(command, reply):
    """An error counts by its first words, since memcounter's go on to explain more."""
    name = command[3] if command[0] == "EVAL" else command[0]
    if isinstance(reply, Error):
        return Error(" ".join(reply.text.split()[:3]))
    if reply == QUEUED:
        return reply
    if name in UNITS and reply > 0:
        since = time.time() if "TIME" in name else 0
        return f"{round((reply / UNITS[name] - since) / STEP, 1)} steps"
    if name in ("KEYS", "HKEYS", "HVALS"):
        return sorted(reply)
    if name in ("SCAN", "HSCAN"):
        return reply[0], sorted(reply[1]) if name == "SCAN" else as_dict(reply[1])
    if name == "HGETALL":
        return type(reply), as_dict(reply)
    if command[0] == "EVAL" and isinstance(reply, int) and abs(reply) > 2**53:
        return "more than the floats of Lua 5.1 can hold"
    return reply


def run(resp, script):
    """Yields each command with its reply, and after an EXEC those that it ran."""
    queued = []
    for command, reply in zip(script, resp.pipeline(script)):
        if command == ["EXEC"] and isinstance(reply, list):
            assert len(reply) == len(queued)
            yield from ((part, comparable(part, answer)) for part, answer in zip(queued, reply))
        else:
            yield command, comparable(command, reply)
        if command == ["MULTI"] and reply == OK:
            queued = []
        elif reply == QUEUED:
            queued.append(command)


def read_everything():
    return [command for database in [0, 1, 15] for key in TEXT_KEYS + NUMERIC_KEYS
            for command in [["SELECT", database], ["GET", key], ["HGETALL", key], ["TTL", key]]]


@pytest.mark.parametrize("protocol, numeric, seed", [(2, "off", 1), (3, "off", 2), (2, "on", 3)])
def test_same_replies(start_daemon, connect, redis_port, protocol, numeric, seed):
    daemon = start_daemon("--redis-numeric-keys", numeric)
    resp, redis = connect(daemon.redis_port), connect(redis_port)
    for server in resp, redis:
        assert isinstance(server.ask(["HELLO", protocol]), dict if protocol == 3 else list)
    script = Commands(seed).script(30_000)
    for ours, theirs in zip(run(resp, script), run(redis, script), strict=True):
        assert ours == theirs

    daemon.kill_and_restart()
    script = read_everything()
    assert list(run(connect(daemon.redis_port), script)) == list(run(connect(redis_port), script))


@pytest.mark.usefixtures("numeric_keys")
def test_any_script_that_is_stopped_leaves_what_was_there(timed_daemon, connect):
    def everything():
        rows = sorted(timed_daemon.ask("list *").split(","))
        replies = list(run(resp, [*read_everything(), ["SELECT", 0]]))
        return rows, replies, timed_daemon.ask('ttl "a"')

    resp = connect(timed_daemon.redis_port)
    commands = Commands(3)
    for _ in range(25):
        resp.pipeline([*commands.script(100), "SELECT 0", ["EVAL", f'expire "a" {STEP}', 0]])
        before = everything()
        for _ in range(10):
            some = [commands.one() for _ in range(10)]
            assert "nothing was applied" in resp.ask(stopped_after(some)).text
        assert everything() == before
    resp = connect(timed_daemon.kill_and_restart().redis_port)
    assert everything() == before
