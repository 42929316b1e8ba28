"""Big removals: how long others wait for them, and whether the memory comes back."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from harness import load, probe
from harness.checks import expect, wait_until
from harness.load import Load, Outcome
from harness.settings import Keys, Settings
from harness.table import LEVEL, Table, at_most, verdict
from servers.memcounter import Memcounter

BRANCHES = (Keys("dense", 10_000_000), Keys("analytics", 3_000_000))
PROBED = Keys("grid", 1200)
DAYS = 6
WINDOWS, WINDOW_SECONDS = 7, 3
CHURN_TARGET, THINNED_TARGET = 1.5, 0.3


def fill_branch(ours: Memcounter, root: int, keys: Keys) -> None:
    outcome = load.run(ours.endpoint, load.each_key(keys, f"inc {root}-%k"))
    expect("counters created", outcome.total, keys.counters)
    ours.settle()


def expire(ours: Memcounter, root: int) -> Callable[[], None]:
    """Gives a branch a second to live, and returns a wait for the return of its memory."""
    full = ours.stat("memory_bytes")
    expect("expire", ours.ask(f"expire {root} 1"), "1")
    return partial(await_memory, ours, full)


def await_memory(ours: Memcounter, full: int) -> None:
    wait_until("the memory to come back", lambda: ours.stat("memory_bytes") < full / 50 + 65536
               and ours.counters() <= PROBED.counters)


def expiring(ours: Memcounter, keys: Keys) -> Outcome:
    fill_branch(ours, 9, keys)
    deadline = time.time() + 1
    return probe.during(ours.endpoint, PROBED, expire(ours, 9), at=deadline)


def deleting(ours: Memcounter, keys: Keys) -> Outcome:
    fill_branch(ours, 9, keys)
    full = ours.stat("memory_bytes")

    def delete() -> None:
        expect("counters deleted", int(ours.ask("del 9")), keys.counters)
        await_memory(ours, full)

    return probe.during(ours.endpoint, PROBED, delete)


def stalls(settings: Settings) -> Table:
    table = Table("Milliseconds that other requests wait while one branch goes",
                  ["Branch", "Median", "99.9th", "Longest in a round", "Longest of all", "Target"])
    with Memcounter(settings) as ours:
        load.fill(ours, PROBED)
        for keys in settings.cases(*BRANCHES):
            found = probe.latencies(settings.slow_rounds, partial(expiring, ours, keys),
                                    partial(deleting, ours, keys))
            for how, latency in zip(("expires", "del"), found):
                table.add(f"{keys}: {how}", latency.median, latency.p999, latency.longest,
                          latency.worst, at_most(latency.worst, probe.STALL_TARGET, " ms"))
        load.verify(ours, PROBED)
    return table


def days(settings: Settings) -> Table:
    keys = settings.keys("analytics", 1_000_000)
    sizes = []
    with Memcounter(settings) as ours:
        for day in range(DAYS):
            fill_branch(ours, 20260901 + day, keys)
            sizes.append(ours.resident_bytes() / 1e6)
            expire(ours, 20260901 + day)()
            ours.settle()
    table = Table("Resident MB when each day's branch is full, before it expires",
                  ["Keys a day", *(f"Day {day + 1}" for day in range(DAYS)), "Target"])
    table.add(keys, *sizes, verdict("the same size", max(sizes) <= LEVEL * sizes[0]))
    return table


def thinning(settings: Settings) -> Table:
    """The patterns pick countries, so they take a part of every leaf."""
    keys = Keys("analytics", settings.counters or settings.size(10_000_000))
    turnover = load.each_key(Keys(keys.shape, keys.counters // 5))
    table = Table(f"Resident memory after deleting by pattern ({keys})",
                  ["Situation", "Resident MB", "Live MB", "Ratio", "Target"])
    with Memcounter(settings) as ours:
        def sizes() -> tuple[float, float]:
            return ours.resident_bytes() / 1e6, ours.stat("memory_bytes") / 1e6

        load.fill(ours, keys)
        samples = []
        for turn in range(5):
            ours.ask(f"del 7-*-1-*-*-{40 * turn}..{40 * turn + 39}")
            load.run(ours.endpoint, replace(
                turnover, first=keys.counters + turn * turnover.keys.counters))
            samples.append(sizes())
        resident, live = max(samples, key=lambda sample: sample[0] / sample[1])
        table.add("a fifth is replaced, five times: resident to live", resident, live,
                  resident / live, at_most(resident / live, CHURN_TARGET))

        ours.settle()
        full, before = sizes()[0], ours.counters()
        # The turns have left the fewest counters in the last countries.
        deleted = int(ours.ask("del 7-*-1-*-*-12..199"))
        expect("tenths of the counters deleted", round(10 * deleted / before), 9)
        ours.settle()
        resident, live = sizes()
        table.add("9 in 10 are deleted: resident to what it was", resident, live, resident / full,
                  at_most(resident / full, THINNED_TARGET))
    return table


def limiter(settings: Settings) -> Table:
    """Time runs 20 times as fast as for a limiter with a million new names a minute."""
    names = Keys("limiter", settings.size(1_000_000))
    sizes = []
    with Memcounter(settings) as ours:
        for window in range(WINDOWS):
            work = replace(load.each_key(names, f"once %k {WINDOW_SECONDS}"),
                           first=window * names.counters, seconds=60,
                           rate=names.counters // (Load.batch * WINDOW_SECONDS))
            expect("names admitted", load.run(ours.endpoint, work).total, names.counters)
            sizes.append(ours.resident_bytes() / 1e6)
    table = Table("Resident MB of a limiter, whose names each expire after one window",
                  ["New names a window", *(f"Window {n + 1}" for n in range(WINDOWS)), "Target"])
    table.add(names.counters, *sizes, verdict("level", max(sizes) <= LEVEL * max(sizes[:3])))
    return table


def run(settings: Settings) -> Iterator[Table]:
    yield stalls(settings)
    yield days(settings)
    yield thinning(settings)
    yield limiter(settings)
