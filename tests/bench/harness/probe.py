"""Latency: single increments at a fixed rate, on any core, while something else happens."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from harness import load
from harness.checks import Failure
from harness.load import Load, Outcome
from harness.settings import Keys
from servers.base import Endpoint

RATE = 20_000  # requests a second
CONNECTIONS = 500  # so that a server with long loop passes is not short of requests to batch
HEAD_START = 0.03  # seconds
STALL_TARGET = 5  # milliseconds


@dataclass(frozen=True)
class Latency:
    """In milliseconds, and but for `worst` the median of the rounds."""

    median: float
    p999: float
    longest: float
    worst: float


def during(endpoint: Endpoint, keys: Keys, event: Callable[[], object], at: float = 0,
           command: str | None = None) -> Outcome:
    """Probes until `event` returns. `at` is the Unix time of an event that starts by itself."""
    work = Load(keys, command, batch=1, rate=RATE, connections=CONNECTIONS)
    with load.connect(endpoint, work) as generator:
        endpoint.server.settle()
        if at and time.time() > at:
            raise Failure(f"{endpoint.name} was not at rest by the deadline; is the machine busy?")
        time.sleep(max(0, at - HEAD_START - time.time()))
        generator.start()
        time.sleep(0.002)  # requests must be flowing when the event begins
        event()
        generator.interrupt()
        return generator.finish()


def summary(outcomes: Sequence[Outcome]) -> Latency:
    return Latency(median(outcome.median for outcome in outcomes) * 1000,
                   median(outcome.p999 for outcome in outcomes) * 1000,
                   median(outcome.longest for outcome in outcomes) * 1000,
                   max(outcome.longest for outcome in outcomes) * 1000)


def latencies(rounds: int, *trials: Callable[[], Outcome]) -> list[Latency]:
    """The summary of each trial; they take turns."""
    results = [[trial() for trial in trials] for _ in range(rounds)]
    return [summary(own) for own in zip(*results)]
