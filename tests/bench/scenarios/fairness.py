"""How long increments wait while other clients ask for the most expensive things."""

import math
import os
import selectors
import signal
import socket
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from harness import load, probe
from harness.checks import Failure, expect
from harness.load import Load, Outcome
from harness.settings import SMALL_VALUES, Keys, Settings
from harness.table import Table, at_most
from servers.base import HOST
from servers.floor import Floor
from servers.memcounter import Memcounter

PROBED = Keys("grid", 1200)
BANNERS = 20
DAY = 86400
REMOVAL_TARGET = 100  # milliseconds


def crowd(ours: Memcounter, clients: int, requests: list[str]) -> None:
    """Each client sends all the requests at once, and must get a real answer to each."""
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        for _ in range(clients):
            client = stack.enter_context(socket.create_connection((HOST, ours.port)))
            client.sendall("".join(f"{request}\n" for request in requests).encode())
            selector.register(client, selectors.EVENT_READ, client)
        owed = clients * len(requests)
        while owed:
            ready = selector.select(timeout=120)
            if not ready:
                raise Failure(f"no reply to {requests[0][:40]}")
            for key, _ in ready:
                text = key.data.recv(1 << 16)
                if not text or any(letter in text for letter in (b"B", b"E", b"N")):
                    raise Failure(f"memcounter answered {text[:40]!r} to {requests[0][:40]}")
                owed -= text.count(b"\n")


def in_order(keys: Keys, command: str) -> Load:
    return replace(load.each_key(keys, command), order="sequential")


def stand_aside() -> None:
    """The other clients stand for other machines, so their thread takes only spare CPU time."""
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


@dataclass(frozen=True)
class Trial:
    own: Outcome
    floor: Outcome
    sync_lag: int  # the longest, in milliseconds


class Trials:
    """Probes the daemon during an event, and then the floor server for as long."""

    def __init__(self, floor: Floor) -> None:
        self._floor = floor
        self._rounds: dict[str, list[Trial]] = defaultdict(list)
        self._targets: dict[str, float | None] = {}

    def add(self, name: str, ours: Memcounter, event: Callable[[], object], at: float = 0,
            command: str | None = None, target: float | None = probe.STALL_TARGET) -> None:
        self._targets[name] = target
        lags = [0]
        seconds = 0.0

        def watched_event() -> None:
            nonlocal seconds
            began = time.time()
            with ThreadPoolExecutor(1, initializer=stand_aside) as pool:
                running = pool.submit(event)
                while not running.done():
                    lags.append(ours.stat("journal_sync_lag_milliseconds"))
                    time.sleep(0.02)
                seconds = time.time() - max(began, at)
                running.result()

        own = probe.during(ours.endpoint, PROBED, watched_event, at, command)
        floor = probe.during(self._floor.endpoint, PROBED, partial(time.sleep, seconds))
        self._rounds[name].append(Trial(own, floor, max(lags)))

    def table(self) -> Table:
        table = Table(
            f"Milliseconds an unrelated increment waits, at {probe.RATE:,} a second",
            ["Meanwhile", "Median", "Longest", "The floor's", "Target beyond the floor",
             "Oldest unsynced write"])
        for name, rounds in self._rounds.items():
            own = probe.summary([trial.own for trial in rounds])
            floor = probe.summary([trial.floor for trial in rounds])
            table.add(name, own.median, own.longest, floor.longest,
                      at_most(own.longest - floor.longest, self._targets[name], " ms"),
                      max(trial.sync_lag for trial in rounds))
        return table


def queries(settings: Settings, trials: Trials) -> None:
    keys = Keys("analytics", settings.size(6_000_000))
    pairs = Keys("dense", settings.size(100_000))
    top = "top 7 4"
    with Memcounter(settings) as ours:
        for filled in (PROBED, keys, pairs):
            load.fill(ours, filled)
        for name, clients, requests in (
                (f"8 clients each ask for 10 x `{top}` ({keys})", 8, [top] * 10),
                (f"400 clients each ask for {pairs.counters:,} pairs", 400, ["list 33"]),
                ("400 clients each send 9,000 increments at once", 400,
                 [";".join(["inc 8"] * 9000)])):
            trials.add(name, ours, partial(crowd, ours, clients, requests))
        trials.add(f"`{top};inc 8`, a query in a request that writes", ours,
                   partial(crowd, ours, 1, [f"{top};inc 8"]), target=None)
        load.verify(ours, PROBED)


def removal(settings: Settings, trials: Trials) -> None:
    visitors = Keys("dense", settings.size(3_000_000) // BANNERS)
    gone = visitors.counters * BANNERS // 2
    with Memcounter(settings) as ours:
        load.fill(ours, PROBED)
        for first in range(0, BANNERS, BANNERS // 4):
            markers = ";".join(f"once 5-%k-{first + banner} {DAY}"
                               for banner in range(BANNERS // 4))
            load.run(ours.endpoint, in_order(visitors, markers))
        trials.add(f"`del` by wildcard of {gone:,} counters with deadlines", ours,
                   partial(crowd, ours, 1, ["del 5-33-*-8..17"]), target=REMOVAL_TARGET)
        expect("counters left", int(ours.ask("count 5")), gone)


def build_index(ours: Memcounter) -> None:
    """Returns when the index has stopped growing."""
    sizes = [ours.stat("memory_bytes")]
    expect("index", ours.ask("index 33"), "1")
    while len(sizes) < 3 or sizes[-1] != sizes[-2]:
        time.sleep(0.1)
        sizes.append(ours.stat("memory_bytes"))
    expect("the index has taken memory", sizes[-1] > sizes[0], True)


def indexing(settings: Settings, trials: Trials) -> None:
    keys = Keys("dense", settings.size(10_000_000))
    with Memcounter(settings) as ours:
        load.fill(ours, PROBED)
        load.fill(ours, keys, SMALL_VALUES)
        trials.add(f"`index` of {keys.counters:,} counters", ours, partial(build_index, ours))


def doom(ours: Memcounter, keys: Keys) -> int:
    """Makes counters under 10 that all lapse in the second after the time that is returned."""
    deadline = math.ceil(time.time() + 1.5 + keys.counters * 1.2e-6)
    load.run(ours.endpoint, replace(in_order(keys, "once 10-%k %t"), deadline=deadline))
    return deadline


def await_expiry(ours: Memcounter, deadline: int) -> None:
    time.sleep(max(0, deadline + 1 - time.time()))
    crowd(ours, 1, ["count 10"])


def expiry(settings: Settings, trials: Trials) -> None:
    keys = Keys("dense", settings.size(3_000_000))
    with Memcounter(settings) as ours:
        deadline = doom(ours, keys)
        ours.ask(f"inc 10-99-0;expire 10 {DAY}")
        trials.add(f"{keys.counters:,} keys beside it expire at once",
                   ours, partial(await_expiry, ours, deadline), deadline, "inc 10-99-%k")


def over_the_limit(settings: Settings) -> float:
    """The seconds that a new counter waits, just over --max-memory while most keys are due."""
    keys = Keys("dense", settings.size(2_700_000))
    with Memcounter(settings) as ours:
        deadline = doom(ours, keys)
        ours.add_options("--max-memory", str(max(1, ours.stat("memory_bytes") * 9 // 10 >> 20)))
        ours.restart()
        limit, size = ours.stat("max_memory_bytes"), ours.stat("memory_bytes")
        if time.time() > deadline or (size <= limit and not settings.quick):
            raise Failure("the store was not over its limit before the keys lapsed")
        os.kill(ours.pid, signal.SIGSTOP)  # so that it meets all of them at once
        time.sleep(deadline + 1 - time.time())
        os.kill(ours.pid, signal.SIGCONT)
        began = time.perf_counter()
        expect("the new counter", ours.ask("inc 1"), "1")
        return time.perf_counter() - began


def run(settings: Settings) -> Iterator[Table]:
    with Floor(settings) as floor:
        trials = Trials(floor)
        for _ in range(settings.rounds):
            queries(settings, trials)
            removal(settings, trials)
            indexing(settings, trials)
            expiry(settings, trials)
    yield trials.table()
    table = Table("Seconds until the answer", ["Request", "Seconds"])
    table.add("a new counter, a tenth over `--max-memory` while all keys are due",
              over_the_limit(settings))
    yield table
