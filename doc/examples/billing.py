#!/usr/bin/python3
"""Copy running totals from memcounter into SQLite, and delete the periods that are sealed.

The counters are 6-PERIOD-CUSTOMER, and counter 7 is the last sealed period; see doc/recipes.md.
Whenever this script is interrupted, run it again: every step is safe to repeat.
"""

import argparse
import socket
import sqlite3
import sys
from pathlib import Path

USAGE = 6
SEALED = 7
PAGE = 20_000

CREATE = """CREATE TABLE IF NOT EXISTS usage (
    period INTEGER, customer INTEGER, units INTEGER NOT NULL, PRIMARY KEY (period, customer))"""
UPSERT = """INSERT INTO usage VALUES (?, ?, ?)
    ON CONFLICT (period, customer) DO UPDATE SET units = excluded.units"""


class Memcounter:
    def __init__(self, host: str, port: int) -> None:
        self.socket = socket.create_connection((host, port), timeout=60)
        self.replies = self.socket.makefile("rb")

    def ask(self, request: str) -> str:
        self.socket.sendall(request.encode() + b"\n")
        reply = self.replies.readline().decode()
        if not reply.endswith("\n"):
            raise ConnectionError("memcounter closed the connection")
        if {"E", "I", "B"} & {field[:1] for field in reply.split(";")}:
            raise ValueError(f"memcounter answered {request.split()[0]} with {reply.strip()}")
        return reply.strip()


def parse_row(pair: str) -> tuple[int, int, int]:
    key, units = pair.split("=")
    levels = key.split("-")
    if len(levels) != 3:
        raise ValueError(f"the key {key} is not of the form {USAGE}-PERIOD-CUSTOMER")
    return int(levels[1]), int(levels[2]), int(units)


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
    database.execute(CREATE)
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
            counters.ask("auth " + options.password_file.read_text().partition("\n")[0])
        database = sqlite3.connect(options.database, timeout=60, isolation_level=None)
        # A commit must outlive a power cut, since the counters are deleted after it.
        database.execute("PRAGMA synchronous = EXTRA")
        bill(counters, database, options.seal)
    except (OSError, OverflowError, ValueError, sqlite3.Error) as error:
        sys.exit(f"billing: {error}")


if __name__ == "__main__":
    main()
