"""The method: contestants take turns on a core, and each figure is the median of its rounds."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median

from harness import load
from harness.checks import expect
from harness.load import Load
from servers.base import Endpoint, Server


@dataclass
class Sample:
    operations: int
    seconds: float
    cpu_seconds: float  # the server's


@dataclass(frozen=True)
class Cost:
    nanoseconds: float  # of server CPU an operation
    per_second: float  # operations by the wall clock


@dataclass(frozen=True)
class Entrant:
    server: Server
    play: Callable[[], Sample]  # one round


def sample(server: Server, work: Callable[[], tuple[int, float]]) -> Sample:
    """`work` returns its operations and seconds. What it leaves the server to do counts too."""
    before = server.cpu_seconds()
    operations, seconds = work()
    server.settle()
    return Sample(operations, seconds, server.cpu_seconds() - before)


def loaded(endpoint: Endpoint, work: Load, total: int | None = None) -> Entrant:
    """An entrant under the load generator. `total` is what a round's replies must add up to."""
    def play() -> Sample:
        with load.connect(endpoint, work) as generator:
            def drive() -> tuple[int, float]:
                generator.start()
                outcome = generator.finish()
                if total is not None:
                    expect(f"sum of {endpoint.name}'s replies to {work.command}",
                           outcome.total, total)
                return outcome.operations, outcome.seconds

            generator.pin()
            endpoint.server.settle()
            return sample(endpoint.server, drive)

    return Entrant(endpoint.server, play)


def repeated(server: Server, action: Callable[[], object], seconds: float) -> Entrant:
    """An entrant whose operation is a call, made over and over for at least this long."""
    def work() -> tuple[int, float]:
        began, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < seconds or not calls:
            action()
            calls += 1
        return calls, elapsed

    def play() -> Sample:
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {server.settings.client_core})  # this thread is the client
        try:
            return sample(server, work)
        finally:
            os.sched_setaffinity(0, cores)

    return Entrant(server, play)


def rounds_of(entrants: Sequence[Entrant]) -> list[list[Sample]]:
    """Each entrant's samples. What a server does between its turns, such as a sync, is charged
    to its last one."""
    samples: list[list[Sample]] = [[] for _ in entrants]
    last: dict[Server, tuple[Sample, float]] = {}
    with ExitStack() as stack:
        for server in {entrant.server for entrant in entrants}:
            stack.enter_context(server.pinned())
        for _ in range(entrants[0].server.settings.rounds):
            for entrant, own in zip(entrants, samples):
                server = entrant.server
                if server in last:
                    server.settle()
                    previous, cpu_then = last[server]
                    previous.cpu_seconds += server.cpu_seconds() - cpu_then
                own.append(entrant.play())
                server.settle()
                last[server] = own[-1], server.cpu_seconds()
    return samples


def race(entrants: Sequence[Entrant],
         average: Callable[[Iterable[float]], float] = median) -> list[Cost]:
    return [Cost(average(s.cpu_seconds * 1e9 / s.operations for s in own),
                 average(s.operations / s.seconds for s in own)) for own in rounds_of(entrants)]


def race_load(endpoints: Iterable[Endpoint], work: Load) -> list[Cost]:
    return race([loaded(endpoint, work) for endpoint in endpoints])


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def medians(rounds: int, *trials: Callable[[], float]) -> list[float]:
    """The median result of each trial; they take turns."""
    results = [[trial() for trial in trials] for _ in range(rounds)]
    return [median(own) for own in zip(*results)]
