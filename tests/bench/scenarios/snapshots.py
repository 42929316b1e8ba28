"""The data file: flush, start-up, size and stalls beside Valkey's hashes, and the offline tool."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import load, probe
from harness.checks import expect, require
from harness.measure import medians, timed
from harness.settings import SMALL_VALUES, Keys, Settings
from harness.table import Table, at_least, at_most, times
from servers.base import HOST, Store
from servers.memcounter import Memcounter
from servers.valkey import ValkeyHashes

TARGETED = Keys("dense", 10_000_000)
CASES = (TARGETED, Keys("grid", 5_000_000), Keys("sparse", 3_000_000),
         Keys("analytics", 3_000_000))
SPEED_TARGET = 2  # times Valkey
SIZE_TARGET = 20  # MB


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
    seconds = medians(
        settings.slow_rounds,
        lambda: timed(lambda: ours.tool("check", ours.file)),
        lambda: timed(lambda: ours.tool("dump", ours.file, output=dump)),
        lambda: feed(settings, dump, keys),
        lambda: timed(lambda: ours.tool("restore", backup, ours.file)))
    ours.start()
    return seconds


def run(settings: Settings) -> Iterator[Table]:
    compared = ["Keys", "memcounter", "Valkey, hashes", "Times Valkey", "Target"]
    flush = Table("Milliseconds for flush, and for SAVE", compared)
    start = Table("Milliseconds from start to the first answer", compared)
    size = Table("File size in MB", compared)
    stall = Table("Longest wait of another request during flush, and BGSAVE, in milliseconds",
                  compared)
    tool = Table("Seconds for memcounter-tool",
                 ["Keys", "check", "dump", "feed the dump through nc", "restore"])

    for keys in settings.cases(*CASES):
        targeted = keys == TARGETED
        with Memcounter(settings) as ours, ValkeyHashes(settings) as valkey:
            stores: list[Store] = [ours, valkey]
            load.fill_all(stores, keys, SMALL_VALUES)

            own, peer = (latency.worst for latency in probe.latencies(settings.slow_rounds, *(
                partial(probe.during, store.endpoint, keys, store.save_in_background)
                for store in stores)))
            stall.add(keys, own, peer, times(own, peer),
                      at_most(own, probe.STALL_TARGET if targeted else None, " ms"))

            flushes = medians(settings.rounds, lambda: timed(ours.save), lambda: timed(valkey.save))
            starts = medians(settings.rounds, ours.restart, valkey.restart)
            for table, (own, peer) in ((flush, flushes), (start, starts)):
                table.add(keys, own * 1000, peer * 1000, times(own, peer),
                          at_least(peer / own, SPEED_TARGET if targeted else None))

            own, peer = (store.file.stat().st_size / 1e6 for store in stores)
            size.add(keys, own, peer, times(own, peer),
                     at_most(own, SIZE_TARGET if targeted else None, " MB"))

            tool.add(keys, *time_tool(settings, ours, keys))
            for store in stores:
                load.verify(store, keys)
    yield from (flush, start, size, stall, tool)
