"""The dashboard's pages over a year of history, each made whole by one PHP process."""

import subprocess
from collections.abc import Iterator
from statistics import median

from harness.checks import expect
from harness.settings import Settings
from harness.table import Table, at_most
from scenarios.php import DAYS, SCRIPTS, php
from servers.memcounter import Memcounter

TARGET = 500  # milliseconds
WHOLE = "the whole dashboard, a year"


def run(settings: Settings) -> Iterator[Table]:
    subprocess.run([SCRIPTS.parents[1] / "php" / "install"], check=True)
    a_day = -(-(settings.counters or settings.size(20_000_000)) // DAYS)
    with Memcounter(settings) as server:
        address = f"unix://{server.socket}"
        filled = php("fill", address, DAYS, a_day)
        server.settle()
        pages = php("dashboard", address, settings.slow_rounds)
    expect("views on the dashboard", pages[WHOLE]["views"], filled["views"])

    table = Table(f"The dashboard over a year of {DAYS * a_day:,} aggregates",
                  ["Page", "Views shown", "Milliseconds", "Target"])
    for name, page in pages.items():
        takes = median(page["milliseconds"])
        table.add(name, page["views"], takes,
                  at_most(takes, TARGET, " ms") if name == WHOLE else None)
    yield table
