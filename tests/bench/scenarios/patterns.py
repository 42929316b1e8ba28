"""Each pattern command, on a small branch, a slice through all branches and the whole store."""

import itertools
from collections.abc import Iterator

from harness import load
from harness.checks import expect
from harness.measure import Entrant, Sample, race, repeated, sample, timed
from harness.settings import Keys, Settings
from harness.table import Table
from servers.memcounter import Memcounter

SITE = 50 * 24  # counters under 3-site
PAGE = 100_000  # the most pairs in a reply
BATCH = 32  # small commands in a request


def reading(settings: Settings, ours: Memcounter, command: str, sites: int) -> float:
    """Server CPU nanoseconds a command. Each takes the next site, if it names one."""
    batch = BATCH if "{site}" in command else 1
    turn = (step * 7919 % sites for step in itertools.count())
    [cost] = race([repeated(
        ours, lambda: ours.ask(";".join(command.format(site=next(turn)) for _ in range(batch))),
        settings.short_seconds)])
    return cost.nanoseconds / batch


def deleting(ours: Memcounter, keys: Keys, patterns: list[str], matches: int) -> float:
    """The same for `del`, with the store filled up again before each round."""
    def work() -> tuple[int, float]:
        request = ";".join(f"del {pattern}" for pattern in patterns)
        wanted = ";".join([str(matches)] * len(patterns))
        return len(patterns), timed(lambda: expect("counters deleted", ours.ask(request), wanted))

    def play() -> Sample:
        load.run(ours.endpoint, load.each_key(keys, "set %k 1"))
        ours.settle()
        return sample(ours, work)

    return race([Entrant(ours, play)])[0].nanoseconds


def run(settings: Settings) -> Iterator[Table]:
    sites = max((settings.counters or settings.size(2_400_000)) // SITE, 1)
    keys = Keys("grid", sites * SITE)
    patterns = {"3-{site}-7": 24, "3-*-7-9..17": sites * 9, "3": keys.counters}
    table = Table(f"Server CPU of pattern commands ({keys})",
                  ["Command", "Counters", "Microseconds", "Nanoseconds a counter"])

    def add(command: str, matches: int, nanoseconds: float) -> None:
        table.add(f"`{command.format(site='SITE')}`", matches, nanoseconds / 1000,
                  nanoseconds / matches)

    with Memcounter(settings) as ours:
        load.fill(ours, keys)
        for pattern, matches in patterns.items():
            first = pattern.format(site=0)
            expect(first, ours.ask(f"sum {first};count {first}"), f"{matches};{matches}")
            for command in (f"sum {pattern}", f"count {pattern}", f"group {pattern} 4",
                            f"top {pattern} 2"):
                add(command, matches, reading(settings, ours, command, sites))
            command = f"list {pattern} {PAGE}"
            add(command, min(matches, PAGE), reading(settings, ours, command, sites))

        for pattern, matches in patterns.items():
            each = dict.fromkeys(pattern.format(site=site) for site in range(min(sites, 2000)))
            add(f"del {pattern}", matches, deleting(ours, keys, list(each), matches))
    yield table
