"""Each single-key command, on a small and a large store, through both ports."""

from collections.abc import Iterator
from dataclasses import replace

from harness import load
from harness.checks import expect
from harness.load import Load
from harness.measure import Cost, Entrant, loaded, race
from harness.settings import Keys, Settings
from harness.table import Table, at_least, at_most, times
from servers.base import Endpoint
from servers.memcounter import Memcounter
from servers.valkey import Valkey

TARGETS = {"inc, creating": 4, "del, with a deadline": 3}  # times Valkey
DEADLINE_TARGET = 24  # bytes a counter
CAP = 1_000_000_000  # never reached, so that the guards hold
BELOW = ("if (tonumber(redis.call('GET', KEYS[1])) or 0) < tonumber(ARGV[1]) then "
         "return redis.call('INCR', KEYS[1]) end return false")
ATLEAST = ("if (tonumber(redis.call('GET', KEYS[1])) or 0) >= tonumber(ARGV[1]) then "
           "return redis.call('DECR', KEYS[1]) end return false")


def on_existing(settings: Settings, keys: Keys, ours: Memcounter,
                valkey: Valkey) -> Iterator[tuple[str, list[Cost]]]:
    below, atleast = (valkey.ask("SCRIPT", "LOAD", script) for script in (BELOW, ATLEAST))
    # The name, the native command, that for the Redis port if there is one, and Valkey's.
    cases = (
        ("get", "get %k", "GET %k", "GET %k"),
        ("get, missing", "get 8-%k", "GET 8-%k", "GET 8-%k"),
        ("set", "set %k %v", "SET %k %v", "SET %k %v"),
        ("below, inc (Lua)", f"below %k {CAP};inc %k", None, f"EVALSHA {below} 1 %k {CAP}"),
        ("atleast, dec (Lua)", f"atleast %k -{CAP};dec %k", None, f"EVALSHA {atleast} 1 %k -{CAP}"),
    )
    work = Load(keys, values=(1, 1000), seconds=settings.short_seconds)
    for name, native, port, peer in cases:
        turns = ((ours.endpoint, native), (valkey.endpoint, peer), (ours.redis, port))
        yield name, race([loaded(endpoint, replace(work, command=command))
                          for endpoint, command in turns if command])


def on_new(keys: Keys, ours: Memcounter, valkey: Valkey) -> Iterator[tuple[str, list[Cost]]]:
    """Each round creates new counters beside the others, and deletes them again."""
    fresh = Keys(keys.shape, min(keys.counters, 200_000))
    events = Keys("sparse", fresh.counters)

    def step(endpoint: Endpoint, new: Keys, command: str, answer: int = 1) -> Entrant:
        return loaded(endpoint, load.each_key(new, command), total=answer * new.counters)

    costs = race([entrant for endpoint, delete in ((ours.endpoint, "del"), (valkey.endpoint, "DEL"),
                                                   (ours.redis, "DEL"))
                  for entrant in (step(endpoint, fresh, endpoint.inc.replace("%k", "9-%k")),
                                  step(endpoint, fresh, f"{delete} 9-%k"))])
    yield "inc, creating", costs[0::2]
    yield "del", costs[1::2]

    costs = race([step(ours.endpoint, events, "once 9-%k 3600"),
                  step(ours.endpoint, events, "del 9-%k"),
                  step(valkey.endpoint, events, "SET 9-%k 1 NX EX 3600", answer=0),
                  step(valkey.endpoint, events, "DEL 9-%k")])
    yield "once with expiry (SET NX EX)", costs[0::2]
    yield "del, with a deadline", costs[1::2]


def with_deadlines(settings: Settings) -> Table:
    table = Table("Resident bytes for a counter with its own deadline",
                  ["Keys", "memcounter", "Valkey", "Times Valkey", "Target"])
    for keys in settings.cases(Keys("dense", 1_000_000), Keys("sparse", 1_000_000)):
        sizes = []
        for store, command in ((Memcounter(settings), "once %k 3600"),
                               (Valkey(settings), "SET %k 1 NX EX 3600")):
            with store:
                grown = store.gauge()
                load.run(store.endpoint, load.each_key(keys, command))
                store.settle()
                expect(f"counters in {store.name}", store.counters(), keys.counters)
                sizes.append(grown() / keys.counters)
        table.add(keys, *sizes, times(*sizes), at_most(sizes[0], DEADLINE_TARGET))
    return table


def run(settings: Settings) -> Iterator[Table]:
    for keys in settings.cases(Keys("grid", 50_000), Keys("grid", 2_000_000)):
        table = Table(f"Server CPU nanoseconds an operation ({keys})",
                      ["Operation (Valkey's means)", "memcounter", "Valkey", "Times Valkey",
                       "Target", "Redis port", "Times Valkey, Redis port"])
        with Memcounter(settings, redis=True) as ours, Valkey(settings) as valkey:
            load.fill_all([ours, valkey], keys)
            for name, costs in (*on_existing(settings, keys, ours, valkey),
                                *on_new(keys, ours, valkey)):
                own, peer, *port = (cost.nanoseconds for cost in costs)
                table.add(name, own, peer, times(own, peer),
                          at_least(peer / own, TARGETS.get(name)),
                          *((port[0], times(port[0], peer)) if port else (None, None)))
            for store in (ours, valkey):
                expect(f"counters left in {store.name}", store.counters(), keys.counters)
        yield table
    yield with_deadlines(settings)
