"""Reports over the analytics shape, beside the same rows in MariaDB."""

import itertools
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness import load
from harness.checks import expect
from harness.measure import race, repeated
from harness.settings import SMALL_VALUES, Keys, Settings
from harness.table import Table, at_least, times
from servers.mariadb import MariaDB
from servers.memcounter import Memcounter

TARGET = 10  # times MariaDB
SUBJECTS = 200_000
DAYS = ", ".join(str(20260901 + day) for day in range(30))

# The primary key has the order of the key's levels.
SCHEMA = """
CREATE TABLE views (
    day INT UNSIGNED, subject INT UNSIGNED, locale TINYINT UNSIGNED, country TINYINT UNSIGNED,
    device TINYINT UNSIGNED, browser TINYINT UNSIGNED, os TINYINT UNSIGNED, n BIGINT NOT NULL,
    PRIMARY KEY (day, subject, locale, country, device, browser, os)
) ENGINE = InnoDB"""
LOAD = """
LOAD DATA INFILE %s INTO TABLE views FIELDS TERMINATED BY '-'
(@root, day, @kind, subject, locale, country, device, browser, os, n)"""


@dataclass(frozen=True)
class Query:
    name: str
    request: str
    sql: str


QUERIES = (
    Query("total", "sum 7", "SELECT SUM(n) FROM views"),
    Query("daily series", "group 7 2", "SELECT day, SUM(n) FROM views GROUP BY day"),
    Query("by country", "group 7 6", "SELECT country, SUM(n) FROM views GROUP BY country"),
    Query("top ten subjects", "top 7 4 10",
          "SELECT subject, SUM(n) AS total FROM views GROUP BY subject "
          "ORDER BY total DESC, subject LIMIT 10"),
    # Naming the days turns a scan into 30 seeks in the primary key.
    Query("one subject's series", "group 7-*-1-{subject} 2",
          f"SELECT day, SUM(n) FROM views WHERE day IN ({DAYS}) AND subject = {{subject}} "
          "GROUP BY day"),
)


def fill(settings: Settings, ours: Memcounter, mariadb: MariaDB, keys: Keys) -> None:
    """Gives both the same small value for each key. MariaDB gets its rows in key order, which
    packs its pages best."""
    work = replace(load.each_key(keys), values=SMALL_VALUES, seed=1)
    load.run(ours.endpoint, work)
    expect("counters", ours.counters(), keys.counters)

    rows = mariadb.folder / "rows"
    subprocess.run(["sort", "-t-", "-k2,2", "-k4,4n", "-k5,5", "-k6,6n", "-k7", "-S1G", "-o", rows],
                   input=load.text(settings, work, "%k-%v"), env={"LC_ALL": "C"}, check=True)
    mariadb.ask(SCHEMA)
    mariadb.ask("SET unique_checks = 0, foreign_key_checks = 0")  # allows the bulk loader
    mariadb.ask(LOAD, str(rows))
    mariadb.ask("ANALYZE TABLE views")


def compare(ours: Memcounter, mariadb: MariaDB, query: Query) -> None:
    for subject in range(0, SUBJECTS, 1000) if "{subject}" in query.sql else [0]:
        rows = mariadb.ask(query.sql.format(subject=subject))
        expect(query.name, ours.ask(query.request.format(subject=subject)),
               ",".join("=".join(map(str, row)) for row in rows) or "N")


def run(settings: Settings) -> Iterator[Table]:
    keys = Keys("analytics", settings.counters or settings.size(3_000_000))
    table = Table(f"Milliseconds a query ({keys})",
                  ["Query", "memcounter, server CPU", "MariaDB, server CPU", "Times MariaDB",
                   "Target", "memcounter, elapsed", "MariaDB, elapsed"])
    subjects = (step * 7919 % SUBJECTS for step in itertools.count())

    with Memcounter(settings) as ours, MariaDB(settings) as mariadb:
        fill(settings, ours, mariadb, keys)
        for query in QUERIES:
            compare(ours, mariadb, query)  # which also warms MariaDB's buffer pool
            own, peer = race([
                repeated(ours, lambda: ours.ask(query.request.format(subject=next(subjects))),
                         settings.short_seconds),
                repeated(mariadb, lambda: mariadb.ask(query.sql.format(subject=next(subjects))),
                         settings.short_seconds)])
            table.add(query.name, own.nanoseconds / 1e6, peer.nanoseconds / 1e6,
                      times(own.nanoseconds, peer.nanoseconds),
                      at_least(peer.nanoseconds / own.nanoseconds, TARGET),
                      1000 / own.per_second, 1000 / peer.per_second)
    yield table
