"""The journal: replay after a kill, and a sync before every reply, beside Valkey's AOF."""

from collections.abc import Iterator

from harness import load
from harness.checks import expect
from harness.load import Load
from harness.measure import medians, race_load
from harness.settings import Keys, Settings
from harness.table import Table, times
from servers.memcounter import Memcounter
from servers.valkey import Valkey

# Few enough for the journal not to compact itself.
REPLAYED = [Keys(shape, 1_000_000)
            for shape in ("dense", "sparse", "analytics", "composed", "unique")]


def replay(settings: Settings) -> Table:
    table = Table("Start-up after a kill, in million increments replayed a second",
                  ["Keys, each written once", "memcounter", "Valkey", "Times Valkey",
                   "Journal bytes an increment"])
    for keys in settings.cases(*REPLAYED):
        with Memcounter(settings) as ours, Valkey(settings) as valkey:
            load.fill_all([ours, valkey], keys)
            expect("compactions of the journal to replay", ours.stat("flushes_total"), 0)
            size = ours.stat("journal_bytes") / keys.counters
            with ours.crashed() as recover_ours, valkey.crashed() as recover_valkey:
                own, peer = medians(settings.slow_rounds, recover_ours, recover_valkey)
            load.verify(ours, keys)
            load.verify(valkey, keys)
        table.add(keys, keys.counters / own / 1e6, keys.counters / peer / 1e6, times(own, peer),
                  size)
    return table


def always(settings: Settings) -> Table:
    keys = settings.keys("dense", 500_000)
    table = Table(f"--journal always beside appendfsync always ({keys})",
                  ["Connections x increments", "memcounter, increments/s", "Valkey, increments/s",
                   "Times Valkey", "memcounter, CPU ns", "Valkey, CPU ns", "Times Valkey in CPU"])
    with (Memcounter(settings, "--journal", "always") as ours,
          Valkey(settings, fsync="always") as valkey):
        load.fill_all([ours, valkey], keys)
        for connections, batch in ((1, 1), (50, 1), (50, 64)):
            own, peer = race_load([ours.endpoint, valkey.endpoint], Load(
                keys, connections=connections, batch=batch, seconds=settings.seconds))
            table.add(f"{connections} x {batch}", own.per_second, peer.per_second,
                      times(1 / own.per_second, 1 / peer.per_second),
                      own.nanoseconds, peer.nanoseconds, times(own.nanoseconds, peer.nanoseconds))
        load.verify(ours, keys)
        load.verify(valkey, keys)
    return table


def run(settings: Settings) -> Iterator[Table]:
    yield replay(settings)
    yield always(settings)
