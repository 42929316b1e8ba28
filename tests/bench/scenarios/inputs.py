"""Increments on less regular input: other orders, keys and values, and a thinned-out store."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness import load
from harness.checks import expect
from harness.load import Load
from harness.measure import race_load
from harness.settings import Keys, Settings
from harness.table import Table, at_most, times
from servers.base import Store
from servers.memcounter import Memcounter
from servers.valkey import Valkey


@dataclass(frozen=True)
class Case:
    name: str
    shape: str
    order: str = "random"
    values: tuple[int, int] = (1, 1)
    thinned: bool = False
    size_target: int | None = None  # bytes a counter


CASES = (
    Case("skewed (Zipf)", "grid", order="skewed"),
    Case("sequential", "grid", order="sequential"),
    Case("ids with gaps", "gaps"),
    Case("16 levels", "deep"),
    Case("1 in 200 has a hash below it", "rare-level", size_target=4),
    Case("1 in 200 has 14 hashes below it", "rare-levels", size_target=8),
    Case("values up to 2^40", "dense", values=(1, 1 << 40)),
    Case("negative values", "dense", values=(-1000, -1)),
    Case("after deleting 3 in 4", "sparse", thinned=True),
)


def fill_and_thin(store: Store, keys: Keys) -> float:
    """Fills the store with four times the keys, and deletes the others in random order.
    Returns the resident bytes for each counter that is left."""
    grown = store.gauge()
    load.fill(store, keys)
    others = replace(load.each_key(Keys(keys.shape, 3 * keys.counters)), first=keys.counters)
    for command in (store.endpoint.inc, "del %k"):
        outcome = load.run(store.endpoint, replace(others, command=command))
        expect(f"counters changed by {command}", outcome.total, others.keys.counters)
    store.settle()
    return grown() / keys.counters


def measure(settings: Settings, case: Case, counters: int) -> list[object]:
    keys = Keys(case.shape, counters // 4 if case.thinned else counters)
    with Memcounter(settings) as ours, Valkey(settings) as valkey:
        stores: list[Store] = [ours, valkey]
        own_size, peer_size = ([fill_and_thin(store, keys) for store in stores] if case.thinned
                               else load.fill_all(stores, keys, case.values))
        own, peer = (cost.nanoseconds for cost in race_load(
            [store.endpoint for store in stores],
            Load(keys, order=case.order, values=case.values, seconds=settings.short_seconds)))
        for store in stores:
            load.verify(store, keys)
    return [f"{case.name} ({keys})", own, peer, times(own, peer),
            own_size, peer_size, times(own_size, peer_size), at_most(own_size, case.size_target)]


def run(settings: Settings) -> Iterator[Table]:
    table = Table("Server CPU nanoseconds an increment, and resident bytes a counter",
                  ["Input", "memcounter, ns", "Valkey, ns", "Times Valkey",
                   "memcounter, bytes", "Valkey, bytes", "Times Valkey in bytes", "Target"])
    sizes = [settings.counters] if settings.counters else map(settings.size, (100_000, 2_000_000))
    for counters in sizes:
        for case in CASES:
            if settings.shape in (None, case.shape):
                table.add(*measure(settings, case, counters))
    yield table
