"""Sorted sets and floats on the Redis port."""

from collections.abc import Iterator
from dataclasses import replace

from harness import load
from harness.checks import expect
from harness.load import Load
from harness.measure import loaded, race
from harness.settings import Keys, Settings
from harness.table import Table, at_least, at_most, times
from servers.base import Store
from servers.memcounter import MemcounterAsRedis
from servers.valkey import Valkey

MEMBERS = {"numbers": "%i", "names": "user:%i"}
FIRST_SCORES = (1, 1000)
BYTES_TARGET = 2 / 3  # of Valkey's
GROWTH_TARGET = 1.5  # of an operation's cost, for ten times the members


def operations(board: str, member: str, size: int) -> dict[str, tuple[str, float]]:
    """Each with the least times Valkey that it should reach."""
    return {"ZINCRBY": (f"ZINCRBY {board} %v {member}", 3),
            "ZREVRANK": (f"ZREVRANK {board} {member}", 2),
            "the top ten": (f"ZREVRANGE {board} 0 9 WITHSCORES", 2),
            "ten from the middle": (f"ZREVRANGE {board} {size // 2} {size // 2 + 9} WITHSCORES", 2)}


def fill(store: Store, keys: Keys, command: str) -> float:
    """Returns the growth in bytes a member."""
    grown = store.gauge()
    outcome = load.run(store.endpoint, replace(load.each_key(keys, command), values=FIRST_SCORES))
    store.settle()
    expect(f"members added to {store.name}", outcome.total, keys.counters)
    return grown() / keys.counters


def work(settings: Settings, keys: Keys, command: str) -> Load:
    return Load(keys, command, values=(1, 20), seconds=settings.short_seconds)


def add_sizes(sizes: Table, name: str, own: float, peer: float) -> None:
    sizes.add(name, own, peer, at_most(own, round(peer * BYTES_TARGET, 1)))


def one_board(settings: Settings, kind: str, costs: Table, sizes: Table) -> None:
    large = Keys("dense", settings.counters or settings.size(1_000_000))
    small, member = Keys("dense", large.counters // 10), MEMBERS[kind]
    with MemcounterAsRedis(settings) as ours, Valkey(settings, fsync=None) as valkey:
        add_sizes(sizes, f"{large.counters:,} {kind} in one set",
                  *(fill(store, large, f"ZADD large %v {member}") for store in (ours, valkey)))
        with MemcounterAsRedis(settings) as tenth:
            fill(tenth, small, f"ZADD small %v {member}")
            on_small = operations("small", member, small.counters)
            for name, (command, target) in operations("large", member, large.counters).items():
                own, peer, less = (cost.nanoseconds for cost in race(
                    [loaded(ours.endpoint, work(settings, large, command)),
                     loaded(valkey.endpoint, work(settings, large, command)),
                     loaded(tenth.endpoint, work(settings, small, on_small[name][0]))]))
                costs.add(f"{name}, {large.counters:,} {kind}", own, peer, times(own, peer),
                          at_least(peer / own, target), less,
                          at_most(own / less, GROWTH_TARGET, "x"))


def small_board(settings: Settings, costs: Table) -> None:
    """It is just too small to get an index, so each read in order copies it."""
    keys, member = Keys("dense", 200), MEMBERS["names"]
    with MemcounterAsRedis(settings) as ours, Valkey(settings, fsync=None) as valkey:
        for store in ours, valkey:
            fill(store, keys, f"ZADD board %v {member}")
        for name, (command, _) in operations("board", member, keys.counters).items():
            own, peer = (cost.nanoseconds for cost in race(
                [loaded(store.endpoint, work(settings, keys, command))
                 for store in (ours, valkey)]))
            costs.add(f"{name}, {keys.counters} names", own, peer, times(own, peer),
                      None, None, None)


def small_sets(settings: Settings, kind: str, sizes: Table) -> None:
    keys = Keys("dense", settings.size(500_000))
    with MemcounterAsRedis(settings) as ours, Valkey(settings, fsync=None) as valkey:
        own, peer = (fill(store, keys, f"ZADD set:%s %v {MEMBERS[kind]}")
                     for store in (ours, valkey))
    add_sizes(sizes, f"{kind}, ten to a set", own, peer)


def floats(settings: Settings, costs: Table) -> None:
    keys, command = Keys("dense", settings.size(1_000_000)), "INCRBYFLOAT usage:%i 0.0001%v"
    with MemcounterAsRedis(settings) as ours, Valkey(settings, fsync=None) as valkey:
        for store in ours, valkey:
            load.run(store.endpoint, load.each_key(keys, command))
        own, peer = (cost.nanoseconds for cost in race(
            [loaded(store.endpoint, work(settings, keys, command)) for store in (ours, valkey)]))
    costs.add(f"INCRBYFLOAT, {keys.counters:,} keys", own, peer, times(own, peer),
              at_least(peer / own, 4), None, None)


def run(settings: Settings) -> Iterator[Table]:
    costs = Table("Server CPU nanoseconds a command",
                  ["Work", "memcounter", "Valkey", "Times Valkey", "Target",
                   "memcounter, a tenth of the members", "Target for the growth"])
    sizes = Table("Bytes a member", ["Members", "memcounter", "Valkey", "Target"])
    for kind in MEMBERS:
        one_board(settings, kind, costs, sizes)
        small_sets(settings, kind, sizes)
    small_board(settings, costs)
    floats(settings, costs)
    yield costs
    yield sizes
