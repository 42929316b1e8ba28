"""PHP-FPM with one worker on a private Unix socket, and as much of FastCGI as a page needs."""

import os
import socket
import struct
from pathlib import Path

from harness.checks import Failure
from harness.settings import Settings
from servers.base import Server

HEADER = struct.Struct("!BBHHBx")  # version, type, request, length, padding
BEGIN, END, PARAMETERS, INPUT, OUTPUT = 1, 3, 4, 5, 6
RESPONDER_THAT_STAYS = struct.pack("!HB5x", 1, 1)


def _record(kind: int, content: bytes = b"") -> bytes:
    return HEADER.pack(1, kind, 1, len(content), 0) + content


def encode(parameters: dict[str, str]) -> bytes:
    """A whole request. A length with its top bit set takes four bytes."""
    pairs = b"".join(struct.pack("!II", 1 << 31 | len(name), 1 << 31 | len(value))
                     + (name + value).encode("ascii") for name, value in parameters.items())
    return (_record(BEGIN, RESPONDER_THAT_STAYS) + _record(PARAMETERS, pairs)
            + _record(PARAMETERS) + _record(INPUT))


class Fpm(Server):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, "PHP-FPM")

    def prepare(self) -> None:
        (self.folder / "fpm.conf").write_text(
            f"[global]\nerror_log = {self.folder}/errors\n"
            f"[page]\nlisten = {self.socket}\npm = static\npm.max_children = 1\n")

    def command(self) -> list[str]:
        programs = sorted(Path("/usr/sbin").glob("php-fpm*"))
        if not programs:
            raise Failure("php-fpm is not installed")
        as_root = ["--allow-to-run-as-root"] if os.geteuid() == 0 else []
        return [str(programs[-1]), "--nodaemonize", "-y", str(self.folder / "fpm.conf"), *as_root]

    def greet(self) -> None:
        connection = self._cleanup.enter_context(socket.socket(socket.AF_UNIX))
        connection.connect(str(self.socket))
        self._connection = connection
        self._replies = self._cleanup.enter_context(connection.makefile("rb"))

    def kill(self) -> None:
        """It ends its worker itself. If that were killed first, it would start another."""
        self._process.terminate()
        self._process.wait()

    def busy(self) -> bool:
        return False

    def fetch(self, request: bytes) -> str:
        """The body of the page."""
        self._connection.sendall(request)
        output = b""
        while True:
            _, kind, _, length, padding = HEADER.unpack(self._replies.read(HEADER.size))
            content = self._replies.read(length + padding)[:length]
            if kind == END:
                return output.partition(b"\r\n\r\n")[2].decode()
            if kind == OUTPUT:
                output += content
