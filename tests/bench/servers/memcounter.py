"""The daemon of the build folder, with its default settings unless told otherwise."""

import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from harness.checks import Failure, require
from harness.settings import Settings
from servers.base import HOST, Endpoint, Line, Store, free_port, redis_endpoint


class Memcounter(Store):
    def __init__(self, settings: Settings, *options: str, redis: bool = False) -> None:
        super().__init__(settings, "memcounter")
        self._redis_port = free_port()
        self._options = [*options, *(["--redis", f"{HOST}:{self._redis_port}"] if redis else [])]

    def _program(self, name: str) -> str:
        return require(str(self.settings.build / name), "run make")

    def command(self) -> list[str]:
        return [self._program("memcounter"), "-p", str(self.port), "--socket", str(self.socket),
                *self._options]

    def greet(self) -> None:
        self._line = Line(self.socket)
        self.ask("get 0")

    def ask(self, request: str) -> str:
        self._line.send(request + "\n")
        reply = self._line.receive()
        if reply.startswith("E"):
            raise Failure(f"memcounter answered {reply} to {request[:80]}")
        return reply

    def stat(self, name: str) -> int:
        return int(dict(pair.split("=") for pair in self.ask("stats").split(","))[name])

    def tool(self, *arguments: str | Path, output: Path = Path("/dev/null")) -> None:
        with output.open("wb") as stream:
            subprocess.run([self._program("memcounter-tool"), *arguments], stdout=stream,
                           stderr=subprocess.PIPE, check=True)

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.name, self, self.port)

    @property
    def redis(self) -> Endpoint:
        """Needs redis=True."""
        return replace(redis_endpoint(self, self._redis_port), name="memcounter, Redis port")

    @property
    def file(self) -> Path:
        return self.folder / "memcounter.dat"

    def busy(self) -> bool:
        return bool(self.stat("flush_running"))

    def counters(self) -> int:
        return self.stat("counters")

    def gauge(self) -> Callable[[], int]:
        """The initial pool is resident from the start, and would hide a small store's counters."""
        resident, before = super().gauge(), self.stat("memory_bytes")
        return lambda: max(resident(), self.stat("memory_bytes") - before)

    def save(self) -> None:
        self.ask("flush")

    def save_in_background(self) -> None:
        self.save()
