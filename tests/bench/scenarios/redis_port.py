"""The Redis port's other commands, and what those on all keys cost other clients."""

import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from harness import load, probe
from harness.checks import expect
from harness.load import Load
from harness.measure import loaded, race
from harness.settings import Keys, Settings
from harness.table import Table, at_most, times
from scenarios.fairness import stand_aside
from servers.base import HOST, Endpoint
from servers.floor import Floor
from servers.memcounter import MemcounterAsRedis
from servers.valkey import NO_REWRITE, Valkey

# In this order, since some read what others have written.
COMMANDS = ("SET %k %v EX 3600", "GET %k", "TTL %k", "HSET h:%k a %v b %v", "HGET h:%k a",
            "HLEN h:%k", "PFADD u:%k %v", "PFCOUNT u:%k")
BYSTANDERS = Keys("dense", 1000)


def on_one_key(settings: Settings) -> Table:
    keys = settings.keys("unique", 100_000)
    table = Table(f"Server CPU nanoseconds a command ({keys})",
                  ["Command", "memcounter", "Valkey", "Times Valkey"])
    with MemcounterAsRedis(settings) as ours, Valkey(settings) as valkey:
        for command in COMMANDS:
            work = Load(keys, command, values=(1, 20), seconds=settings.short_seconds)
            for store in ours, valkey:
                load.run(store.endpoint, replace(load.each_key(keys, command), values=work.values))
            own, peer = (cost.nanoseconds for cost in race(
                [loaded(store.endpoint, work) for store in (ours, valkey)]))
            table.add(command.replace("%k", "KEY").replace("%v", "N"), own, peer, times(own, peer))
    return table


def redis_cli(endpoint: Endpoint, words: Sequence[str]) -> tuple[float, int]:
    """Gives its milliseconds and its lines."""
    began = time.perf_counter()
    output = subprocess.run(["redis-cli", "-h", HOST, "-p", str(endpoint.address), *words],
                            check=True, stdout=subprocess.PIPE).stdout
    return (time.perf_counter() - began) * 1000, output.count(b"\n")


@dataclass(frozen=True)
class Watched:
    milliseconds: float
    lines: int
    longest_wait: float  # of another client


def watch(endpoint: Endpoint, words: Sequence[str]) -> Watched:
    found = []
    with ThreadPoolExecutor(1, initializer=stand_aside) as pool:
        outcome = probe.during(endpoint, BYSTANDERS, lambda: found.append(
            pool.submit(redis_cli, endpoint, words).result()))
    return Watched(*found[0], probe.summary([outcome]).worst)


def on_all_keys(settings: Settings) -> Table:
    keys = settings.keys("paths", 1_000_000)
    table = Table(f"Milliseconds for redis-cli, and the longest that an increment waits ({keys})",
                  ["Command", "memcounter", "Valkey", "Wait on memcounter", "Wait on Valkey",
                   "Wait on the floor", "Target beyond the floor"])
    with (MemcounterAsRedis(settings) as ours, Valkey(settings, *NO_REWRITE) as valkey,
          Floor(settings) as floor):

        def add(name: str, own: Watched, peer: Watched) -> None:
            pause = partial(time.sleep, min(max(own.milliseconds / 1000, 0.1), 1))
            least = probe.summary([probe.during(floor.endpoint, BYSTANDERS, pause)]).worst
            table.add(name, own.milliseconds, peer.milliseconds,
                      own.longest_wait, peer.longest_wait, least,
                      at_most(own.longest_wait - least,
                              None if name == "FLUSHDB" else probe.STALL_TARGET, " ms"))

        for each in keys, BYSTANDERS:
            load.fill_all([ours, valkey], each)
        for words in (["DBSIZE"], ["KEYS", "views:*"], ["--scan", "--pattern", "views:*"],
                      ["FLUSHDB"]):
            own, peer = (watch(store.endpoint, words) for store in (ours, valkey))
            expect(f"lines of {words[0]}", own.lines, peer.lines)
            add(" ".join(words), own, peer)
    return table


def run(settings: Settings) -> Iterator[Table]:
    yield on_one_key(settings)
    yield on_all_keys(settings)
