"""The daemon of the build folder, with its default settings unless told otherwise."""

import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from harness.checks import Failure, require
from harness.settings import REDIS_SHAPES, Keys, Settings
from servers.base import HOST, Endpoint, Line, Store, free_port, redis_endpoint


class Memcounter(Store):
    def __init__(self, settings: Settings, *options: str, redis: bool = False,
                 program: Path | None = None) -> None:
        super().__init__(settings, "memcounter")
        self._daemon = program or settings.build / "memcounter"
        self._redis_port = free_port()
        self._options = [*options, *(["--redis", f"{HOST}:{self._redis_port}"] if redis else [])]
        if redis and not program:  # the two ports share the keys of numeric shapes
            self._options += ["--redis-numeric-keys", "on"]

    def command(self) -> list[str]:
        return [require(str(self._daemon), "run make"), "-p", str(self.port),
                "--socket", str(self.socket), *self._options]

    def add_options(self, *options: str) -> None:
        """They hold from the next start on."""
        self._options += options

    def greet(self) -> None:
        self._line = Line(self.socket)
        self.ask("get 0")

    def ask(self, request: str) -> str:
        self._line.send(request + "\n")
        reply = self._line.receive()
        if reply.startswith("E"):
            raise Failure(f"memcounter answered {reply} to {request[:80]}")
        return reply

    def call(self, *words: str) -> str:
        """One command on the Redis port. Needs redis=True."""
        return Line(self._redis_port).call(*words)

    def stat(self, name: str) -> int:
        return int(dict(pair.split("=") for pair in self.ask("stats").split(","))[name])

    def tool(self, *arguments: str | Path, output: Path = Path("/dev/null")) -> None:
        tool = require(str(self.settings.build / "memcounter-tool"), "run make")
        with output.open("wb") as stream:
            subprocess.run([tool, *arguments], stdout=stream, stderr=subprocess.PIPE, check=True)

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


class MemcounterAsRedis(Memcounter):
    """Its usual way in is the Redis port."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, redis=True)

    @property
    def endpoint(self) -> Endpoint:
        return self.redis


def memcounter_for(settings: Settings, keys: Keys) -> Memcounter:
    """On the native port, unless the shape needs Redis commands."""
    return MemcounterAsRedis(settings) if keys.shape in REDIS_SHAPES else Memcounter(settings)
