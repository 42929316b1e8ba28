"""Requests of one and of four increments, where the kernel's share is most of the cost."""

from collections.abc import Iterator

from harness import load
from harness.load import Load
from harness.measure import race_load
from harness.settings import Settings
from harness.table import Table, at_most, figure, times
from servers.floor import Floor
from servers.memcounter import Memcounter
from servers.valkey import Valkey

TARGET = 1.07  # times the floor


def run(settings: Settings) -> Iterator[Table]:
    keys = settings.keys("dense", 500_000)
    names = ["memcounter", "floor", "Valkey"]
    cpu = Table(f"Server CPU nanoseconds a request ({keys})",
                ["Increments", *names, "Times Valkey", "Cost over the floor", "Target"])

    with Memcounter(settings) as ours, Floor(settings) as floor, Valkey(settings) as valkey:
        load.fill_all([ours, valkey], keys)
        for batch in (1, 4):
            costs = race_load([ours.endpoint, floor.endpoint, valkey.endpoint],
                              Load(keys, batch=batch, seconds=settings.seconds))
            own, least, peer = (cost.nanoseconds * batch for cost in costs)
            cpu.add(batch, own, least, peer, times(own, peer), f"{figure(own / least)}x",
                    at_most(own / least, TARGET if batch == 1 else None, "x"))
        load.verify(ours, keys)
        load.verify(valkey, keys)
    yield cpu
