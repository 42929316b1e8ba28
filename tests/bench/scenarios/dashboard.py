"""The dashboard's pages over a year of history, each made whole by one PHP process."""

import subprocess
from collections.abc import Iterator
from statistics import median

from harness.checks import expect
from harness.settings import Settings
from harness.table import Table, at_most
from scenarios.php import DAYS, SCRIPTS, php
from servers.memcounter import Memcounter

WHOLE = "the whole dashboard, a year"
TARGETS = {WHOLE: 200, "a year, only mobile": 400, "a year, only one country": 400,
           "a year, only one source": 400}  # milliseconds
MEMORY_TARGET = 50  # percent


def run(settings: Settings) -> Iterator[Table]:
    subprocess.run([SCRIPTS.parents[1] / "php" / "install"], check=True)
    a_day = -(-(settings.counters or settings.size(20_000_000)) // DAYS)
    with Memcounter(settings) as server:
        address = f"unix://{server.socket}"
        filled = php("fill", address, DAYS, a_day)
        server.settle()
        pages = php("dashboard", address, settings.slow_rounds)
        server.restart()
        with_visitors = server.stat("memory_bytes")
        server.ask("del 9000-72..73")
        server.restart()  # so that none of their memory is still waiting to be freed
        without = server.stat("memory_bytes")
    expect("views on the dashboard", pages[WHOLE]["views"], filled["views"])

    table = Table(f"The dashboard over a year of {DAYS * a_day:,} aggregates",
                  ["Page", "Views shown", "Milliseconds", "Target"])
    for name, page in pages.items():
        takes = median(page["milliseconds"])
        table.add(name, page["views"], takes,
                  at_most(takes, TARGETS[name], " ms") if name in TARGETS else None)
    yield table

    added = (with_visitors - without) / without * 100
    memory = Table("Memory of the visitors by country, source, referrer and campaign",
                   ["A day without, in KB", "A day with", "Percent added", "Target"])
    memory.add(without / DAYS / 1000, with_visitors / DAYS / 1000, added,
               at_most(added, MEMORY_TARGET, "%"))
    yield memory
