"""The Python and Node clients, beside each language's usual client of Valkey."""

import os
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from harness.checks import expect, require
from harness.measure import Entrant, race, sample
from harness.settings import Settings
from harness.table import Table, at_least, times
from servers.base import Server
from servers.memcounter import Memcounter
from servers.valkey import Valkey

SOURCE = Path(__file__).resolve().parents[3]
CLIENTS = SOURCE / "tests/clients"
WALLETS, BALANCE, PRICE = 100, 1_000_000, Decimal("0.25")  # as in the programs of CLIENTS/bench


@dataclass(frozen=True)
class Caller:
    name: str
    peer: str
    script: str
    in_flight: int
    target: float  # times Valkey, for an increment


CALLERS = (
    Caller("Node, 256 in flight", "ioredis, automatic pipelining", "calls.js", 256, 2),
    Caller("Python asyncio, 256 tasks", "redis-py asyncio, hiredis", "calls.py", 256, 5),
    Caller("Python, one at a time", "redis-py, hiredis", "calls.py", 1, 1.5),
)
CHARGE_TARGET = 2


def entrant(server: Server, made: Counter[Server], caller: Caller, job: str) -> Entrant:
    settings = server.settings
    is_node = caller.script.endswith(".js")
    program = require("node") if is_node else settings.build / "clients-env/bin/python"
    library = "memcounter" if isinstance(server, Memcounter) else "valkey"
    command = ["taskset", "-c", settings.client_core, program, CLIENTS / "bench" / caller.script,
               library, job, server.port, caller.in_flight, settings.seconds]

    def work() -> tuple[int, float]:
        output = subprocess.check_output([str(word) for word in command], stderr=subprocess.PIPE,
                                         env={**os.environ, "PYTHONPATH": f"{SOURCE}/src/python"})
        calls, seconds, with_warm_up = output.split()
        made[server] += int(with_warm_up)
        return int(calls), float(seconds)

    return Entrant(server, lambda: sample(server, work))


def rates(settings: Settings, caller: Caller, job: str) -> tuple[float, float]:
    made: Counter[Server] = Counter()
    with Memcounter(settings) as ours, Valkey(settings, fsync=None) as valkey:
        wallets = range(WALLETS if job == "charge" else 0)
        for wallet in wallets:
            ours.ask(f'set "wallet"-{wallet} {BALANCE}')
            valkey.ask("SET", f"wallet:{wallet}", str(BALANCE))
        own, peer = race([entrant(server, made, caller, job) for server in (ours, valkey)])
        if job == "inc":
            expect("memcounter's views", int(ours.ask('sum "views"')), made[ours])
            expect("Valkey's views", valkey.total(), made[valkey])
        else:
            left = {ours: Decimal(ours.ask('sum "wallet"')),
                    valkey: sum(Decimal(valkey.ask("GET", f"wallet:{n}")) for n in wallets)}
            for server, amount in left.items():
                expect(f"{server.name}'s wallets", amount, WALLETS * BALANCE - made[server] * PRICE)
    return own.per_second, peer.per_second


def run(settings: Settings) -> Iterator[Table]:
    subprocess.run([CLIENTS / "install", "current"], check=True, capture_output=True,
                   env={**os.environ, "MEMCOUNTER_BUILD": str(settings.build)})
    table = Table("Calls a second from one process on another core, over TCP; Valkey has no "
                  "persistence, and charges by a Lua script",
                  ["Caller", "Call", "memcounter", "Valkey", "Its client", "Times Valkey",
                   "Target"])
    for job in "inc", "charge":
        for caller in CALLERS:
            own, peer = rates(settings, caller, job)
            table.add(caller.name, f"`{job}`", own, peer, caller.peer, times(1 / own, 1 / peer),
                      at_least(own / peer, caller.target if job == "inc" else CHARGE_TARGET))
    yield table
