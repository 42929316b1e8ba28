"""The PHP library: its calls beside MariaDB and phpredis, and its reports over a year."""

import json
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from harness.checks import expect, require
from harness.measure import Entrant, race, sample
from harness.settings import Settings
from harness.table import Table, at_least, at_most, times
from servers.base import HOST, Server
from servers.mariadb import MariaDB
from servers.memcounter import Memcounter
from servers.valkey import Valkey

SCRIPTS = Path(__file__).resolve().parents[1] / "php"
RECORD_TARGET = 2  # times MariaDB
DELAY_TARGET = 50  # milliseconds
FASTEST = ("--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0")
WAYS = {"statements": "statements, aggregates only", "procedure": "procedure, aggregates only",
        "full": "procedure, the same work"}
BYTES_TARGET = 25  # an aggregate
DAYS, SAMPLE_DAYS = 365, 10
YEAR, BIG_YEAR = 2_000_000, 20_000_000  # aggregates: of the reports, and of the sampled days' year

# Reports that must find the same views.
AGREEING = (("total", "daily", "compare, two half years", "breakdown by country",
             "breakdown by referrer"),
            ("total, mobile", "daily, mobile", "breakdown by locale, mobile"),
            ("daily, busiest subject", "breakdown by source, busiest subject"))


def php(script: str, *arguments: object, core: int | None = None) -> Any:
    """Runs a script with OPcache on, as under PHP-FPM, and returns the JSON that it prints."""
    pin = [] if core is None else [require("taskset"), "-c", str(core)]
    command = [*pin, require("php"), "-d", "opcache.enable_cli=1", "-d", "memory_limit=1G",
               str(SCRIPTS / f"{script}.php"), *map(str, arguments)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def caller(server: Server, calls: Counter[Server], script: str, *arguments: object) -> Entrant:
    def work() -> tuple[int, float]:
        count, seconds = php(script, server.settings.seconds, *arguments,
                             core=server.settings.client_core)
        calls[server] += count
        return count, seconds

    return Entrant(server, lambda: sample(server, work))


def records(settings: Settings) -> Table:
    calls: Counter[Server] = Counter()
    with (Memcounter(settings) as ours, MariaDB(settings) as default,
          MariaDB(settings, *FASTEST) as fastest):
        entrants = {"memcounter": caller(ours, calls, "record", "memcounter", ours.socket)}
        for durability, server in (("default", default), ("fastest", fastest)):
            for statement in (SCRIPTS / "schema.sql").read_text().split("\n\n"):
                server.ask(statement)
            for way, name in WAYS.items():
                entrants[f"MariaDB, {durability} durability, {name}"] = caller(
                    server, calls, "record", way, server.socket)
        own, *peers = race(list(entrants.values()))

        expect("views in memcounter", int(ours.ask("sum 9000-40")), calls[ours])
        for server in (default, fastest):
            expect("views and deduplicated views in MariaDB",
                   server.ask("SELECT SUM(views), SUM(deduplicated) FROM views")[0],
                   (calls[server], server.ask("SELECT COUNT(*) FROM visitors")[0][0]))

    table = Table("`record` from one PHP process, over a Unix socket",
                  ["Store", "Views a second", "Server CPU microseconds", "memcounter is faster by",
                   "Target"])
    table.add("memcounter", own.per_second, own.nanoseconds / 1000, None, None)
    for name, peer in zip(list(entrants)[1:], peers):
        table.add(name, peer.per_second, peer.nanoseconds / 1000,
                  times(1 / own.per_second, 1 / peer.per_second),
                  at_least(own.per_second / peer.per_second, RECORD_TARGET))
    return table


def increments(settings: Settings) -> Table:
    table = Table("Calls of `inc` a second from one PHP process",
                  ["Socket", "memcounter", "phpredis on Valkey", "Times Valkey"])
    calls: Counter[Server] = Counter()
    with Memcounter(settings) as ours, Valkey(settings) as valkey:
        for socket, address in (("TCP", f"tcp://{HOST}:{{0.port}}"), ("Unix", "unix://{0.socket}")):
            own, peer = race([caller(server, calls, "inc", library, address.format(server))
                              for server, library in ((ours, "memcounter"), (valkey, "phpredis"))])
            table.add(socket, own.per_second, peer.per_second,
                      times(1 / own.per_second, 1 / peer.per_second))
        expect("sum of memcounter's counters", int(ours.ask("sum 1")), calls[ours])
        expect("sum of Valkey's counters", valkey.total(), calls[valkey])
    return table


def weigh(server: Memcounter, memory: Table, name: str, days: int, a_day: int, *plans: str) -> None:
    """Fills a history, and adds its row to `memory`."""
    before = server.resident_bytes()
    filled = php("fill", f"unix://{server.socket}", days, a_day, *plans)
    expect("aggregates", int(server.ask("count 9000-40")), days * a_day)
    server.settle()
    live = server.stat("memory_bytes")
    memory.add(name, filled["views"], days * a_day, server.counters(), live / 1e6,
               (server.resident_bytes() - before) / 1e6, live / (days * a_day),
               filled["bytes_a_marker"],
               None if plans else at_most(live / (days * a_day), BYTES_TARGET, " bytes"))


def reports(server: Memcounter, views: int, aggregates: int) -> Table:
    results = php("reports", f"unix://{server.socket}", server.settings.slow_rounds)
    expect("views in the total", results["total"]["found"], views)
    expect("aggregates pruned", results["prune the year"]["found"], aggregates)
    for first, *others in AGREEING:
        for name in others:
            expect(f"views in {name}", results[name]["found"], results[first]["found"])

    table = Table(f"Reports from PHP over a year of {aggregates:,} aggregates, in milliseconds",
                  ["Report", "Takes", "Longest `record` meanwhile", "Target"])
    for name, result in results.items():
        idle = name.startswith("nothing")
        table.add(name, None if idle else median(result["milliseconds"]), result["longest"],
                  None if idle else at_most(result["longest"], DELAY_TARGET, " ms"))
    return table


def history(settings: Settings) -> Iterator[Table]:
    a_day = -(-(settings.counters or settings.size(YEAR)) // DAYS)
    with Memcounter(settings) as server:
        filled = php("fill", f"unix://{server.socket}", DAYS, a_day)
        server.settle()
        yield reports(server, filled["views"], DAYS * a_day)

    a_day = -(-(settings.counters or settings.size(BIG_YEAR)) // DAYS)
    memory = Table("Memory of analytics",
                   ["History", "Views", "Aggregates", "Counters", "Live MB", "Resident MB",
                    "Live bytes an aggregate", "Bytes a marker", "Target"])
    for name, plans in ((f"{SAMPLE_DAYS} days", ()),
                        ("the same with one more dimension", ("free", "pro", "team"))):
        with Memcounter(settings) as server:
            weigh(server, memory, name, SAMPLE_DAYS, a_day, *plans)
    yield memory


def run(settings: Settings) -> Iterator[Table]:
    yield records(settings)
    yield increments(settings)
    yield from history(settings)
