"""A server process, and the ways in which a client can reach it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness.checks import Failure, expect, wait_until
from harness.settings import Keys, Settings
from servers import process

HOST = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def _copy_to_disk(source: str, target: str) -> None:
    """Syncs the copy, or a server's first sync would pay for it."""
    with open(shutil.copy(source, target), "rb") as copy:
        os.fsync(copy.fileno())


class Server(ABC):
    """Entering starts it empty, on any core; leaving kills it and removes its files."""

    folder: Path  # its working directory, on the disk of the build folder
    socket: Path
    _process: subprocess.Popen[bytes]

    def __init__(self, settings: Settings, name: str) -> None:
        self.settings = settings
        self.name = name
        self.port = free_port()
        self.witnessed: Counter[Keys] = Counter()  # kept by harness.load
        self._cleanup = ExitStack()

    @abstractmethod
    def command(self) -> list[str]:
        """Runs the server in the foreground."""

    @abstractmethod
    def greet(self) -> None:
        """Opens the harness's own connection; raises OSError until the server answers."""

    def prepare(self) -> None:
        """Sets up the empty folder."""

    def version(self) -> str | None:
        """A peer's name and version."""
        return None

    def busy(self) -> bool:
        """Whether it is writing a snapshot."""
        return bool(process.children(self.pid))

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            scratch = tempfile.TemporaryDirectory(prefix="scratch-", dir=self.settings.programs)
            self.folder = Path(stack.enter_context(scratch))
            # A socket's path is short, which that of the build folder need not be.
            self.socket = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "socket"
            self._log = self.socket.with_name("log")
            self.prepare()
            self._launch()
            stack.callback(self.kill)
            self._await_answer()
            if version := self.version():
                self.settings.versions.add(version)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def pid(self) -> int:
        if self._process.poll() is not None:
            raise Failure(f"{self.name} exited with status {self._process.returncode}:\n"
                          + self._log.read_text()[-2000:])
        return self._process.pid

    def _launch(self) -> None:
        with self._log.open("w") as log:
            self._process = subprocess.Popen(self.command(), cwd=self.folder, stdout=log,
                                             stderr=log, stdin=subprocess.DEVNULL)

    def _await_answer(self) -> None:
        def answers() -> bool:
            try:
                self.greet()
            except OSError:
                return False
            return True

        wait_until(f"{self.name} to start", lambda: self.pid and answers(), interval=0.0005)

    def start(self) -> float:
        """Starts it again on its files. Returns the seconds until its first answer."""
        began = time.perf_counter()
        self._launch()
        self._await_answer()
        return time.perf_counter() - began

    def stop(self) -> None:
        self._process.terminate()
        expect(f"exit status of {self.name}", self._process.wait(), 0)

    def kill(self) -> None:
        if self._process.poll() is None:
            for child in process.children(self.pid):
                process.kill(child)
            self._process.kill()
            self._process.wait()

    def restart(self) -> float:
        self.stop()
        return self.start()

    @contextmanager
    def crashed(self) -> Iterator[Callable[[], float]]:
        """Kills it, and gives a call that times a start on the files that it left."""
        def recover() -> float:
            self.kill()
            shutil.rmtree(self.folder)
            shutil.copytree(copy, self.folder, copy_function=_copy_to_disk)
            return self.start()

        self.kill()
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.settings.programs) as copy:
            shutil.copytree(self.folder, copy, dirs_exist_ok=True)
            yield recover

    def cpu_seconds(self) -> float:
        return process.cpu_seconds(self.pid)

    def resident_bytes(self) -> int:
        return process.resident_bytes(self.pid)

    def settle(self) -> None:
        """Waits for the end of the work that it does in the background."""
        def at_rest() -> bool:
            if self.busy():
                return False
            before = self.cpu_seconds()
            time.sleep(0.004)
            return self.cpu_seconds() - before < 0.0002

        wait_until(f"{self.name} to come to rest", at_rest)

    @contextmanager
    def pinned(self) -> Iterator[None]:
        """Keeps its threads, and the children that they start, on one core."""
        process.pin(self.pid, {self.settings.server_core})
        yield
        process.pin(self.pid, os.sched_getaffinity(0))


class Store(Server):
    """A server that keeps counters in memory and saves them to one file."""

    @property
    @abstractmethod
    def endpoint(self) -> "Endpoint":
        """Its usual way in."""

    @property
    @abstractmethod
    def file(self) -> Path:
        """The data file."""

    @abstractmethod
    def counters(self) -> int:
        """How many it holds, expired ones included until it has removed them."""

    def gauge(self) -> Callable[[], int]:
        """Gives a call that tells by how many bytes its memory has grown since now."""
        before = self.resident_bytes()
        return lambda: self.resident_bytes() - before

    @abstractmethod
    def save(self) -> None:
        """Writes the data file by the fastest means, and returns when that is done."""

    @abstractmethod
    def save_in_background(self) -> None:
        """The same, by the means that least disturbs other clients."""


@dataclass(frozen=True)
class Endpoint:
    """A server, an address and a protocol, with its commands as load/options.h spells them."""

    name: str
    server: Server
    address: int | Path  # a port on HOST, or a Unix socket
    protocol: str = "native"
    inc: str = "inc %k"
    add: str = "inc %k %v"
    get: str = "get %k"


def redis_endpoint(server: Server, port: int) -> Endpoint:
    return Endpoint(server.name, server, port, "redis", "INCR %k", "INCRBY %k %v", "GET %k")


class Line:
    """A connection that carries lines."""

    def __init__(self, address: int | Path) -> None:
        """The address is a port on HOST, or a Unix socket."""
        is_port = isinstance(address, int)
        with socket.socket(socket.AF_INET if is_port else socket.AF_UNIX) as connection:
            connection.connect((HOST, address) if is_port else str(address))
            self._stream = connection.makefile("rwb", buffering=1 << 16)

    def send(self, text: str) -> None:
        self._stream.write(text.encode())
        self._stream.flush()

    def read(self, size: int) -> str:
        data: bytes = self._stream.read(size)
        return data.decode()

    def receive(self) -> str:
        line = self._stream.readline()
        if not line.endswith(b"\n"):
            raise ConnectionError("the server closed the connection")
        return line.decode().rstrip("\r\n")

    def call(self, *words: str) -> str:
        """A Redis command that answers a number or a string."""
        self.send(f"*{len(words)}\r\n" + "".join(f"${len(w)}\r\n{w}\r\n" for w in words))
        reply = self.receive()
        if reply.startswith("-"):
            raise Failure(f"the server answered {reply} to {words[0]}")
        if reply.startswith("$") and reply != "$-1":
            return self.read(int(reply[1:]) + 2)[:-2]
        return reply[1:]
