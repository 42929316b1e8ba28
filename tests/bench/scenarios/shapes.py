"""Batched increments on each key shape: CPU and memory through both ports, beside Valkey."""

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

# Times Valkey, and bytes a counter. Numbers are held against Valkey with no persistence, and
# names against Valkey with its AOF.
TARGETS = {
    Keys("dense", 500_000): (4.5, 3),
    Keys("dense", 10_000_000): (4, 3),
    Keys("grid", 5_000_000): (4, 4),
    Keys("sparse", 3_000_000): (3.5, 12),
    Keys("analytics", 3_000_000): (3, 8),
    Keys("composed", 3_000_000): (3.5, 10),
    Keys("paths", 3_000_000): (4, 8),
    Keys("unique", 3_000_000): (3, 50),
    Keys("fields", 3_000_000): (5, 5),
    Keys("limiter", 3_000_000): (4, 50),
}
LONG_ROUND = 8  # times the usual, so that memcounter's rounds include a compaction of its journal


@dataclass(frozen=True)
class Figures:
    nanoseconds: float
    size: float  # bytes a counter
    per_second: float


def measure(settings: Settings, keys: Keys) -> dict[str, Figures]:
    stores: dict[str, Store] = {"port": MemcounterAsRedis(settings),
                                "valkey": Valkey(settings, fsync=None), "aof": Valkey(settings)}
    if keys.shape not in REDIS_SHAPES:
        stores["native"] = Memcounter(settings)
    if not keys.has_names:
        stores["hashes"] = ValkeyHashes(settings)

    def seconds(store: Store) -> float:
        return settings.seconds * (LONG_ROUND if isinstance(store, Memcounter) else 1)

    with ExitStack() as stack:
        running = [stack.enter_context(store) for store in stores.values()]
        sizes = dict(zip(stores, load.fill_all(running, keys)))
        entrants = {name: loaded(store.endpoint, Load(keys, seconds=seconds(store)))
                    for name, store in stores.items()}
        if "native" in stores:
            floor = stack.enter_context(Floor(settings))
            entrants["floor"] = loaded(floor.endpoint, Load(keys, seconds=settings.seconds))
        if not keys.has_names:
            for name in ("native", "valkey"):
                entrants[f"{name}, apart"] = loaded(
                    stores[name].endpoint, Load(keys, seconds=settings.seconds, apart=True))
        # A median would leave out the round with the compaction.
        costs = race(list(entrants.values()), average=fmean)
        for store in running:
            load.verify(store, keys)
    return {name: Figures(cost.nanoseconds, sizes.get(name, 0), cost.per_second)
            for name, cost in zip(entrants, costs)}


def headlines(results: dict[Keys, dict[str, Figures]]) -> Iterator[Table]:
    columns = ["Keys", "memcounter", "Valkey", "Times Valkey"]
    cpu = Table("Server CPU nanoseconds an increment", [*columns, "Target", "Floor"],
                is_headline=True)
    memory = Table("Resident bytes a counter", [*columns, "Target"], is_headline=True)
    for keys, found in results.items():
        own, peer = found.get("native", found["port"]), found["valkey"]
        speed_target, size_target = TARGETS.get(keys, (None, None))
        cpu.add(keys, own.nanoseconds, peer.nanoseconds, times(own.nanoseconds, peer.nanoseconds),
                at_least(peer.nanoseconds / own.nanoseconds,
                         None if keys.has_names else speed_target),
                found["floor"].nanoseconds if "floor" in found else None)
        memory.add(keys, own.size, peer.size, times(own.size, peer.size),
                   at_most(own.size, size_target))
        cpu.bars[str(keys)] = {"memcounter": own.nanoseconds, "Valkey": peer.nanoseconds}
        memory.bars[str(keys)] = {"memcounter": own.size, "Valkey": peer.size}
    yield from (cpu, memory)


def details(results: dict[Keys, dict[str, Figures]]) -> Iterator[Table]:
    aof = Table("Beside Valkey with its AOF",
                ["Keys", "Valkey, ns", "Times Valkey", "Target", "Valkey, million/s",
                 "memcounter, million/s"])
    port = Table("The same on memcounter's Redis port",
                 ["Keys", "Nanoseconds", "Times Valkey with its AOF", "Target", "Bytes",
                  "Target for bytes"])
    hashes = Table("Beside Valkey's smallest layout, hashes",
                   ["Keys", "Valkey, ns", "Times Valkey", "Valkey, bytes", "Times Valkey in bytes"])
    for keys, found in results.items():
        own, peer = found.get("native", found["port"]), found["aof"]
        speed_target, size_target = TARGETS.get(keys, (None, None))
        if not keys.has_names:
            speed_target = size_target = None
            small = found["hashes"]
            hashes.add(keys, small.nanoseconds, times(own.nanoseconds, small.nanoseconds),
                       small.size, times(own.size, small.size))
        aof.add(keys, peer.nanoseconds, times(own.nanoseconds, peer.nanoseconds),
                at_least(peer.nanoseconds / own.nanoseconds, speed_target),
                peer.per_second / 1e6, own.per_second / 1e6)
        if "native" in found:
            own = found["port"]
            port.add(keys, own.nanoseconds, times(own.nanoseconds, peer.nanoseconds),
                     at_least(peer.nanoseconds / own.nanoseconds, speed_target), own.size,
                     at_most(own.size, size_target))
    yield from (table for table in (aof, port, hashes) if table.rows)


def apart(results: dict[Keys, dict[str, Figures]]) -> Iterator[Table]:
    table = Table("With the client on another core, beside Valkey with no persistence",
                  ["Keys", "memcounter, ns", "Valkey, ns", "Times Valkey"])
    for keys, found in results.items():
        if not keys.has_names:
            own, peer = found["native, apart"].nanoseconds, found["valkey, apart"].nanoseconds
            table.add(keys, own, peer, times(own, peer))
    if table.rows:
        yield table


def run(settings: Settings) -> Iterator[Table]:
    results = {keys: measure(settings, keys) for keys in settings.cases(*TARGETS)}
    yield from headlines(results)
    yield from apart(results)
    yield from details(results)
