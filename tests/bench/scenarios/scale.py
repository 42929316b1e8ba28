"""From 10 to 100 million counters: memory, flush and start-up should stay level a counter."""

from collections.abc import Iterator

from harness import load
from harness.checks import expect
from harness.load import Load
from harness.measure import medians, race_load, timed
from harness.settings import SMALL_VALUES, Keys, Settings
from harness.table import LEVEL, Table, verdict
from servers.memcounter import Memcounter

CASES = [Keys("dense", millions * 1_000_000) for millions in (10, 30, 100)]


def run(settings: Settings) -> Iterator[Table]:
    table = Table("memcounter as it grows",
                  ["Keys", "CPU ns an increment", "Resident bytes a counter", "Flush ns a counter",
                   "Start-up ns a counter", "Memory", "Flush", "Start-up"])
    first: list[float] = []
    for keys in settings.cases(*CASES):
        with Memcounter(settings) as ours:
            size = load.fill(ours, keys, SMALL_VALUES)
            [flush] = medians(settings.slow_rounds, lambda: timed(ours.save))
            [start] = medians(settings.slow_rounds, ours.restart)
            [cost] = race_load([ours.endpoint], Load(keys, seconds=settings.seconds))
            expect("counters after the restarts", ours.counters(), keys.counters)
            load.verify(ours, keys)
        figures = [size, flush * 1e9 / keys.counters, start * 1e9 / keys.counters]
        verdicts = [verdict("level", now <= LEVEL * then) for now, then in zip(figures, first)]
        table.add(keys, cost.nanoseconds, *figures, *(verdicts or [""] * len(figures)))
        first = first or figures
    yield table
