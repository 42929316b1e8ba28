"""Running programs, and looking at them from outside."""

import re
import subprocess
from pathlib import Path

from support.wait import PATIENCE

FAULT = re.compile(r"(Address|Leak|UndefinedBehavior)Sanitizer|runtime error:|Assertion .* failed")


def assert_no_fault(output):
    """Fails if a sanitizer or an assertion wrote to this output."""
    found = FAULT.search(output)
    assert not found, output[max(0, found.start() - 500):found.start() + 8000]


def run(*command, timeout=PATIENCE, **options):
    """Runs a program to its end and returns the CompletedProcess, with its output as text."""
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            timeout=timeout, **options)
    assert_no_fault(result.stderr)
    return result


def status(pid):
    """The fields of /proc/PID/status, each as a list of words."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: rest.split() for name, _, rest in (line.partition(":") for line in lines)}


def is_alive(pid):
    """False once the process has exited, even if nobody has collected it yet."""
    try:
        return status(pid)["State"][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False
