#!/usr/bin/python3
"""Copy running totals from memcounter into SQLite, and delete the periods that are sealed.

The counters are 6-PERIOD-CUSTOMER, with any further levels, and counter 7 is the last sealed
period; see doc/recipes.md.
Whenever this script is interrupted, run it again: every step is safe to repeat.
"""

import argparse
import re
import socket
import sqlite3
import sys
from pathlib import Path

USAGE = 6
SEALED = 7
PAGE = 20_000

# With a type, SQLite would round a long id or a fraction, and read the name 042 as 42.
CREATE = """CREATE TABLE IF NOT EXISTS usage (
    period, customer, item TEXT, units NOT NULL, PRIMARY KEY (period, customer, item))"""
UPSERT = """INSERT INTO usage VALUES (?, ?, ?, ?)
    ON CONFLICT (period, customer, item) DO UPDATE SET units = excluded.units"""

LEVEL = r'(\d+|"[^"]*")'
PAIR = re.compile(rf"{USAGE}-{LEVEL}-{LEVEL}-?(.*)=(-?[\d.]+)")

Cell = int | str | bytes


class Memcounter:
    def __init__(self, host: str, port: int) -> None:
        self.socket = socket.create_connection((host, port), timeout=60)
        self.replies = self.socket.makefile("rb")

    def ask(self, request: str) -> str:
        """Both texts are Latin-1, so that a name keeps its bytes."""
        self.socket.sendall(request.encode("latin-1") + b"\n")
        reply = self.replies.readline().decode("latin-1")
        if not reply.endswith("\n"):
            raise ConnectionError("memcounter closed the connection")
        if {"E", "I", "B"} & {field[:1] for field in reply.split(";")}:
            raise ValueError(f"memcounter answered {request.split()[0]} with {reply.strip()}")
        return reply.strip()


def text_cell(latin1: str) -> Cell:
    """Bytes as text, or as a blob if they are not UTF-8."""
    data = latin1.encode("latin-1")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def level_cell(level: str) -> Cell:
    """A name as its text, and a number as an integer unless it is too big for SQLite."""
    if level.startswith('"'):
        return text_cell(level[1:-1].encode("latin-1").decode("unicode_escape"))
    return int(level) if int(level) < 2**63 else level


def parse_row(pair: str) -> tuple[Cell, Cell, Cell, Cell]:
    found = PAIR.fullmatch(pair)
    if not found:
        raise ValueError(f"the counter {pair} is not of the form {USAGE}-PERIOD-CUSTOMER")
    period, customer, item, units = found.groups()
    exact = units if "." in units else int(units)
    return level_cell(period), level_cell(customer), text_cell(item), exact


def create_table(database: sqlite3.Connection) -> None:
    """Also takes over the rows of an earlier table, which has whole units and perhaps no items."""
    database.execute("BEGIN IMMEDIATE")
    database.execute(CREATE)
    types = dict(database.execute("SELECT name, type FROM pragma_table_info('usage')"))
    if types["units"]:
        item = "item" if "item" in types else "''"
        database.execute("CREATE TEMPORARY TABLE earlier AS SELECT * FROM usage")
        database.execute("DROP TABLE usage")
        database.execute(CREATE)
        database.execute(f"INSERT INTO usage SELECT period, customer, {item}, units FROM earlier")
    database.commit()


def copy_totals(counters: Memcounter, database: sqlite3.Connection) -> None:
    after = str(USAGE)
    while True:
        # Lock before reading, so that a second run cannot put an older page over a newer one.
        database.execute("BEGIN IMMEDIATE")
        page = counters.ask(f"list {USAGE} {PAGE} {after}")
        pairs = [] if page == "N" else page.split(",")
        database.executemany(UPSERT, map(parse_row, pairs))
        database.commit()
        if len(pairs) < PAGE:
            return
        after = pairs[-1].partition("=")[0]


def bill(counters: Memcounter, database: sqlite3.Connection, seal: int | None) -> None:
    if seal is not None:
        counters.ask(f"below {SEALED} {seal};set {SEALED} {seal}")
    # Read before copying: only what was sealed by then is certain to be copied in full.
    sealed = counters.ask(f"get {SEALED}")
    create_table(database)
    copy_totals(counters, database)
    while sealed != "N" and counters.ask(f"del {USAGE}-0..{sealed} {PAGE}") != "0":
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", help="the SQLite file")
    parser.add_argument("--seal", type=int, metavar="PERIOD",
                        help="first close this period, and all before it, to further charges")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=11711)
    parser.add_argument("--password-file", type=Path)
    options = parser.parse_args()
    try:
        counters = Memcounter(options.host, options.port)
        if options.password_file:
            password = options.password_file.read_text("latin-1").lstrip("\n").partition("\n")[0]
            counters.ask(f"auth {password}")
        database = sqlite3.connect(options.database, timeout=60, isolation_level=None)
        # A commit must outlive a power cut, since the counters are deleted after it.
        database.execute("PRAGMA synchronous = EXTRA")
        bill(counters, database, options.seal)
    except (OSError, OverflowError, ValueError, sqlite3.Error) as error:
        sys.exit(f"billing: {error}")


if __name__ == "__main__":
    main()
