"""A primary with a replica beside Valkey's, a new replica's start, and the pause of a failover."""

import os
import re
import select
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from harness import load
from harness.checks import Failure, expect, require, wait_until
from harness.load import Load
from harness.measure import loaded, medians, race, timed
from harness.settings import SMALL_VALUES, Settings
from harness.table import Table, at_least, at_most, times
from servers.base import HOST, Line
from servers.memcounter import Memcounter
from servers.valkey import Valkey, ValkeyHashes

EXAMPLE = Path(__file__).resolve().parents[3] / "doc/examples/replicas/run"
EXAMPLE_PORT = 21900  # below those that the kernel hands out
PROXY_PORT, SENTINEL_PORT = EXAMPLE_PORT + 10, EXAMPLE_PORT + 21


def follow_ours(replica: Memcounter, primary: Memcounter) -> None:
    replica.call("REPLICAOF", HOST, str(primary.redis.address))
    wait_until("the replica", lambda: replica.stat("primary_link_up") and primary.stat("replicas"))


def follow_valkey(replica: Valkey, primary: Valkey) -> None:
    primary.ask("CONFIG", "SET", "repl-diskless-sync-delay", "0",
                "client-output-buffer-limit", "replica 0 0 0")
    replica.ask("CONFIG", "SET", "repl-diskless-load", "swapdb")
    replica.ask("REPLICAOF", HOST, str(primary.port))
    wait_until("the replica", lambda: "master_link_status:up" in replica.ask("INFO", "replication"))


def increments(settings: Settings) -> Iterator[Table]:
    keys = settings.keys("dense", 500_000)
    cpu = Table(f"The primary's CPU ns an increment, with one replica ({keys})",
                ["Connections x increments", "memcounter, waiting", "Valkey with WAIT 1",
                 "Valkey, not waiting", "Times Valkey, not waiting", "Target"])
    rate = Table("Increments a second, each acknowledged by the replica",
                 ["Connections x increments", "memcounter", "Valkey with WAIT 1", "Times Valkey",
                  "Target"])
    with (Memcounter(settings, "--replica-acks", "1", redis=True) as ours,
          Memcounter(settings, redis=True) as our_replica,
          Valkey(settings) as valkey, Valkey(settings) as valkey_replica):
        follow_ours(our_replica, ours)
        follow_valkey(valkey_replica, valkey)
        load.fill_all([ours, valkey], keys)
        for connections, batch in ((50, 64), (50, 1), (1, 1)):
            work = Load(keys, connections=connections, batch=batch, seconds=settings.seconds)
            own, hasty, waiting = race([loaded(ours.endpoint, work), loaded(valkey.endpoint, work),
                                        loaded(valkey.endpoint, replace(work, wait=True))])
            name, is_headline = f"{connections} x {batch}", batch > 1
            cpu.add(name, own.nanoseconds, waiting.nanoseconds, hasty.nanoseconds,
                    times(own.nanoseconds, hasty.nanoseconds),
                    at_least(hasty.nanoseconds / own.nanoseconds, 3 if is_headline else None))
            rate.add(name, own.per_second, waiting.per_second,
                     times(1 / own.per_second, 1 / waiting.per_second),
                     at_least(own.per_second / waiting.per_second, 2 if is_headline else None))
        our_replica.witnessed = ours.witnessed
        for store in (ours, our_replica, valkey):
            load.verify(store, keys)
    yield from (cpu, rate)


def new_replica(settings: Settings) -> Table:
    table = Table("Milliseconds until a new replica is ready",
                  ["Keys", "memcounter", "Valkey, hashes", "Times Valkey", "Target"])
    keys = settings.keys("dense", 10_000_000)
    with Memcounter(settings, "--replica-acks", "0", redis=True) as ours, \
            ValkeyHashes(settings) as valkey:
        load.fill_all([ours, valkey], keys, SMALL_VALUES)

        def copy_ours() -> float:
            wait_until("the last replica to be missed", lambda: not ours.stat("replicas"))
            ours.call("REPLICAOF", "NO", "ONE")  # forgets it
            with Memcounter(settings, redis=True) as replica:
                seconds = timed(lambda: follow_ours(replica, ours))
                expect("counters on the replica", replica.counters(), keys.counters)
            return seconds

        def copy_valkey() -> float:
            with ValkeyHashes(settings) as replica:
                seconds = timed(lambda: follow_valkey(replica, valkey))
                expect("counters on Valkey's replica", replica.counters(), keys.counters)
            return seconds

        own, peer = medians(settings.rounds, copy_ours, copy_valkey)
    table.add(keys, own * 1000, peer * 1000, times(own, peer), at_least(peer / own, 2))
    return table


@contextmanager
def example(settings: Settings) -> Iterator[int]:
    """Runs the example's cluster, and gives the process id of its primary."""
    for program in ("haproxy", "redis-server", "redis-cli"):
        require(program)
    with subprocess.Popen([EXAMPLE, str(EXAMPLE_PORT)], stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.DEVNULL,
                          env={**os.environ, "MEMCOUNTER_BUILD": str(settings.build)}) as script:
        try:
            assert script.stdout
            found = next(filter(None, (re.search(r"kill -9 (\d+)", line)
                                       for line in script.stdout)), None)
            if not found:
                raise Failure(f"{EXAMPLE} did not start")
            yield int(found[1])
        finally:
            script.terminate()


def write_through_proxy() -> int:
    """The term in which an increment was acknowledged, or 0 if none was."""
    with suppress(OSError, Failure):
        line = Line(PROXY_PORT)
        line.call("AUTH", "example")
        line.call("INCR", "hits")
        return int(re.findall(r"term:(\d+)", line.call("INFO", "replication"))[0])
    return 0


def pause(settings: Settings, kills: bool) -> float:
    """Seconds from Sentinel's choice of a replica to the first write on that replica."""
    with example(settings) as primary, ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_connection((HOST, SENTINEL_PORT + index)))
                     for index in range(3)]
        for listener in listeners:
            listener.sendall(b"SUBSCRIBE +selected-slave\r\n")
            listener.recv(4096)
        if kills:
            os.kill(primary, signal.SIGKILL)
        else:
            Line(SENTINEL_PORT).call("SENTINEL", "failover", "counters")
        if not select.select(listeners, [], [], 60)[0]:
            raise Failure("Sentinel chose no replica")
        seconds = timed(lambda: wait_until("a write on the new primary",
                                           lambda: write_through_proxy() > 1, interval=0.002))
    return seconds


def failovers(settings: Settings) -> Table:
    table = Table("Milliseconds until writes reach the new primary", ["Cause", "Time", "Target"])
    for cause, kills in (("SENTINEL failover", False), ("kill -9 of the primary", True)):
        milliseconds = pause(settings, kills) * 1000
        table.add(cause, milliseconds, at_most(milliseconds, 1000, " ms"))
    return table


def run(settings: Settings) -> Iterator[Table]:
    yield from increments(settings)
    yield new_replica(settings)
    yield failovers(settings)
