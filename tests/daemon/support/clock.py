"""The wall clock of memcounter-rigged; tests/rig/clock.c is the other end."""

import ctypes
import mmap

START_MS = 1_800_000_000_000


class Clock:
    """Stands still until the test moves it. Assign to `now_ms`, or call advance()."""

    def __init__(self, path):
        self.env = {"MCR_RIG_CLOCK": str(path)}
        with open(path, "w+b") as file:
            file.truncate(ctypes.sizeof(ctypes.c_int64))
            self._cell = ctypes.c_int64.from_buffer(mmap.mmap(file.fileno(), 0))
        self.now_ms = START_MS

    @property
    def now_ms(self):
        return self._cell.value

    @now_ms.setter
    def now_ms(self, value):
        self._cell.value = value

    def advance(self, seconds):
        """Moves the clock, backwards if `seconds` is negative."""
        self.now_ms += round(seconds * 1000)
