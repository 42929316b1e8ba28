"""Random clients that delete, expire and write at once, while the tidying lags behind.

A twin daemon is given the same commands one by one, in the order in which they ran.
"""

import random
import threading

import pytest

from support import build
from support.clock import START_MS, Clock
from support.wait import in_parallel

VISITORS, BANNERS = 2500, 8
CLIENTS = 4
LIFETIME = 1_000_000  # of the key 0-0, whose ttl tells when a request ran
STAMP = "inc 0-1;ttl 0-0"


class Commands:
    """Keys 5-VISITOR-BANNER, and 6-VISITOR-BANNER in which both are names."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def key(self, top, *levels):
        spelling = '-"n{}"' if top == 6 else "-{}"
        return str(top) + "".join(map(spelling.format, levels))

    def any_key(self):
        rng = self.rng
        visitor = rng.choice([rng.randrange(VISITORS), VISITORS - rng.randrange(4)])
        levels = [visitor, rng.randrange(BANNERS + 1), 1]
        return self.key(rng.choice([5, 6]), *levels[:rng.choice([0, 1, 1, 2, 2, 2, 2, 3])])

    def fill(self):
        rng = self.rng
        first = rng.choice([0, 0, VISITORS])
        for top in (5, 6):
            for visitor in range(VISITORS):
                visitor += first if top == 6 and visitor % 2 else 0
                for banner in range(BANNERS):
                    yield f"inc {self.key(top, visitor, banner)}"
                    yield f"expire {self.key(top, visitor, banner)} {rng.choice([2, 5, 9, 500])}"
                if rng.random() < 0.3:
                    yield f"expire {self.key(top, visitor)} {rng.choice([3, 700])}"

    def removal(self):
        rng = self.rng
        low = rng.randrange(BANNERS)
        high = rng.randrange(low, BANNERS)
        return rng.choice([
            f"del 5-*-{low}..{high}", f"del 5-*-{low}..{high} {rng.randint(1, 6000)}",
            f"del 5-{rng.randrange(VISITORS)}..{VISITORS}-{low}", f'del 6-*-"n{low}"',
            f'del 6-"n{low}"*-"n0".."n{high}"', f'del *-*-"n{low}".."n{high}"'])

    def command(self):
        rng = self.rng
        key = self.any_key()
        if rng.random() < 0.06:
            return self.removal()
        return rng.choice([
            f"inc {key}", f"inc {key}", f"get {key}", f"ttl {key}", f"keep {key}",
            f"expire {key} {rng.choice([1, 3, 600])}", f"count {key}",
            f"del {key}" if "-" in key else f"sum {key}", f"see {key} {rng.randrange(3)}",
            f'inc 7-"new {rng.randrange(10**6)}"'])

    def request(self):
        return [self.command() for _ in range(self.rng.randint(1, 5))]


def state(daemon):
    client = daemon.connect()
    counters = client.counters()
    keys = sorted({"-".join(key.split("-")[:depth]) for key in counters for depth in (1, 2, 3)})
    return counters, dict(zip(keys, client.run_all(f"ttl {key}" for key in keys)))


def run_together(daemon, clock, commands):
    """Returns (order, ms, commands, answers) for each request."""
    scripts = [[commands.request() for _ in range(25)] for _ in range(CLIENTS)]
    if commands.rng.random() < 0.5:
        scripts[0][5] = [commands.removal(), "flush"]
    ticking = threading.Lock()

    def run(number):
        client = daemon.connect()
        for turn, request in enumerate(scripts[number]):
            if turn % 20 == 2 + 4 * number:
                with ticking:
                    clock.advance(1)
            order, ttl, *answers = client.ask(";".join([STAMP, *request])).split(";")
            yield int(order), START_MS + 1000 * (LIFETIME - int(ttl)), request, answers

    return sorted(sum(in_parallel(CLIENTS, lambda number: list(run(number))), []))


@pytest.mark.parametrize("seed", range(3))
def test_replies_and_files_are_as_if_all_had_been_tidied_at_once(
        make_daemon, timed_daemon, clock, tmp_path, seed):
    daemon = timed_daemon
    twin_clock = Clock(tmp_path / "twin clock")
    twin = make_daemon(binary=build.RIGGED, env=twin_clock.env).start().connect()
    commands = Commands(seed)
    for _ in range(3):
        twin_clock.now_ms = clock.now_ms
        filling = [f"set 0-0;expire 0-0 {LIFETIME}", *commands.fill()]
        for client in (daemon.connect(), twin):
            client.run_all(filling, per_request=1000)

        for _, twin_clock.now_ms, request, answers in run_together(daemon, clock, commands):
            twin.ask(STAMP)
            for command, answer in zip(request, answers, strict=True):
                if command != "flush":
                    assert twin.ask(command) == answer, (command, request)

        twin_clock.now_ms = clock.now_ms
        live = state(daemon)
        assert live[0] == twin.counters()
        replayed = state(daemon.kill_and_restart())
        assert replayed == live and list(replayed[0]) == list(live[0])
