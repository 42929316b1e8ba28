"""At ten times the size, the cost of a counter should stay level."""

from collections.abc import Iterator
from dataclasses import replace

from harness import load
from harness.checks import expect
from harness.load import Load
from harness.measure import race_load, timed
from harness.settings import Keys, Settings
from harness.table import LEVEL, Table, figure, verdict
from servers.memcounter import memcounter_for

CASES = (Keys("dense", 10_000_000), Keys("composed", 3_000_000), Keys("paths", 3_000_000),
         Keys("unique", 3_000_000), Keys("fields", 1_000_000), Keys("limiter", 1_000_000))
GROWTH = 10


def measure(settings: Settings, keys: Keys) -> list[float]:
    with memcounter_for(settings, keys) as ours:
        size = load.fill(ours, keys)
        counters = ours.counters()
        flush, start = timed(ours.save), ours.restart()
        expect("counters after the restart", ours.counters(), counters)
        [cost] = race_load([ours.endpoint], Load(keys, seconds=settings.seconds))
        load.verify(ours, keys)
    return [cost.nanoseconds, size, flush / keys.counters, start / keys.counters]


def run(settings: Settings) -> Iterator[Table]:
    table = Table(f"The cost of a counter at {GROWTH} times the size, divided by that at the usual",
                  ["Keys", "CPU an increment", "Resident bytes", "Flush", "Start-up"])
    for keys in settings.cases(*CASES):
        large = replace(keys, counters=GROWTH * keys.counters)
        ratios = [now / then
                  for then, now in zip(measure(settings, keys), measure(settings, large))]
        table.add(large, *(verdict(f"{figure(ratio)}, level", ratio <= LEVEL) for ratio in ratios))
    yield table
