"""The server of floor.c, which does no work."""

import socket

from harness.checks import require
from harness.settings import Settings
from servers.base import HOST, Endpoint, Server


class Floor(Server):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, "floor")

    def command(self) -> list[str]:
        return [require(str(self.settings.programs / "floor"), "run make bench"), str(self.port)]

    def greet(self) -> None:
        socket.create_connection((HOST, self.port)).close()

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.name, self, self.port)
