"""Latency at a fixed rate: quiet, and during a flush, a compaction and a mass expiry."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from harness import load, probe
from harness.checks import wait_until
from harness.load import Load, Outcome
from harness.settings import Keys, Settings
from harness.table import Table, at_most, times, verdict
from servers.base import Store
from servers.floor import Floor
from servers.memcounter import Memcounter
from servers.valkey import NO_REWRITE, Valkey

MIB = 1 << 20
JOURNAL_MARGIN = 10_000  # bytes that the probe itself writes before the compaction starts


def journal_limit(memory_bytes: int) -> int:
    """The size at which the journal is compacted, as doc/durability.md gives it."""
    return min(max(16 * memory_bytes, 64 * MIB), max(256 * MIB, 2 * memory_bytes))


def fill_journal(ours: Memcounter, keys: Keys) -> None:
    """Brings the journal to just under the size at which it compacts itself."""
    def room() -> int:
        ours.settle()
        return journal_limit(ours.stat("memory_bytes")) - ours.stat("journal_bytes")

    # Each step aims at half of the room, by the bytes that an increment took in the last.
    increment_bytes = 100.0
    while (before := room()) > JOURNAL_MARGIN:
        increments = math.ceil(before / 2 / increment_bytes)
        load.run(ours.endpoint, Load(keys, operations=increments))
        increment_bytes = abs(before - room()) / increments
    wait_until("the journal's sync", lambda: not ours.stat("journal_sync_lag_milliseconds"))


def compaction(ours: Memcounter, keys: Keys) -> Outcome:
    fill_journal(ours, keys)
    flushes = ours.stat("flushes_total")
    return probe.during(ours.endpoint, keys, lambda: wait_until(
        "a compaction", lambda: ours.stat("flushes_total") > flushes and not ours.busy()))


def mass_expiry(store: Store, command: str, doomed: Keys, keys: Keys) -> Outcome:
    """Gives new counters deadlines within one second, and probes until they are all gone."""
    before = store.counters()
    lead = 1 + doomed.counters * 3e-6  # seconds; ample for writing them
    deadline = math.ceil(time.time() + lead)
    load.run(store.endpoint, replace(load.each_key(doomed, command), deadline=deadline))
    return probe.during(store.endpoint, keys, lambda: wait_until(
        "the counters to expire", lambda: store.counters() == before), at=deadline)


def run(settings: Settings) -> Iterator[Table]:
    keys = settings.keys("dense", 10_000_000)
    doomed = Keys("sparse", settings.size(1_000_000))
    table = Table(f"Milliseconds an increment at {probe.RATE:,} a second ({keys})",
                  ["Situation", "Server", "Median", "99.9th", "Longest in a round",
                   "Longest of all", "Times Valkey, 99.9th", "Target", "Target for the longest"])

    def compare(situation: str, rounds: int, stall_target: int | None,
                *trials: Callable[[], Outcome]) -> None:
        own, *others = probe.latencies(rounds, *trials)
        table.add(situation, "memcounter", own.median, own.p999, own.longest, own.worst,
                  times(own.p999, others[0].p999),
                  verdict("no worse than Valkey", own.p999 <= others[0].p999),
                  at_most(own.worst, stall_target, " ms"))
        for name, other in zip(("Valkey", "floor"), others):
            table.add(situation, name, other.median, other.p999, other.longest, other.worst,
                      None, None, None)

    with (Memcounter(settings) as ours, Valkey(settings, *NO_REWRITE) as valkey,
          Floor(settings) as floor):
        load.fill_all([ours, valkey], keys)
        compare("quiet", settings.rounds, None, *(
            partial(probe.during, endpoint, keys, lambda: time.sleep(2 * settings.seconds))
            for endpoint in (ours.endpoint, valkey.endpoint, floor.endpoint)))
        compare("flush, BGSAVE", settings.slow_rounds, probe.STALL_TARGET, *(
            partial(probe.during, store.endpoint, keys, store.save_in_background)
            for store in (ours, valkey)))
        compare("compaction, BGREWRITEAOF", settings.slow_rounds, None,
                partial(compaction, ours, keys),
                partial(probe.during, valkey.endpoint, keys, valkey.rewrite_aof))
        compare(f"{doomed.counters:,} deadlines in a second", settings.slow_rounds,
                probe.STALL_TARGET, partial(mass_expiry, ours, "once 9-%k %t", doomed, keys),
                partial(mass_expiry, valkey, "SET 9-%k 1 NX EX %t", doomed, keys))
        load.verify(ours, keys)
        load.verify(valkey, keys)
    yield table
