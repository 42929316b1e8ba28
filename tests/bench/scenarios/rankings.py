"""An index and exact decimals on the native port, beside Valkey's sorted sets and floats."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness import load
from harness.checks import expect
from harness.load import Load
from harness.measure import loaded, race
from harness.settings import SMALL_VALUES, Keys, Settings
from harness.table import Table, at_least, at_most, times
from servers.memcounter import Memcounter
from servers.valkey import Valkey

MEMBER = "player:%i"
GROWTH_MAX = 1.5  # of an operation's cost, with ten times the members
FRACTION_BYTES_MAX = 4
PLACES = (100_001, 999_999)  # the digits after the point


@dataclass(frozen=True)
class Work:
    name: str
    native: str
    redis: str
    target: int  # times Valkey


def works(members: int) -> list[Work]:
    """The first fills a board. Scores are small, so most members are tied."""
    middle = members // 2
    return [
        Work("add to a score", f'inc 1-"{MEMBER}" %v', f"ZINCRBY board %v {MEMBER}", 3),
        Work("a member's rank", f'rank 1 2 "{MEMBER}"', f"ZREVRANK board {MEMBER}", 2),
        Work("the top ten", "top 1 2", "ZREVRANGE board 0 9 WITHSCORES", 2),
        Work("ten from the middle", f"top 1 2 10 {middle}",
             f"ZREVRANGE board {middle} {middle + 9} WITHSCORES", 2),
    ]


def measure_board(settings: Settings, members: int) -> list[tuple[float, float]]:
    """Ours and Valkey's: the nanoseconds of each work, and last the bytes a member."""
    keys = Keys("dense", members)
    adding = works(members)[0]
    with Memcounter(settings) as ours, Valkey(settings, fsync=None) as valkey:
        gauges = ours.gauge(), valkey.gauge()
        ours.ask('inc 1-"first" 0;index 1')
        valkey.ask("ZADD", "board", "0", "first")
        for server, command in ((ours, adding.native), (valkey, adding.redis)):
            load.run(server.endpoint,
                     replace(load.each_key(keys, command), values=SMALL_VALUES, seed=1))
            server.settle()
        sizes = gauges[0]() / members, gauges[1]() / members
        expect("members", ours.ask("distinct 1 2"), valkey.ask("ZCARD", "board"))
        costs = []
        for work in works(members):
            own, peer = race([
                loaded(server.endpoint, Load(keys, command, values=SMALL_VALUES,
                                             seconds=settings.seconds))
                for server, command in ((ours, work.native), (valkey, work.redis))])
            costs.append((own.nanoseconds, peer.nanoseconds))
    return [*costs, sizes]


def boards(settings: Settings) -> Table:
    members = settings.counters or settings.size(1_000_000)
    table = Table(f"Server CPU nanoseconds on an indexed branch of {members:,} names",
                  ["Work", "memcounter", "Valkey, no AOF", "Times Valkey", "Target",
                   "Times the cost at a tenth of the size", "Target"])
    small, large = (measure_board(settings, count) for count in (members // 10, members))
    for work, (own, peer), (own_small, _) in zip(works(members), large, small):
        table.add(work.name, own, peer, times(own, peer), at_least(peer / own, work.target),
                  own / own_small, at_most(own / own_small, GROWTH_MAX))
    own, peer = large[-1]
    table.add("bytes a member", own, peer, times(own, peer), at_least(peer / own, 1.5), None, None)
    return table


def decimals(settings: Settings) -> Table:
    keys = settings.keys("dense", 1_000_000)
    table = Table(f"Adding an amount with six places ({keys})",
                  ["Figure", "Whole", "Decimal", "Valkey, no AOF", "Target"])
    with (Memcounter(settings) as whole, Memcounter(settings) as exact,
          Valkey(settings, fsync=None) as valkey):
        turns = ((whole, "inc %k 1"), (exact, "add %k 0.%v"), (valkey, "INCRBYFLOAT %k 0.%v"))
        sizes = []
        for server, command in turns:
            grown = server.gauge()
            load.run(server.endpoint, replace(load.each_key(keys, command), values=PLACES))
            server.settle()
            sizes.append(grown() / keys.counters)
        costs = [cost.nanoseconds for cost in race([
            loaded(server.endpoint, Load(keys, command, values=PLACES,
                                         seconds=settings.seconds))
            for server, command in turns])]
    table.add("server CPU nanoseconds", *costs, at_least(costs[2] / costs[1], 4))
    table.add("bytes a counter", *sizes,
              at_most(sizes[1] - sizes[0], FRACTION_BYTES_MAX, " more than whole"))
    return table


def run(settings: Settings) -> Iterator[Table]:
    yield boards(settings)
    yield decimals(settings)
