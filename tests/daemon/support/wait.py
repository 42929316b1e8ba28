"""Waiting for things without guessing how long they take."""

import time
from concurrent.futures import ThreadPoolExecutor

PATIENCE = 120  # seconds; only a hang should reach it, however busy the machine is


def wait_until(condition, what, timeout=PATIENCE):
    """Polls until condition() is true, and returns that value. `what` names it on failure."""
    deadline = time.monotonic() + timeout
    pause = 0.001
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(2 * pause, 0.05)
    return value


def in_parallel(count, work):
    """Returns [work(0), ..., work(count - 1)], each run in its own thread."""
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))
