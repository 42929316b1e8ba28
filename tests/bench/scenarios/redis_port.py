"""The Redis port's other commands, and what those on all keys cost other clients."""

import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from harness import load, probe
from harness.checks import expect
from harness.load import Load
from harness.measure import loaded, race
from harness.settings import Keys, Settings
from harness.table import Table, times
from servers.base import HOST, Endpoint
from servers.memcounter import MemcounterAsRedis
from servers.valkey import NO_REWRITE, Valkey

# In this order, since some read what others have written.
COMMANDS = ("SET %k %v EX 3600", "GET %k", "TTL %k", "HSET h:%k a %v b %v", "HGET h:%k a",
            "HLEN h:%k", "PFADD u:%k %v", "PFCOUNT u:%k")
ENDLESS = "while true do redis.call('INCR', 'a') end"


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


def watch(endpoint: Endpoint, bystanders: Keys, *words: str) -> tuple[float, float, int]:
    """Runs redis-cli. Gives its milliseconds, another client's longest wait, and its lines."""
    found = []

    def act() -> None:
        began = time.perf_counter()
        output = subprocess.run(["redis-cli", "-h", HOST, "-p", str(endpoint.address), *words],
                                check=True, stdout=subprocess.PIPE).stdout
        found.append(((time.perf_counter() - began) * 1000, output.count(b"\n")))

    wait = probe.latencies(1, partial(probe.during, endpoint, bystanders, act))[0].worst
    return found[0][0], wait, found[0][1]


def on_all_keys(settings: Settings) -> Table:
    keys, bystanders = settings.keys("paths", 1_000_000), Keys("dense", 1000)
    table = Table(f"Milliseconds for redis-cli, and the longest that an increment waits ({keys})",
                  ["Command", "memcounter", "Valkey", "Wait on memcounter", "Wait on Valkey"])
    with MemcounterAsRedis(settings) as ours, Valkey(settings, *NO_REWRITE) as valkey:
        for each in keys, bystanders:
            load.fill_all([ours, valkey], each)
        for words in (["DBSIZE"], ["KEYS", "views:*"], ["--scan", "--pattern", "views:*"],
                      ["FLUSHDB"]):
            own, peer = (watch(store.endpoint, bystanders, *words) for store in (ours, valkey))
            expect(f"lines of {words[0]}", own[2], peer[2])
            table.add(" ".join(words), own[0], peer[0], own[1], peer[1])
        own = watch(ours.endpoint, bystanders, "EVAL", ENDLESS, "0")
        table.add("a script that never ends", own[0], None, own[1], None)
    return table


def run(settings: Settings) -> Iterator[Table]:
    yield on_one_key(settings)
    yield on_all_keys(settings)
