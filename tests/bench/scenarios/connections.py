"""Ways to connect: a connection a request, 10,000 connections, and the Unix socket."""

from collections.abc import Iterator
from dataclasses import replace

from harness import load
from harness.load import Load
from harness.measure import race_load
from harness.settings import Keys, Settings
from harness.table import Table, at_most, times
from servers.base import Store
from servers.floor import Floor
from servers.memcounter import Memcounter
from servers.valkey import Valkey

IDLE_TARGET = 30  # MB for 10,000 connections


def idle_megabytes(store: Store, keys: Keys, connections: int) -> float:
    """The whole process, once each connection has carried one request and gone quiet."""
    work = Load(Keys(keys.shape, 64), store.endpoint.get, connections=connections,
                operations=connections * 64)
    with load.connect(store.endpoint, work) as generator:
        generator.start()
        generator.finish()
        store.settle()
        return store.resident_bytes() / 1e6


def run(settings: Settings) -> Iterator[Table]:
    keys = settings.keys("dense", 500_000)
    many = settings.size(10_000)
    room = str(many + 100)
    with (Memcounter(settings, "-c", room) as ours, Floor(settings) as floor,
          Valkey(settings, "--maxclients", room) as valkey):
        stores: list[Store] = [ours, valkey]
        own, peer = (idle_megabytes(store, keys, many) for store in stores)
        idle = Table("Resident MB of an empty server with idle connections",
                     ["Connections", "memcounter", "Valkey", "Times Valkey", "Target"])
        idle.add(many, own, peer, times(own, peer), at_most(own, IDLE_TARGET, " MB"))
        yield idle

        load.fill_all(stores, keys)
        tcp = [ours.endpoint, valkey.endpoint, floor.endpoint]
        unix = [replace(store.endpoint, address=store.socket) for store in stores]
        work = Load(keys, seconds=settings.short_seconds)
        table = Table(f"Server CPU nanoseconds a request ({keys})",
                      ["Connections, increments a request", "memcounter", "Valkey", "floor",
                       "Times Valkey", "memcounter, requests/s", "Valkey, requests/s"])
        for name, endpoints, case in (
                ("one for each request, 1", tcp, replace(work, batch=1, reconnect=True)),
                ("one for each request, 64", tcp, replace(work, reconnect=True)),
                (f"{many:,} at once, 1", tcp, replace(work, batch=1, connections=many)),
                (f"{many:,} at once, 64", tcp, replace(work, connections=many)),
                ("50 on the Unix socket, 1", unix, replace(work, batch=1)),
                ("50 on the Unix socket, 64", unix, work)):
            costs = race_load(endpoints, case)
            own, peer, *least = (cost.nanoseconds * case.batch for cost in costs)
            table.add(name, own, peer, least[0] if least else None, times(own, peer),
                      *(cost.per_second / case.batch for cost in costs[:2]))
        for store in stores:
            load.verify(store, keys)
    yield table
