"""MariaDB on a private Unix socket, with room to keep its tables and its groups in memory."""

import getpass
import subprocess
from typing import Any

import pymysql

from harness.checks import require
from harness.settings import Settings
from servers.base import Server

DATABASE = "bench"


class MariaDB(Server):
    """Anyone who can reach the socket is let in; its folder is private."""

    def __init__(self, settings: Settings, *options: str) -> None:
        super().__init__(settings, "MariaDB")
        self._options = options

    def _basics(self) -> list[str]:
        return ["--no-defaults", f"--datadir={self.folder}", f"--user={getpass.getuser()}"]

    def prepare(self) -> None:
        subprocess.run([require("mariadb-install-db"), *self._basics(), "--skip-test-db"],
                       stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
        (self.folder / DATABASE).mkdir()

    def command(self) -> list[str]:
        return [require("mariadbd"), *self._basics(), f"--socket={self.socket}",
                "--skip-networking", "--skip-grant-tables", "--innodb-buffer-pool-size=2G",
                "--innodb-log-file-size=1G", "--tmp-table-size=1G", "--max-heap-table-size=1G",
                "--sort-buffer-size=64M", *self._options]

    def greet(self) -> None:
        try:
            self._connection = pymysql.connect(unix_socket=str(self.socket), user="root",
                                               database=DATABASE, autocommit=True)
        except pymysql.OperationalError as error:
            raise ConnectionError(error) from error

    def version(self) -> str:
        return f"MariaDB {self.ask('SELECT VERSION()')[0][0].split('-')[0]}"

    def ask(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        """Runs a statement, with a value for each %s in it, and returns its rows."""
        with self._connection.cursor() as cursor:
            cursor.execute(sql, values or None)
            return list(cursor.fetchall())
