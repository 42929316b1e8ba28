"""What the kernel and the manual say about a daemon."""

import os
import re
import time
from pathlib import Path

from support import build, process

MB = 1 << 20
AS_ROOT = [] if os.geteuid() == 0 else ["sudo", "--non-interactive", "--preserve-env"]
# LeakSanitizer traces the process as it exits, which fails under strace or after a change of user.
NO_LEAK_CHECK = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
# With many growing buffers, the sanitizer's freed blocks would hide the daemon's own peak.
SMALL_QUARANTINE = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=32"}
MANUAL = (build.SOURCE / "doc/operations.md").read_text()


def manual_block(language, containing=""):
    """The one fenced block of the operations page with that language and text."""
    block, = (text for text in re.findall(rf"```{language}\n(.*?)```", MANUAL, re.S)
              if containing in text)
    return block


def succeed(*command, **options):
    """Runs a program that must exit with 0, and returns all that it printed."""
    result = process.run(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def cpu_seconds(daemon):
    """Through the clock of another process, as clock_getcpuclockid names it."""
    return time.clock_gettime(~daemon.pid << 3 | 2)


def assert_idle(daemon, bystander):
    """A loop that spins would use all the time that the scheduler gives it."""
    cpu, wall = cpu_seconds(daemon), time.monotonic()
    bystander.is_served(50)
    assert cpu_seconds(daemon) - cpu < (time.monotonic() - wall) / 5


def assert_growth_below(daemon, before, limit):
    """A sanitizer keeps up to 256 MB of freed memory, and pads the rest."""
    allowed = 2 * limit + 320 * MB if build.sanitized() else limit
    assert daemon.peak_resident_bytes() - before < allowed


def descriptors(daemon):
    return os.listdir(f"/proc/{daemon.pid}/fd")


def children(daemon):
    return [int(pid) for pid in process.run("pgrep", "-P", daemon.pid).stdout.split()]


def mode(path):
    return Path(path).stat().st_mode & 0o7777
