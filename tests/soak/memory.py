"""What the soak demands of the daemon's memory."""

from dataclasses import dataclass

from support import build
from support.daemon import Daemon

MB = 1 << 20


@dataclass
class Sample:
    resident: int
    live: int

    @classmethod
    def of(cls, daemon: Daemon, stats: dict[str, int]) -> "Sample":
        return cls(daemon.resident_bytes(), stats["memory_bytes"])


def check(samples: list[Sample], connections: int) -> str:
    """Takes the samples of one long life of the daemon, and returns a line for the report."""
    half = len(samples) // 2
    early, late = (max(part, key=lambda sample: sample.resident)
                   for part in (samples[:half], samples[half:]))
    live = max(sample.live for sample in samples)
    report = (f"peak resident memory {early.resident / MB:.1f} MB in the first half of the last "
              f"life, {late.resident / MB:.1f} MB in the second; store at most {live / MB:.1f} MB")
    # A sanitizer holds freed memory back, and reports leaks itself when the daemon exits.
    if not build.sanitized():
        assert late.resident <= 16 * MB + 1024 * connections + 2 * live, report
        assert late.resident - early.resident <= 2 * MB + 2 * max(0, late.live - early.live), report
    return report
