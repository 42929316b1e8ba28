"""Where the sources and the programs under test are."""

import functools
import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("MEMCOUNTER_BUILD", SOURCE / "build")).resolve()

DAEMON = BUILD / "memcounter"
TOOL = BUILD / "memcounter-tool"
RIGGED = BUILD / "memcounter-rigged"  # the daemon with the wrappers of tests/rig


@functools.cache
def sanitized():
    """Whether the build has AddressSanitizer, whose bookkeeping swamps resident sizes."""
    return b"__asan_init" in DAEMON.read_bytes()
