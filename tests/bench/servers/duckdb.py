"""The shell of DuckDB on one thread, with a database file that fits its memory."""

import subprocess

from harness.checks import Failure, require
from harness.settings import Settings
from servers.base import Server

END = "-- end --"


class DuckDB(Server):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, "DuckDB")

    def command(self) -> list[str]:
        program = require(self.settings.duckdb, "install conda-forge's duckdb-cli; see --duckdb")
        return [program, "-batch", "-bail", "-list", "-noheader", "-separator", "=", "views.duckdb"]

    def _launch(self) -> None:
        with self._log.open("w") as log:
            self._process = subprocess.Popen(self.command(), cwd=self.folder, stderr=log,
                                             stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def greet(self) -> None:
        self.ask("SET threads = 1")

    def version(self) -> str:
        return f"DuckDB {self.ask('SELECT version()').lstrip('v')}"

    def ask(self, sql: str) -> str:
        """The rows as memcounter spells pairs."""
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(f"{sql};\n.print {END}\n".encode())
        self._process.stdin.flush()
        rows: list[str] = []
        while (line := self._process.stdout.readline().decode()) != END + "\n":
            if not line:
                raise Failure(f"DuckDB failed on {sql[:80]}: {self._log.read_text()[-500:]}")
            rows.append(line.rstrip("\n"))
        return ",".join(rows)
