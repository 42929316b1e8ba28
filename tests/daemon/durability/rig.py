"""The test's end of tests/rig: faults, the steady clock and the trace."""

import contextlib
import ctypes
import enum
import mmap

from support import build
from support.wait import wait_until

RIGGED_TOOL = build.BUILD / "memcounter-tool-rigged"


class Call(enum.IntFlag):
    """As in tests/rig/faults.h."""

    READ = enum.auto()
    WRITE = enum.auto()
    GROW = enum.auto()
    SYNC = enum.auto()
    NAME = enum.auto()
    RENAME = enum.auto()
    MALLOC = enum.auto()
    PAGES = enum.auto()
    RESERVE = enum.auto()
    BLOCK = enum.auto()
    FORK = enum.auto()

    IO = READ | WRITE | GROW | SYNC | NAME | RENAME
    ALLOCATION = MALLOC | PAGES | RESERVE | BLOCK | FORK


class Plan(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64)
                for name in ("failing", "holding", "counting", "countdown", "held", "failed")]


def share(path, kind):
    with open(path, "w+b") as file:
        file.truncate(ctypes.sizeof(kind))
        return kind.from_buffer(mmap.mmap(file.fileno(), 0))


class Rig:
    """The steady clock stands still, so a sync falls due only when the test lets time pass."""

    def __init__(self, folder):
        self.trace = folder / "trace"
        self.trace.touch()
        self.plan = share(folder / "faults", Plan)
        self._steady = share(folder / "steady", ctypes.c_int64)
        self.let_pass(1000)
        self.env = {"MCR_RIG_FAULTS": str(folder / "faults"), "MCR_RIG_TRACE": str(self.trace),
                    "MCR_RIG_STEADY": str(folder / "steady")}

    def reset(self):
        self.plan.failing = self.plan.holding = self.plan.counting = 0

    def let_pass(self, seconds):
        self._steady.value += round(seconds * 1e6)

    def sync(self, client):
        """Lets a second pass, and waits for the sync that must follow."""
        self.let_pass(1)
        wait_until(lambda: client.stats()["journal_sync_lag_milliseconds"] == 0, "a sync")

    def fail_nth(self, calls, n):
        self.plan.countdown, self.plan.failed, self.plan.counting = n, 0, calls

    @contextlib.contextmanager
    def failing(self, calls):
        self.plan.failing = calls
        try:
            yield
        finally:
            self.plan.failing = 0

    @contextlib.contextmanager
    def holding(self, calls):
        self.plan.held, self.plan.holding = 0, calls
        try:
            yield
        finally:
            self.plan.holding = 0

    def wait_until_held(self, calls=1):
        wait_until(lambda: self.plan.held >= calls, "held calls")
