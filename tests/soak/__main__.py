"""Runs a daemon under mixed load, with flushes, expiry and a crowd of connections.

In the first half of the time the daemon is killed again and again, and must recover every
answered request. In the second it is left running, and its memory must not grow.
Then a primary with two replicas, three Sentinels and HAProxy goes through failovers.
"""

import argparse
import random
import resource
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import actors
import memory
from replication.network import isolated
from support.client import pairs
from support.daemon import Daemon
from support.wait import wait_until

WRITERS = 4
LIFE_MAX = 15  # seconds between kills


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("seconds", type=float, help="time under load")
    parser.add_argument("--connections", type=int, default=10_000, help="size of the crowd")
    parser.add_argument("--rate", type=float, default=400,
                        help=f"most requests a second, of {actors.COMMANDS} commands each")
    parser.add_argument("--failovers", type=float, metavar="SECONDS",
                        help="time for failovers; 0 for none (default: half the time under load)")
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def act(actor: actors.Actor, ending: Event) -> None:
    try:
        while True:
            actor.step()
            time.sleep(actor.pause)
    except ConnectionError:
        if not ending.is_set():
            raise
    finally:
        actor.leave()


def stats(daemon: Daemon) -> dict[str, int]:
    return pairs(daemon.ask("stats"))


def live(daemon: Daemon, cast: list[actors.Actor], seconds: float,
         killed: bool) -> list[memory.Sample]:
    """One life of the daemon, which ends while every actor is still at work."""
    daemon.start()
    for actor in cast:
        actor.join(daemon.address)
    ending = Event()
    samples: list[memory.Sample] = []
    with ThreadPoolExecutor(len(cast)) as pool:
        work = [pool.submit(act, actor, ending) for actor in cast]
        try:
            while len(samples) < 20 and not any(job.done() for job in work):
                time.sleep(seconds / 20)
                last = stats(daemon)
                samples.append(memory.Sample.of(daemon, last))
        finally:
            ending.set()
            if killed:
                daemon.kill()
            else:
                daemon.stop()
        for job in work:
            job.result()
    for name in ("connections_refused", "request_errors", "internal_errors", "flush_failures"):
        assert last[f"{name}_total"] == 0, last
    return samples


def check_the_end(daemon: Daemon, cast: list[actors.Actor], empty_bytes: int) -> int:
    """Checks the totals once more, and that all memory comes back. Returns how many counters."""
    daemon.start()
    for actor in cast:
        actor.join(daemon.address)
        actor.leave()
    wait_until(lambda: stats(daemon)["deadlines"] == 0, "the last deadline")
    assert daemon.ask(f"count {actors.EXPIRING}") == "0"
    counters = int(daemon.ask("del *"))
    wait_until(lambda: stats(daemon)["memory_bytes"] == empty_bytes, "the store to be empty")
    return counters


def soak(daemon: Daemon, arguments: argparse.Namespace) -> None:
    writers = [actors.Writer(number, arguments.seed, WRITERS / arguments.rate)
               for number in range(WRITERS)]
    expirer = actors.Expirer()
    flusher = actors.Flusher(min(0.5, arguments.seconds / 20))
    cast: list[actors.Actor] = [*writers, expirer, flusher, actors.Crowd(arguments.connections)]
    empty_bytes = stats(daemon.start())["memory_bytes"]
    daemon.stop()
    draw = random.Random(arguments.seed)
    left = arguments.seconds / 2
    kills = 0
    while left > 0:
        seconds = min(left, draw.uniform(0.5, 1) * min(LIFE_MAX, arguments.seconds / 2))
        live(daemon, cast, seconds, killed=True)
        left -= seconds
        kills += 1
    samples = live(daemon, cast, arguments.seconds / 2, killed=False)
    counters = check_the_end(daemon, cast, empty_bytes)
    requests = sum(writer.requests for writer in writers)
    print(f"{requests * actors.COMMANDS} commands checked, {expirer.steps * 20} counters expired, "
          f"{flusher.flushes} flushes, {kills} kills, {arguments.connections} connections")
    print(f"all {counters} counters are right")
    print(memory.check(samples, arguments.connections))


def main() -> None:
    arguments = parse_arguments()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with tempfile.TemporaryDirectory(prefix="memcounter-soak-") as folder:
        daemon = Daemon(Path(folder), "-c", arguments.connections + 100)
        try:
            soak(daemon, arguments)
        finally:
            daemon.finish()
    seconds = arguments.seconds / 2 if arguments.failovers is None else arguments.failovers
    if seconds > 0:
        script = Path(__file__).with_name("failovers.py")
        subprocess.run(isolated(str(script), str(seconds), str(arguments.seed)), check=True)


main()
