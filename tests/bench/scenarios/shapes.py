"""Batched increments on each key shape: CPU, throughput and memory, beside three Valkeys."""

from collections.abc import Iterator
from contextlib import ExitStack

from harness import load
from harness.checks import expect
from harness.load import Load
from harness.measure import Cost, race_load
from harness.settings import Keys, Settings
from harness.table import Table, at_least, at_most, times
from servers.base import Store
from servers.memcounter import Memcounter
from servers.valkey import Valkey, ValkeyHashes

# Times Valkey, and bytes a counter.
TARGETS = {
    Keys("dense", 500_000): (5, 4),
    Keys("dense", 10_000_000): (4, 4),
    Keys("grid", 2_000_000): (2, 8),
    Keys("grid", 5_000_000): (5, 5),
    Keys("sparse", 3_000_000): (2, 20),
    Keys("analytics", 3_000_000): (3, 30),
}
REDIS_PORT_TARGETS = {"dense": 3, "grid": 3}
LONG_ROUND = 5  # times the usual, so that a typical round pays for a compaction of the journal
NAMES = ["memcounter", "Valkey", "Valkey, no AOF", "Valkey, hashes"]


def measure(settings: Settings, keys: Keys) -> tuple[list[float], list[Cost]]:
    """Bytes a counter and costs, in the order of NAMES. The last cost is the Redis port's."""
    ours = Memcounter(settings, redis=True)
    stores: list[Store] = [ours, Valkey(settings), Valkey(settings, fsync=None),
                           ValkeyHashes(settings)]
    with ExitStack() as stack:
        for store in stores:
            stack.enter_context(store)
        sizes = load.fill_all(stores, keys)
        costs = race_load([*(store.endpoint for store in stores), ours.redis],
                          Load(keys, seconds=LONG_ROUND * settings.seconds))
        for store in stores:
            load.verify(store, keys)
            expect(f"counters in {store.name}", store.counters(), keys.counters)
    return sizes, costs


def run(settings: Settings) -> Iterator[Table]:
    compared = ["Keys", *NAMES, "Times Valkey", "Times the best Valkey", "Target"]
    cpu = Table("Server CPU nanoseconds an increment", compared)
    memory = Table("Resident bytes a counter", compared)
    speed = Table("Million increments a second, with the client on the same core",
                  ["Keys", *NAMES, "memcounter, Redis port"])
    port = Table("Pipelined INCR on the Redis port, server CPU nanoseconds an increment",
                 ["Keys", "memcounter", "Valkey", "Times Valkey", "Target"])

    for keys in settings.cases(*TARGETS):
        sizes, costs = measure(settings, keys)
        *spent, on_port = (cost.nanoseconds for cost in costs)
        speed_target, size_target = TARGETS.get(keys, (None, None))
        for table, figures, target in (
                (cpu, spent, at_least(spent[1] / spent[0], speed_target)),
                (memory, sizes, at_most(sizes[0], size_target))):
            table.add(keys, *figures, times(figures[0], figures[1]),
                      times(figures[0], min(figures[1:])), target)
            table.bars[str(keys)] = dict(zip(NAMES, figures))
        speed.add(keys, *(cost.per_second / 1e6 for cost in costs))
        port.add(keys, on_port, spent[1], times(on_port, spent[1]),
                 at_least(spent[1] / on_port, REDIS_PORT_TARGETS.get(keys.shape)))
    yield from (cpu, memory, speed, port)
