"""Ways for a scenario to stop with a message rather than report a wrong figure."""

import os
import shutil
import time
from collections.abc import Callable

INSTALL = "install the Debian packages listed in tests/bench/packages.txt"


class Failure(Exception):
    """The figures of this scenario cannot be had, or cannot be trusted."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"{what}: found {str(found)[:200]}, expected {str(wanted)[:200]}")


def require(program: str, advice: str = INSTALL) -> str:
    """The absolute path of a program."""
    path = shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    if not path:
        raise Failure(f"{program} is missing: {advice}")
    return os.path.abspath(path)


def wait_until(what: str, holds: Callable[[], object], interval: float = 0.005) -> None:
    deadline = time.monotonic() + 120
    while not holds():
        if time.monotonic() > deadline:
            raise Failure(f"gave up waiting for {what}")
        time.sleep(interval)
