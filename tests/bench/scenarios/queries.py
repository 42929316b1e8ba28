"""Reports over the analytics shape, beside the same rows in DuckDB. Each side has one core."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness import load
from harness.checks import expect
from harness.measure import race, repeated
from harness.settings import SMALL_VALUES, Keys, Settings
from harness.table import Table, at_least, times
from servers.duckdb import DuckDB
from servers.memcounter import Memcounter

TARGET = 2  # times DuckDB
SUBJECTS = 200_000
WRITES = 1000  # counters that change in memcounter before each of its queries

LOAD = """
CREATE TABLE views AS SELECT day, subject, locale, country, device, browser, os, n
FROM read_csv('rows', delim = '-', header = false, columns = {
    root: UTINYINT, day: UINTEGER, kind: UTINYINT, subject: UINTEGER, locale: UTINYINT,
    country: UTINYINT, device: UTINYINT, browser: UTINYINT, os: UTINYINT, n: BIGINT})
ORDER BY ALL;
CHECKPOINT"""
TOP = "GROUP BY subject ORDER BY total DESC, subject LIMIT 10"


@dataclass(frozen=True)
class Query:
    name: str
    request: str
    sql: str


QUERIES = (
    Query("total", "sum 7", "SELECT SUM(n) FROM views"),
    Query("by day", "group 7 2", "SELECT day, SUM(n) FROM views GROUP BY day ORDER BY day"),
    Query("by country", "group 7 6",
          "SELECT country, SUM(n) FROM views GROUP BY country ORDER BY country"),
    Query("top ten subjects", "top 7 4 10", f"SELECT subject, SUM(n) AS total FROM views {TOP}"),
    Query("total of a country and a device", "sum 7-*-*-*-*-42-1",
          "SELECT SUM(n) FROM views WHERE country = 42 AND device = 1"),
    Query("top ten in a country", "top 7-*-*-*-*-42 4 10",
          f"SELECT subject, SUM(n) AS total FROM views WHERE country = 42 {TOP}"),
    Query("distinct subjects", "distinct 7 4", "SELECT COUNT(DISTINCT subject) FROM views"),
    Query("one subject by day", "group 7-*-1-{subject} 2",
          "SELECT day, SUM(n) FROM views WHERE subject = {subject} GROUP BY day ORDER BY day"),
)


def fill(settings: Settings, ours: Memcounter, duckdb: DuckDB, keys: Keys) -> None:
    """Gives both the same small value for each key. DuckDB gets its rows in key order, which
    compresses them best and lets it skip blocks."""
    work = replace(load.each_key(keys), values=SMALL_VALUES, seed=1)
    load.run(ours.endpoint, work)
    expect("counters", ours.counters(), keys.counters)
    (duckdb.folder / "rows").write_bytes(load.text(settings, work, "%k-%v"))
    duckdb.ask(LOAD)


def writes(settings: Settings, keys: Keys) -> str:
    """A request that adds to some counters and takes it back, so that the peers still agree."""
    some = load.text(settings, load.Load(keys, operations=WRITES // 2), "inc %k;dec %k")
    return ";".join(some.decode().splitlines())


def compare(ours: Memcounter, duckdb: DuckDB, query: Query) -> None:
    for subject in range(0, SUBJECTS, 10_000) if "{subject}" in query.sql else [0]:
        expect(query.name, ours.ask(query.request.format(subject=subject)),
               duckdb.ask(query.sql.format(subject=subject)) or "N")


def run(settings: Settings) -> Iterator[Table]:
    keys = Keys("analytics", settings.counters or settings.size(10_000_000))
    table = Table(f"Milliseconds a query ({keys})",
                  ["Query", "Request", "memcounter", "DuckDB", "Times DuckDB", "Target"])
    subjects = (step * 7919 % SUBJECTS for step in itertools.count())
    changes = writes(settings, keys)

    with Memcounter(settings) as ours, DuckDB(settings) as duckdb:
        def ask_ours(query: Query) -> None:
            if "{subject}" not in query.request:  # which takes less than the writes would
                ours.ask(changes)
            ours.ask(query.request.format(subject=next(subjects)))

        fill(settings, ours, duckdb, keys)
        for query in QUERIES:
            compare(ours, duckdb, query)  # which also brings DuckDB's blocks into memory
            own, peer = race([
                repeated(ours, lambda: ask_ours(query), settings.seconds),
                repeated(duckdb, lambda: duckdb.ask(query.sql.format(subject=next(subjects))),
                         settings.seconds)])
            table.add(query.name, f"`{query.request.format(subject='ID')}`",
                      own.nanoseconds / 1e6, peer.nanoseconds / 1e6,
                      times(own.nanoseconds, peer.nanoseconds),
                      at_least(peer.nanoseconds / own.nanoseconds, TARGET))
    yield table
