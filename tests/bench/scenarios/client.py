"""The PHP client with names and sketches, and resharding."""

import re
import socket
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from harness.checks import expect, require
from harness.measure import race, timed
from harness.settings import Settings
from harness.table import Table, at_least, times
from scenarios.php import caller
from servers.base import HOST, Server, free_port
from servers.memcounter import Memcounter
from servers.valkey import Valkey

SOURCE = Path(__file__).resolve().parents[3]
RESHARDING_TARGET = 200_000  # counters a second

CALLS = {
    "inc": "`inc` by date and path, against `INCR`",
    "see": "`see`, against `PFADD`",
    "max": "`max` of a player, against `ZADD GT`",
    "top": "`top` 1,000 of those players, against `ZREVRANGE`",
    "rank": "`rank` of one of them, against `ZREVRANK`",
    "group": "`group` of them all, against `ZRANGE`",
    "uniques": "`uniques` of the visitors that `see` added, against `PFCOUNT`",
    "once": "`once` with a lifetime, against `SET NX EX`",
    "batch": "a `batch` of 100 `inc`, against a pipeline",
}

# name: (the levels that route a key, the commands that make the Nth counter)
COUNTERS: dict[str, tuple[str, Callable[[int], str]]] = {
    "numbers, each its own route": ("2", lambda n: f"inc 1-{n}"),
    "names, each its own route": ("2", lambda n: f'inc 1-"key-{n:032x}"'),
    "the same, each with a deadline": ("2", lambda n: f'once 1-"key-{n:032x}" 86400'),
    "100 counters to a route": ("2", lambda n: f'inc 1-"/blog/{n // 100}"-{n % 100}'),
}


class Twemproxy(Server):
    """With the settings of the example."""

    def __init__(self, settings: Settings, shards: list[Memcounter]) -> None:
        super().__init__(settings, "twemproxy")
        self._ports = [self.port, *(shard.redis.address for shard in shards)]

    def prepare(self) -> None:
        ports = iter(self._ports)
        example = (SOURCE / "doc/examples/shards/nutcracker.yml").read_text()
        settings = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda _: str(next(ports)), example)
        (self.folder / "proxy.yml").write_text(settings)

    def command(self) -> list[str]:
        return [require("/usr/sbin/nutcracker"), "--conf-file=proxy.yml", "--output=proxy.log",
                "--pid-file=proxy.pid", f"--stats-addr={HOST}", f"--stats-port={free_port()}"]

    def greet(self) -> None:
        socket.create_connection((HOST, self.port)).close()


def calls(settings: Settings) -> Table:
    table = Table("Calls a second from one PHP process, over a Unix socket",
                  ["Call", "memcounter", "phpredis on Valkey", "Times Valkey"])
    with Memcounter(settings) as ours, Valkey(settings) as valkey:
        for call, title in CALLS.items():
            made: Counter[Server] = Counter()
            own, peer = race([caller(server, made, "calls", library, server.socket, call)
                              for server, library in ((ours, "memcounter"), (valkey, "phpredis"))])
            if call == "inc":
                expect("sum of the views", int(ours.ask('sum "views"')), made[ours])
            table.add(title, own.per_second, peer.per_second,
                      times(1 / own.per_second, 1 / peer.per_second))
    return table


def reshard(settings: Settings, count: int, levels: str, write: Callable[[int], str]) -> float:
    """The seconds that the whole tool takes, with its checks, from one daemon to three."""
    with ExitStack() as stack:
        old = stack.enter_context(Memcounter(settings, redis=True))
        new = [stack.enter_context(Memcounter(settings, redis=True)) for _ in range(3)]
        proxy = stack.enter_context(Twemproxy(settings, new))
        for first in range(0, count, 1000):
            old.ask(";".join(map(write, range(first, min(first + 1000, count)))))
        command = [require("php"), str(SOURCE / "src/php/bin/memcounter-shards"), "reshard",
                   "--from", f"tcp://{HOST}:{old.port}", "--proxy", f"tcp://{HOST}:{proxy.port}",
                   "--to", ",".join(f"tcp://{HOST}:{shard.port}" for shard in new),
                   "--route", f"1={levels}"]
        seconds = timed(lambda: subprocess.run(command, capture_output=True, check=True))
        expect("sum of the new shards", sum(int(shard.ask("sum 1")) for shard in new), count)
    return seconds


def resharding(settings: Settings) -> Table:
    count = settings.counters or settings.size(500_000)
    table = Table(f"Resharding {count:,} counters from one daemon to three, all on this machine",
                  ["Counters", "Seconds", "Counters a second", "Target"])
    for name, (levels, write) in COUNTERS.items():
        seconds = reshard(settings, count, levels, write)
        table.add(name, seconds, count / seconds, at_least(count / seconds, RESHARDING_TARGET, ""))
    return table


def run(settings: Settings) -> Iterator[Table]:
    yield calls(settings)
    yield resharding(settings)
