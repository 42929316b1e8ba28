"""Random commands get the same replies from memcounter as from Debian's redis-server."""

import random

import pytest

from redis_port.resp import OK, QUEUED, Error

KEYS = ["1-1", "1-2", "1-300", "2", "3-7-1", "3-7-2", "4-{5}"]
AMOUNTS = [0, 1, -1, 7, 1000, -70000, 2**40, 2**63 - 1, -2**63]
NOT_INTEGERS = ["x", "", "1.0", "01", "+1", "-0", 2**63]

# Lifetimes are whole steps of about a day, so the time that the test takes rounds away.
STEP = 100_000
UNITS = {"TTL": 1, "PTTL": 1000}


def random_command(rng):
    key = rng.choice(KEYS)
    keys = rng.choices(KEYS, k=rng.randint(1, 4))
    value = rng.choice(AMOUNTS)
    amount = rng.choice(AMOUNTS * 3 + NOT_INTEGERS)
    future = rng.randint(1, 9) * STEP
    seconds = rng.choice([future] * 6 + [0, -STEP])
    set_options = rng.choice([[], ["NX"], ["KEEPTTL"], ["EX", seconds], ["px", seconds * 1000],
                              ["EX", seconds, "nx"], ["NX", "KEEPTTL"], ["EX"], ["EX", "x"],
                              ["EX", future, "KEEPTTL"], ["EX", future, "PX", future]])
    return rng.choice([
        ["GET", key], ["get", key], ["MGET", *keys], ["EXISTS", *keys], ["DEL", *keys],
        ["UNLINK", key], ["INCR", key], ["Decr", key], ["INCRBY", key, amount],
        ["DECRBY", key, amount], ["SET", key, value], ["SET", key, value, *set_options],
        ["SET", key, value, *set_options], ["SETNX", key, value], ["SETEX", key, seconds, value],
        ["PSETEX", key, seconds * 1000, value], ["EXPIRE", key, seconds],
        ["PEXPIRE", key, seconds * 1000], ["EXPIRE", key, future, "NX"], ["EXPIRE", key, "x"],
        ["TTL", key], ["TTL", key], ["PTTL", key], ["PERSIST", key], ["DBSIZE"], ["PING"],
        ["PING", amount], ["ECHO", amount], ["SELECT", 0],
    ])


def random_mistake(rng):
    return rng.choice([["GET"], ["INCR", 2, 2], ["SET", 2], ["MGET"], ["NOPE"], ["MULTI", 1],
                       ["DISCARD", 1], ["EXEC", 1], ["MULTI"], ["EXEC"], ["DISCARD"]])


def random_script(rng, length):
    def some_commands():
        return [random_mistake(rng) if rng.random() < 0.02 else random_command(rng)
                for _ in range(rng.choice([0, 1, 5, 10, 90]))]

    script = []
    while len(script) < length:
        script += [*some_commands(), ["MULTI"], *some_commands(),
                   rng.choice([["EXEC"]] * 5 + [["DISCARD"]])]
    return script


def comparable(command, reply):
    """An error counts by its first three words, since memcounter's go on to explain more."""
    if isinstance(reply, Error):
        return Error(" ".join(reply.text.split()[:3]))
    if command[0] in UNITS and isinstance(reply, int) and reply > 0:
        return f"{round(reply / UNITS[command[0]] / STEP, 2)} steps"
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


@pytest.mark.parametrize("protocol, seed", [(2, 1), (3, 2)])
def test_same_replies(resp, connect, start_server, reserve_port, protocol, seed):
    port = reserve_port()
    start_server(port, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
    redis = connect(port)
    for server in resp, redis:
        assert isinstance(server.ask(["HELLO", protocol]), dict if protocol == 3 else list)
    script = random_script(random.Random(seed), 20_000)
    for ours, theirs in zip(run(resp, script), run(redis, script), strict=True):
        assert ours == theirs
    assert resp.ask(["MGET", *KEYS]) == redis.ask(["MGET", *KEYS])
