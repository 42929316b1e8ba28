"""The data file: flush, start-up and size beside Valkey, and the offline tool."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import load
from harness.checks import expect, require
from harness.measure import medians, timed
from harness.settings import SMALL_VALUES, Keys, Settings
from harness.table import Table, at_least, times
from servers.base import HOST, Store
from servers.memcounter import Memcounter
from servers.valkey import Valkey, ValkeyHashes

# Times Valkey, for flush and for start-up.
TARGETS = {
    Keys("dense", 10_000_000): (2, 2),
    Keys("grid", 5_000_000): (None, 2.5),
    Keys("sparse", 3_000_000): (None, 2.5),
    Keys("analytics", 3_000_000): (2.5, 2.5),
    **{Keys(shape, 3_000_000): (2, 2) for shape in ("composed", "paths", "unique")},
}


def feed(settings: Settings, dump: Path, keys: Keys) -> float:
    """Seconds for `nc` to send a dump to an empty daemon."""
    with Memcounter(settings) as fresh, dump.open("rb") as requests:
        seconds = timed(lambda: subprocess.run(
            [require("nc"), "-N", HOST, str(fresh.port)], stdin=requests,
            stdout=subprocess.DEVNULL, check=True))
        expect("counters fed from the dump", fresh.counters(), keys.counters)
    return seconds


def time_tool(settings: Settings, ours: Memcounter, keys: Keys) -> list[float]:
    """Seconds to check, dump, feed the dump and restore. The daemon restarts on the backup."""
    ours.stop()
    backup, dump = ours.folder / "backup", ours.folder / "dump"
    backup.write_bytes(ours.file.read_bytes())
    seconds = [timed(lambda: ours.tool("check", ours.file)),
               timed(lambda: ours.tool("dump", ours.file, output=dump)),
               feed(settings, dump, keys),
               timed(lambda: ours.tool("restore", backup, ours.file))]
    ours.start()
    return seconds


def run(settings: Settings) -> Iterator[Table]:
    compared = ["Keys", "memcounter", "Valkey", "Times Valkey", "Target"]
    flush = Table("Milliseconds for flush, and for SAVE", compared)
    start = Table("Milliseconds from start to the first answer", compared)
    size = Table("File size in MB", compared[:-1])
    tool = Table("Seconds for memcounter-tool",
                 ["Keys", "check", "dump", "feed the dump through nc", "restore"])

    for keys in settings.cases(*TARGETS):
        with (Memcounter(settings) as ours,
              Valkey(settings, fsync=None) if keys.has_names else ValkeyHashes(settings) as valkey):
            stores: list[Store] = [ours, valkey]
            load.fill_all(stores, keys, SMALL_VALUES)
            rounds = settings.slow_rounds if keys.has_names else settings.rounds
            flushes = medians(rounds, lambda: timed(ours.save), lambda: timed(valkey.save))
            starts = medians(rounds, ours.restart, valkey.restart)
            for table, (own, peer), target in zip((flush, start), (flushes, starts),
                                                  TARGETS.get(keys, (None, None))):
                table.add(keys, own * 1000, peer * 1000, times(own, peer),
                          at_least(peer / own, target))

            own, peer = (store.file.stat().st_size / 1e6 for store in stores)
            size.add(keys, own, peer, times(own, peer))
            tool.add(keys, *time_tool(settings, ours, keys))
            for store in stores:
                load.verify(store, keys)
    yield from (flush, start, size, tool)
