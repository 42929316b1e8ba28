"""This build beside another one, in many short rounds that take turns."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import quantiles

from harness import load
from harness.load import Load
from harness.measure import Entrant, loaded, rounds_of
from harness.settings import Keys, Settings
from harness.table import Table, at_most
from servers.memcounter import Memcounter

CASES = (Keys("dense", 500_000), Keys("grid", 2_000_000), Keys("sparse", 3_000_000),
         Keys("analytics", 3_000_000))
TARGET = 1.03  # times the other build's cost


def _variants(settings: Settings, keys: Keys,
              pair: list[Memcounter]) -> Iterator[tuple[str, list[Entrant]]]:
    work = Load(keys, seconds=settings.short_seconds)
    yield str(keys), [loaded(server.endpoint, work) for server in pair]
    if keys.shape == "dense":
        yield f"{keys}, 1 a request", [loaded(server.endpoint, replace(work, batch=1))
                                       for server in pair]
    if keys.shape == "grid":
        yield f"{keys}, Redis port", [loaded(server.redis, work) for server in pair]


def builds(settings: Settings) -> Table:
    """The ratio is the median of those of neighbouring rounds, which met the same noise."""
    table = Table(f"Server CPU nanoseconds an increment, beside {settings.against}",
                  ["Keys", "This", "Other", "Ratio", "Its quartiles", "Target", "This, bytes",
                   "Other, bytes"])
    for keys in settings.cases(*CASES):
        with (Memcounter(settings, redis=True) as this,
              Memcounter(settings, redis=True, program=settings.against) as other):
            sizes = load.fill_all([this, other], keys)
            for name, entrants in _variants(settings, keys, [this, other]):
                costs = [[sample.cpu_seconds * 1e9 / sample.operations for sample in own]
                         for own in rounds_of(entrants)]
                low, ratio, high = quantiles([own / peer for own, peer in zip(*costs)])
                table.add(name, *(quantiles(own)[1] for own in costs), f"{ratio:.3f}",
                          f"{low:.3f} to {high:.3f}", at_most(ratio, TARGET), *sizes)
            load.verify(this, keys)
            load.verify(other, keys)
    return table
