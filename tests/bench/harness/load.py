"""Runs the load generator, fills servers with it, and checks that its increments landed."""

import itertools
import json
import os
import signal
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness.checks import Failure, expect, require
from harness.settings import Keys, Settings
from servers.base import Endpoint, Store

LONGEST_RUN = 600.0  # seconds
WINDOW = 3600  # seconds, of the shape "limiter"
MODULUS = 1 << 64  # of the generator's sums

_seeds = itertools.count(1)


@dataclass(frozen=True)
class Load:
    """The options of load/options.h. With no command it increments, and `verify` checks that."""

    keys: Keys
    command: str | None = None
    order: str = "random"
    values: tuple[int, int] = (1, 1)
    batch: int = 64
    connections: int = 50
    reconnect: bool = False
    wait: bool = False  # for a replica, at the end of each Redis request
    seconds: float = LONGEST_RUN
    operations: int | None = None
    rate: int = 0
    deadline: int = 0
    first: int = 0
    seed: int | None = None  # by default, a new one for each run


@dataclass(frozen=True)
class Outcome:
    operations: int
    added: int  # the sum of the values sent
    witnessed: int  # the part of it that went to the witnesses
    total: int  # the sum of the numbers answered
    seconds: float
    median: float  # latency, in seconds
    p999: float
    longest: float


def each_key(keys: Keys, command: str | None = None) -> Load:
    """One operation for each key, in random order."""
    return Load(keys, command, order="shuffled", operations=keys.counters)


def _witnesses(keys: Keys) -> int:
    """This many of the first keys are read back."""
    return min(keys.counters, 100_000)


def _command_line(settings: Settings, load: Load, **more: object) -> list[str]:
    options = {
        "shape": load.keys.shape, "counters": load.keys.counters, "order": load.order,
        "low": load.values[0], "high": load.values[1], "batch": load.batch,
        "connections": load.connections, "reconnect": int(load.reconnect),
        "milliseconds": max(1, round(load.seconds * 1000)), "operations": load.operations,
        "wait": int(load.wait),
        "rate": load.rate, "deadline": load.deadline, "witnesses": _witnesses(load.keys),
        "numbered": int(load.keys.numbered),
        "first": load.first, "seed": load.seed or next(_seeds), **more}
    return [require(str(settings.programs / "loadgen"), "run make bench"),
            *(f"{name}={value}" for name, value in options.items() if value is not None)]


class Generator:
    """A generator whose connections are open."""

    def __init__(self, process: subprocess.Popen[bytes], endpoint: Endpoint, load: Load) -> None:
        self._process, self._endpoint, self._load = process, endpoint, load
        self._read()

    def _read(self) -> bytes:
        assert self._process.stdout and self._process.stderr
        line = self._process.stdout.readline()
        if not line:
            raise Failure(f"{self._endpoint.name}: {self._process.stderr.read().decode().strip()}")
        return line

    def pin(self) -> None:
        os.sched_setaffinity(self._process.pid, {self._endpoint.server.settings.client_core})

    def start(self) -> None:
        assert self._process.stdin
        os.write(self._process.stdin.fileno(), b"\n")

    def interrupt(self) -> None:
        self._process.send_signal(signal.SIGINT)

    def finish(self) -> Outcome:
        outcome = Outcome(**json.loads(self._read()))
        if self._load.operations:
            expect("operations done", outcome.operations, self._load.operations)
        if not self._load.command:
            self._endpoint.server.witnessed[self._load.keys] += outcome.witnessed
        return outcome


def _increment(endpoint: Endpoint, load: Load) -> str:
    if load.keys.shape == "fields":
        return "HINCRBY %h %f %v"
    command = endpoint.inc if load.values == (1, 1) else endpoint.add
    return f"{command};EXPIRE %k {WINDOW} NX" if load.keys.shape == "limiter" else command


@contextmanager
def connect(endpoint: Endpoint, load: Load) -> Iterator[Generator]:
    address = "socket" if isinstance(endpoint.address, Path) else "port"
    command = load.command or _increment(endpoint, load)
    arguments = _command_line(endpoint.server.settings, load, protocol=endpoint.protocol,
                              command=command, **{address: endpoint.address})
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        try:
            yield Generator(process, endpoint, load)
        finally:
            process.kill()


def run(endpoint: Endpoint, load: Load) -> Outcome:
    """Runs on any core, and measures nothing of the server."""
    with connect(endpoint, load) as generator:
        generator.start()
        return generator.finish()


def text(settings: Settings, load: Load, command: str) -> bytes:
    """The requests themselves, one operation a line."""
    arguments = _command_line(settings, replace(load, batch=1), protocol="print", command=command)
    return subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout


def fill(store: Store, keys: Keys, values: tuple[int, int] = (1, 1)) -> float:
    """Creates the counters in random order. Returns the growth in resident bytes a counter."""
    counters, grown = store.counters(), store.gauge()
    outcome = run(store.endpoint, replace(each_key(keys), values=values))
    store.settle()
    growth = grown()
    deadlines = keys.counters if keys.shape == "limiter" else 0
    expect(f"sum of {store.name}'s replies to the fill", outcome.total, outcome.added + deadlines)
    if keys.shape != "fields":  # Valkey counts a whole hash as one
        expect(f"counters created in {store.name}", store.counters() - counters, keys.counters)
    return growth / keys.counters


def fill_all(stores: list[Store], keys: Keys, values: tuple[int, int] = (1, 1)) -> list[float]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda store: fill(store, keys, values), stores))


def verify(store: Store, keys: Keys) -> None:
    """Checks that the witnesses hold exactly what all increments so far have sent to them."""
    command = "HGET %h %f" if keys.shape == "fields" else store.endpoint.get
    reading = Load(keys, command, order="sequential", operations=_witnesses(keys))
    expect(f"sum of the counters read back from {store.name}", run(store.endpoint, reading).total,
           store.witnessed[keys] % MODULUS)
