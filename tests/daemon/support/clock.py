"""The clocks of memcounter-rigged; tests/rig/clock.c is the other end."""

import ctypes
import mmap

START_MS = 1_800_000_000_000


def _share(path):
    with open(path, "w+b") as file:
        file.truncate(ctypes.sizeof(ctypes.c_int64))
        return ctypes.c_int64.from_buffer(mmap.mmap(file.fileno(), 0))


class Clock:
    """Stands still until the test moves it. Assign to `now_ms`, or call advance()."""

    def __init__(self, path):
        self.env = {"MCR_RIG_CLOCK": str(path), "MCR_RIG_CLOCK_ERROR": f"{path}.error",
                    "MCR_RIG_BOOT": f"{path}.boot"}
        self._cell, self._error, self._boot = map(_share, self.env.values())
        self._boot.value = 1
        self.now_ms = START_MS

    @property
    def now_ms(self):
        return self._cell.value

    @now_ms.setter
    def now_ms(self, value):
        self._cell.value = value

    def advance(self, seconds):
        """Lets time pass."""
        self.now_ms += round(seconds * 1000)

    def step(self, seconds):
        """Sets the wall clock ahead, or back if `seconds` is negative, while no time passes."""
        self._error.value += round(seconds * 1000)

    def reboot(self):
        """Makes the next start one on a machine that has restarted."""
        self._boot.value += 1
