"""What Linux tells about a running process."""

import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

GONE = (FileNotFoundError, ProcessLookupError)


def threads(pid: int) -> list[int]:
    return [int(name) for name in os.listdir(f"/proc/{pid}/task")]


def children(pid: int) -> list[int]:
    found: list[int] = []
    for thread in threads(pid):
        with suppress(*GONE):
            found += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split())
    return found


def _own_cpu(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # the clock that clock_getcpuclockid(3) names


def _reaped_cpu(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def cpu_seconds(pid: int) -> float:
    """User and system time of all threads, and of all children, running or reaped."""
    while True:
        running = children(pid)
        # A child reaped in between would count twice or not at all, so then start again.
        with suppress(OSError):
            others = sum(map(_own_cpu, running)) + _reaped_cpu(pid)
            if children(pid) == running:
                return others + _own_cpu(pid)


def resident_bytes(pid: int) -> int:
    """Counted page by page; the figure in /proc/PID/status is an estimate."""
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.findall(r"^Rss: +(\d+) kB", rollup, re.MULTILINE)[0]) * 1024


def pin(pid: int, cores: set[int]) -> None:
    for thread in threads(pid):
        with suppress(*GONE):
            os.sched_setaffinity(thread, cores)


def kill(pid: int) -> None:
    with suppress(*GONE):
        os.kill(pid, signal.SIGKILL)
