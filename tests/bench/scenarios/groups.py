"""`group` and `top` over named levels, beside the same keys with numbers for the names."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from harness import load
from harness.checks import expect
from harness.measure import race, repeated
from harness.settings import Keys, Settings
from harness.table import Table, at_most, figure
from servers.memcounter import Memcounter

TARGET = 1.5  # times the time over numbers
QUERIES = {
    Keys("composed", 3_000_000): {"by date": "group * 2", "by country": "group * 5",
                                  "by device": "group * 6", "top countries": "top * 5"},
    Keys("paths", 3_000_000): {"by path": "group * 3", "top paths": "top * 3"},
    Keys("unique", 3_000_000): {"top keys": "top * 2"},
}


def totals(reply: str) -> list[int]:
    return sorted(int(pair.rpartition("=")[2]) for pair in reply.split(","))


def run(settings: Settings) -> Iterator[Table]:
    table = Table("Milliseconds for a query over the whole store",
                  ["Keys", "Query", "Names", "Numbers", "Ratio", "Target"])
    for case, queries in QUERIES.items():
        if settings.shape not in (None, case.shape):
            continue
        keys = settings.keys(case.shape, case.counters)
        with Memcounter(settings) as named, Memcounter(settings) as numbered:
            for server, own in ((named, keys), (numbered, replace(keys, numbered=True))):
                load.run(server.endpoint, replace(load.each_key(own), values=(1, 100), seed=1))
            for name, request in queries.items():
                expect(name, totals(named.ask(request)), totals(numbered.ask(request)))
                names, numbers = (1000 / cost.per_second for cost in race(
                    [repeated(server, partial(server.ask, request), settings.short_seconds)
                     for server in (named, numbered)]))
                table.add(keys, name, names, numbers, f"{figure(names / numbers)}x",
                          at_most(names / numbers, TARGET, "x"))
    yield table
