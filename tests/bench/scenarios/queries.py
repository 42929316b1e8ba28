"""Reports over several shapes, beside the same rows in DuckDB. Each side has one core."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness import load
from harness.checks import Failure, expect
from harness.measure import Cost, race, repeated
from harness.settings import SMALL_VALUES, Keys, Settings
from harness.table import Table, at_least, times
from servers.duckdb import DuckDB
from servers.memcounter import Memcounter

TARGET = 2  # times DuckDB
SUBJECTS = 200_000
WRITES = 1000  # counters that change in memcounter before each of its queries


@dataclass(frozen=True)
class Query:
    name: str
    request: str
    sql: str


@dataclass(frozen=True)
class Shape:
    counters: int
    columns: str  # DuckDB's, one for each level
    queries: tuple[Query, ...]


def spelled(column: str, is_name: bool) -> str:
    return f"""'"' || {column} || '"'""" if is_name else column


def total(where: str = "true") -> str:
    return f"SELECT SUM(n) FROM views WHERE {where}"


def group(column: str, where: str = "true", is_name: bool = False) -> str:
    return (f"SELECT {spelled(column, is_name)}, SUM(n) FROM views WHERE {where} "
            f"GROUP BY {column} ORDER BY {column}")


def top(column: str, where: str = "true", is_name: bool = False) -> str:
    return (f"SELECT {spelled(column, is_name)}, SUM(n) AS total FROM views WHERE {where} "
            f"GROUP BY {column} ORDER BY total DESC, {column} LIMIT 10")


# Each key is a group of its own here, and DuckDB is spared the grouping.
TOP_IDS = "SELECT id, n FROM views ORDER BY n DESC, id LIMIT 10"

SHAPES = {
    "analytics": Shape(
        10_000_000,
        "root: UTINYINT, day: UINTEGER, kind: UTINYINT, subject: UINTEGER, locale: UTINYINT, "
        "country: UTINYINT, device: UTINYINT, browser: UTINYINT, os: UTINYINT",
        (Query("total", "sum 7", total()),
         Query("by day", "group 7 2", group("day")),
         Query("by country", "group 7 6", group("country")),
         Query("top ten subjects", "top 7 4 10", top("subject")),
         Query("total of a country and a device", "sum 7-*-*-*-*-42-1",
               total("country = 42 AND device = 1")),
         Query("top ten in a country", "top 7-*-*-*-*-42 4 10", top("subject", "country = 42")),
         Query("distinct subjects", "distinct 7 4", "SELECT COUNT(DISTINCT subject) FROM views"),
         Query("one subject by day", "group 7-*-1-{subject} 2",
               group("day", "subject = {subject}")))),
    "grid": Shape(
        5_000_000, "root: UTINYINT, site: UINTEGER, country: UTINYINT, hour: UTINYINT",
        (Query("by hour", "group 3 4", group("hour")),
         Query("by country", "group 3 3", group("country")),
         Query("top ten sites at night", "top 3-*-*-0..5 2 10", top("site", "hour <= 5")))),
    "dense": Shape(10_000_000, "root: UTINYINT, id: UINTEGER",
                   (Query("top ten", "top 33 2 10", TOP_IDS),)),
    "sparse": Shape(
        3_000_000, "root: UTINYINT, id: UBIGINT",
        (Query("top ten", "top 1 2 10", TOP_IDS),
         Query("total of half the ids", f"sum 1-0..{2**63}", total(f"id <= {2**63}")))),
    "composed": Shape(
        3_000_000,
        "root: VARCHAR, day: DATE, kind: VARCHAR, post: UINTEGER, country: VARCHAR, "
        "device: VARCHAR",
        (Query("by country", 'group "views" 5', group("country", is_name=True)),
         Query("top ten on mobile", 'top "views"-*-*-*-*-"mobile" 4 10',
               top("post", "device = 'mobile'")))),
    "paths": Shape(3_000_000, "root: VARCHAR, day: DATE, path: VARCHAR",
                   (Query("top ten", 'top "views" 3 10', top("path", is_name=True)),)),
}


def fill(settings: Settings, ours: Memcounter, duckdb: DuckDB, keys: Keys) -> None:
    """Gives both the same small value for each key. DuckDB gets its rows in key order, which
    compresses them best and lets it skip blocks."""
    work = replace(load.each_key(keys), values=SMALL_VALUES, seed=1)
    load.run(ours.endpoint, work)
    expect("counters", ours.counters(), keys.counters)
    (duckdb.folder / "rows").write_bytes(load.text(settings, work, "%k-%v"))
    duckdb.ask("CREATE TABLE views AS FROM read_csv('rows', delim = '-', quote = '\"', "
               f"header = false, columns = {{{SHAPES[keys.shape].columns}, n: BIGINT}}) "
               "ORDER BY ALL; CHECKPOINT")


def writes(settings: Settings, keys: Keys) -> str:
    """A request that adds to some counters and takes it back, so that the peers still agree."""
    some = load.text(settings, load.Load(keys, operations=WRITES // 2), "inc %k;dec %k")
    return ";".join(some.decode().splitlines())


def compare(ours: Memcounter, duckdb: DuckDB, query: Query) -> None:
    for subject in range(0, SUBJECTS, 10_000) if "{subject}" in query.sql else [0]:
        expect(query.name, ours.ask(query.request.format(subject=subject)),
               duckdb.ask(query.sql.format(subject=subject)) or "N")


def measure(settings: Settings, keys: Keys) -> Iterator[tuple[Query, Cost, Cost]]:
    subjects = (step * 7919 % SUBJECTS for step in itertools.count())
    changes = writes(settings, keys)

    with Memcounter(settings) as ours, DuckDB(settings) as duckdb:
        def ask_ours(query: Query) -> None:
            if "{subject}" not in query.request:  # which takes less than the writes would
                ours.ask(changes)
            ours.ask(query.request.format(subject=next(subjects)))

        fill(settings, ours, duckdb, keys)
        for query in SHAPES[keys.shape].queries:
            compare(ours, duckdb, query)  # which also brings DuckDB's blocks into memory
            own, peer = race([
                repeated(ours, lambda: ask_ours(query), settings.seconds),
                repeated(duckdb, lambda: duckdb.ask(query.sql.format(subject=next(subjects))),
                         settings.seconds)])
            yield query, own, peer


def run(settings: Settings) -> Iterator[Table]:
    table = Table("Milliseconds a query",
                  ["Query", "Request", "memcounter", "DuckDB", "Times DuckDB", "Target"])
    cases = [Keys(name, shape.counters) for name, shape in SHAPES.items()]
    cases.insert(1, Keys("analytics", 10 * cases[0].counters))
    for keys in settings.cases(*cases):
        if keys.shape not in SHAPES:
            raise Failure(f"there are no queries for the shape {keys.shape}")
        for query, own, peer in measure(settings, keys):
            table.add(f"{keys}: {query.name}", f"`{query.request.format(subject='ID')}`",
                      own.nanoseconds / 1e6, peer.nanoseconds / 1e6,
                      times(own.nanoseconds, peer.nanoseconds),
                      at_least(peer.nanoseconds / own.nanoseconds, TARGET))
    yield table
