"""One data file goes from platform to platform, and each finds all that the others wrote."""

import random
from decimal import Decimal

from check import PolledDaemon
from support import build

QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
PLATFORMS = [(build.DAEMON, []),
             *((build.BUILD / "platforms" / name / "memcounter", QEMU if name == "aarch64" else [])
               for name in ("aarch64", "musl", "glibc-2.28", "bare"))]
QUERIES = 'sum 1;top 1 2 5;top "names" 2 5;uniques 2;count 3;buckets 4'


def write(client, choose, count):
    """Adds to every kind of key, and returns what it has added to the numeric ones."""
    added = {f"1-{choose.randrange(50)}-{choose.getrandbits(64)}":
             Decimal(choose.randint(-10**15, 10**15)) / choose.choice([1, 10**6])
             for _ in range(count)}
    client.run_all(f"add {key} {amount:f}" for key, amount in added.items())
    client.run_all(f'inc "names"-"\\xff{choose.randrange(200)}\\x80";see 2 "m{choose.random()}";'
                   f"once 3-{choose.getrandbits(60)} 1000000" for _ in range(count // 10))
    client.ask('index "names";rate 4 10 1000000')
    return added


def test_one_data_file_opens_everywhere(tmp_path):
    choose = random.Random(1)
    daemon = PolledDaemon(tmp_path)
    counters = {}
    answers = None
    try:
        # Twice round, so that each reads what it wrote itself after all the others have.
        for daemon.binary, daemon.prefix in PLATFORMS * 2:
            client = daemon.start().connect()
            assert client.counters("1") == counters, daemon.binary
            assert answers in (None, client.ask(QUERIES)), daemon.binary
            counters |= write(client, choose, 2000)
            assert client.ask("flush").isdigit()
            counters |= write(client, choose, 200)
            answers = client.ask(QUERIES)
            assert len(answers.split(";")) == 6 and "E" not in answers
            daemon.kill()
    finally:
        daemon.finish()
