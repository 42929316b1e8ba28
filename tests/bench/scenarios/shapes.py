"""Batched increments on each key shape: CPU and memory, beside Valkey."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import fmean

from harness import load
from harness.load import Load
from harness.measure import loaded, race
from harness.settings import REDIS_SHAPES, Keys, Settings
from harness.table import Table, at_least, at_most, times
from servers.base import Store
from servers.floor import Floor
from servers.memcounter import Memcounter, MemcounterAsRedis
from servers.valkey import Valkey, ValkeyHashes

# Times Valkey with no persistence, and bytes a counter.
TARGETS = {
    Keys("dense", 10_000_000): (4, 3),
    Keys("grid", 5_000_000): (3.5, 4),
    Keys("sparse", 3_000_000): (3.5, 11),
    Keys("analytics", 3_000_000): (3, 7),
    Keys("composed", 3_000_000): (2.5, 6),
    Keys("paths", 3_000_000): (2.5, 5),
    Keys("unique", 3_000_000): (2.5, 40),
    Keys("fields", 3_000_000): (5, 3),
    Keys("limiter", 3_000_000): (3, 32),
}
LONG_ROUND = 8  # times the usual, so that memcounter's rounds include a compaction of its journal


@dataclass(frozen=True)
class Figures:
    nanoseconds: float
    size: float  # bytes a counter


def measure(settings: Settings, keys: Keys) -> dict[str, Figures]:
    """Keys of numbers use the native port, and text keys the Redis port, as their users would."""
    stores: dict[str, Store] = {
        "own": MemcounterAsRedis(settings) if keys.has_names else Memcounter(settings),
        "valkey": Valkey(settings, fsync=None), "aof": Valkey(settings)}
    if not keys.has_names:
        stores["hashes"] = ValkeyHashes(settings)

    def seconds(store: Store) -> float:
        return settings.seconds * (LONG_ROUND if isinstance(store, Memcounter) else 1)

    with ExitStack() as stack:
        running = [stack.enter_context(store) for store in stores.values()]
        sizes = dict(zip(stores, load.fill_all(running, keys)))
        entrants = {name: loaded(store.endpoint, Load(keys, seconds=seconds(store)))
                    for name, store in stores.items()}
        if keys.shape not in REDIS_SHAPES:
            floor = stack.enter_context(Floor(settings))
            entrants["floor"] = loaded(floor.endpoint, Load(keys, seconds=settings.seconds))
        # A median would leave out the round with the compaction.
        costs = race(list(entrants.values()), average=fmean)
        for store in running:
            load.verify(store, keys)
    return {name: Figures(cost.nanoseconds, sizes.get(name, 0))
            for name, cost in zip(entrants, costs)}


def run(settings: Settings) -> Iterator[Table]:
    columns = ["Keys", "memcounter", "Valkey", "Times Valkey", "Target"]
    cpu = Table("Server CPU nanoseconds an increment", [*columns, "Floor", "Valkey with AOF"])
    memory = Table("Resident bytes a counter", [*columns, "Valkey, packed in hashes"])
    for keys in settings.cases(*TARGETS):
        found = measure(settings, keys)
        own, peer = found["own"], found["valkey"]
        speed_target, size_target = TARGETS.get(keys, (None, None))
        cpu.add(keys, own.nanoseconds, peer.nanoseconds, times(own.nanoseconds, peer.nanoseconds),
                at_least(peer.nanoseconds / own.nanoseconds, speed_target),
                found["floor"].nanoseconds if "floor" in found else None, found["aof"].nanoseconds)
        memory.add(keys, own.size, peer.size, times(own.size, peer.size),
                   at_most(own.size, size_target),
                   found["hashes"].size if "hashes" in found else None)
        cpu.bars[str(keys)] = {"memcounter": own.nanoseconds, "Valkey": peer.nanoseconds}
        memory.bars[str(keys)] = {"memcounter": own.size, "Valkey": peer.size}
    yield from (cpu, memory)
