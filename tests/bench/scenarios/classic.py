"""One PHP client that waits for each reply: the classic test."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness.checks import expect, require
from harness.measure import Entrant, race, sample
from harness.settings import Settings
from harness.table import Table, figure, times
from servers.base import Endpoint
from servers.floor import Floor
from servers.memcounter import Memcounter
from servers.valkey import Valkey

SCRIPT = Path(__file__).resolve().parents[1] / "classic.php"


def client(settings: Settings, endpoint: Endpoint, requests: int) -> Entrant:
    command = [require("taskset"), "-c", str(settings.client_core), require("php"), str(SCRIPT),
               str(endpoint.address), endpoint.protocol, str(requests),
               str(settings.counters or settings.size(500_000))]

    def work() -> tuple[int, float]:
        return requests, float(subprocess.run(command, capture_output=True, check=True).stdout)

    return Entrant(endpoint.server, lambda: sample(endpoint.server, work))


def run(settings: Settings) -> Iterator[Table]:
    requests = settings.size(70_000)
    with Memcounter(settings) as ours, Floor(settings) as floor, Valkey(settings) as valkey:
        costs = race([client(settings, endpoint, requests)
                      for endpoint in (ours.endpoint, floor.endpoint, valkey.endpoint)])
        added = settings.rounds * requests * (requests + 1) // 2
        expect("sum of memcounter's counters", int(ours.ask("sum 1")), added)
        expect("sum of Valkey's counters", valkey.total(), added)

    table = Table("One PHP client, one increment a request",
                  ["Figure", "memcounter", "floor", "Valkey", "Times Valkey",
                   "Cost over the floor"])
    for name, (own, least, peer) in (
            ("seconds for a million requests", [1e6 / cost.per_second for cost in costs]),
            ("server CPU nanoseconds a request", [cost.nanoseconds for cost in costs])):
        table.add(name, own, least, peer, times(own, peer), f"{figure(own / least)}x")
    yield table
