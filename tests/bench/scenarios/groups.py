"""`group` and `top` over names and over decimals, beside the same keys with only whole numbers."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial

from harness import load
from harness.checks import expect
from harness.measure import race, repeated
from harness.settings import SMALL_VALUES, Keys, Settings
from harness.table import Table, at_most, figure
from servers.memcounter import Memcounter

TARGET = 1.3  # times the time over numbers
QUERIES = {
    Keys("composed", 3_000_000): {"by date": "group * 2", "by country": "group * 5",
                                  "by device": "group * 6", "top countries": "top * 5"},
    Keys("paths", 3_000_000): {"by path": "group * 3", "top paths": "top * 3"},
    Keys("unique", 3_000_000): {"top keys": "top * 2"},
}


def totals(reply: str) -> list[int]:
    return sorted(int(pair.rpartition("=")[2]) for pair in reply.split(","))


def milliseconds(settings: Settings, request: str, *servers: Memcounter) -> list[float]:
    return [cost.nanoseconds / 1e6 for cost in race(
        [repeated(server, partial(server.ask, request), settings.seconds) for server in servers])]


def over_names(settings: Settings) -> Table:
    table = Table("Milliseconds for a query over the whole store",
                  ["Keys", "Query", "Names", "Numbers", "Ratio", "Target"])
    for case, queries in QUERIES.items():
        if settings.shape not in (None, case.shape):
            continue
        keys = settings.keys(case.shape, case.counters)
        with Memcounter(settings) as named, Memcounter(settings) as numbered:
            for server, own in ((named, keys), (numbered, replace(keys, numbered=True))):
                load.run(server.endpoint, replace(load.each_key(own), values=SMALL_VALUES, seed=1))
            for name, request in queries.items():
                expect(name, totals(named.ask(request)), totals(numbered.ask(request)))
                names, numbers = milliseconds(settings, request, named, numbered)
                table.add(keys, name, names, numbers, f"{figure(names / numbers)}x",
                          at_most(names / numbers, TARGET, "x"))
    return table


def over_decimals(settings: Settings) -> Table:
    keys = settings.keys("analytics", 3_000_000)
    table = Table(f"Milliseconds for a query over amounts with two places ({keys})",
                  ["Query", "Decimals", "Whole", "Ratio", "Target"])
    with Memcounter(settings) as exact, Memcounter(settings) as whole:
        for server, command in ((exact, "add %k %v.37"), (whole, "inc %k %v")):
            load.run(server.endpoint,
                     replace(load.each_key(keys, command), values=SMALL_VALUES, seed=1))
        expect("the sum of the fractions",
               Decimal(exact.ask("sum 7")) - int(whole.ask("sum 7")),
               Decimal("0.37") * keys.counters)
        for request in ("sum 7-*-*-*-*-0..99", "group 7 6", "top 7 4"):
            decimals, numbers = milliseconds(settings, request, exact, whole)
            table.add(f"`{request}`", decimals, numbers, f"{figure(decimals / numbers)}x",
                      at_most(decimals / numbers, TARGET, "x"))
    return table


def run(settings: Settings) -> Iterator[Table]:
    yield over_names(settings)
    yield over_decimals(settings)
