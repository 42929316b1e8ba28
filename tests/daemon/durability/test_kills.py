"""Kills at random moments, under concurrent writes and flushes, on the daemon as it ships."""

import random
import threading

from support.wait import in_parallel, wait_until

PARTS = 3
WRITERS = 6


def keys(writer):
    return [f"{writer}-{part}" for part in range(PARTS)]


def write_natively(client, writer, rng):
    commands = [f"inc {key}" for key in keys(writer)] + ["inc 99"]
    if rng.random() < 0.05:
        commands.insert(rng.randint(0, len(commands)), "flush")
    reply = client.ask(";".join(commands))
    assert "E" not in reply


def write_a_transaction(client, writer, rng):
    commands = ["MULTI", *(f"INCR {key}" for key in keys(writer)), "INCR 99", "EXEC"]
    client.send("".join(command + "\r\n" for command in commands))
    lines = [client.read_line() for _ in range(2 * PARTS + 4)]
    assert lines[PARTS + 2] == f"*{PARTS + 1}\r" and lines[-1].startswith(":")


def write_until_killed(daemon, redis, acknowledged, rng):
    """Returns the greatest total that a reader was shown."""
    target = sum(acknowledged) + rng.randint(1, 400)
    seeds = [rng.random() for _ in range(WRITERS)]
    clients = [daemon.connect(redis if writer % 3 == 0 else None) for writer in range(WRITERS)]
    reader = daemon.connect()
    killed = threading.Event()
    seen = [0]

    def work(number):
        if number == WRITERS + 1:
            try:
                wait_until(lambda: sum(acknowledged) >= target, "the writers")
            finally:
                killed.set()
                daemon.kill()
            return
        try:
            while number == WRITERS:
                seen[0] = int(reader.ask("sum 99"))
            own = random.Random(seeds[number])
            while True:
                write = write_a_transaction if number % 3 == 0 else write_natively
                write(clients[number], number, own)
                acknowledged[number] += 1
        except ConnectionError:
            assert killed.is_set()

    in_parallel(WRITERS + 2, work)
    return seen[0]


def test_random_kills_lose_nothing_and_split_nothing(make_daemon, reserve_port, mode):
    rng = random.Random(mode)
    redis = ("127.0.0.1", reserve_port())
    daemon = make_daemon("--journal", mode, "--redis", "%s:%d" % redis,
                         "--redis-numeric-keys", "on").start()
    counts = [0] * WRITERS
    for _ in range(15):
        seen = write_until_killed(daemon, redis, counts, rng)
        found = daemon.start().connect().counters()
        for writer, acknowledged in enumerate(counts):
            values = {found.get(key, 0) for key in keys(writer)}
            assert values in ({acknowledged}, {acknowledged + 1})
            counts[writer] = values.pop()
        assert found["99"] == sum(counts) >= seen
