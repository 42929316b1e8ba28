"""Sketches of different members, beside Valkey's HyperLogLogs."""

from collections.abc import Iterator
from functools import partial

from harness import load
from harness.checks import expect
from harness.load import Load
from harness.measure import loaded, race, repeated
from harness.settings import Keys, Settings
from harness.table import Table, at_least, at_most, times
from servers.memcounter import Memcounter, MemcounterAsRedis
from servers.valkey import Valkey

MEMBERS = (1, 1 << 50)  # so many that hardly any is drawn twice
MEMBERS_A_ROUND = 8  # for each sketch
DAYS, FULL = 365, 30_000  # sketches, and the members of each
SEE_TARGET, UNION_TARGET = 3, 1  # times Valkey
MEMBER_TARGET, FULL_TARGET = 12, 21_000  # bytes
SEE, PFADD = 'see %k "u%v"', "PFADD %k u%v"


def expect_about(what: str, estimate: str, members: int) -> None:
    expect(f"{what}, {estimate}, is within 4% of {members}",
           abs(int(estimate) - members) <= 0.04 * members, True)


def small(settings: Settings, cpu: Table, memory: Table) -> None:
    """Each round adds as many members everywhere, since a sketch's size bears on its speed."""
    keys = Keys("dense", settings.counters or settings.size(100_000))
    members = MEMBERS_A_ROUND * keys.counters
    with (Memcounter(settings) as ours, MemcounterAsRedis(settings) as port,
          Valkey(settings) as valkey):
        gauges = ours.gauge(), valkey.gauge()
        own, on_port, peer = (cost.nanoseconds for cost in race(
            [loaded(store.endpoint, Load(keys, command, values=MEMBERS, operations=members))
             for store, command in ((ours, SEE), (port, PFADD), (valkey, PFADD))]))
        members *= settings.rounds
        own_size, peer_size = (grown() / members for grown in gauges)
        expect_about("memcounter's estimate", ours.ask("uniques 33"), members)
    for name, cost, target in (("`see`", own, SEE_TARGET), ("`PFADD`", on_port, None)):
        cpu.add(f"{name} over {keys.counters:,} sketches", cost, peer, times(cost, peer),
                at_least(peer / cost, target))
    memory.add(f"a member, at {members // keys.counters} to a sketch", own_size, peer_size,
               times(own_size, peer_size), at_most(own_size, MEMBER_TARGET))


def full(settings: Settings, cpu: Table, memory: Table) -> None:
    keys = Keys("dense", DAYS)
    members = DAYS * settings.size(FULL)
    with Memcounter(settings) as ours, Valkey(settings) as valkey:
        sizes = []
        for store, command in ((ours, SEE), (valkey, PFADD)):
            grown = store.gauge()
            load.run(store.endpoint, Load(keys, command, values=MEMBERS, operations=members))
            store.settle()
            sizes.append(grown() / DAYS)
        unions = ((ours, partial(ours.ask, "uniques 33")),
                  (valkey, partial(valkey.ask, "PFCOUNT", *(f"33-{day}" for day in range(DAYS)))))
        for store, union in unions:
            expect_about(f"{store.name}'s estimate", union(), members)
        own, peer = (cost.nanoseconds for cost in race(
            [repeated(store, union, settings.seconds) for store, union in unions]))
    cpu.add(f"the union of {DAYS} full sketches", own, peer, times(own, peer),
            at_least(peer / own, UNION_TARGET))
    memory.add("a full sketch", *sizes, times(*sizes), at_most(sizes[0], FULL_TARGET))


def run(settings: Settings) -> Iterator[Table]:
    compared = ["memcounter", "Valkey", "Times Valkey", "Target"]
    cpu = Table("Server CPU nanoseconds for sketches", ["Work", *compared])
    memory = Table("Resident bytes of sketches", ["For", *compared])
    small(settings, cpu, memory)
    full(settings, cpu, memory)
    yield from (cpu, memory)
