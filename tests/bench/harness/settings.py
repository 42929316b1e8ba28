"""What a run was asked for."""

import os
from dataclasses import dataclass, field
from pathlib import Path

NUMERIC_SHAPES = ("dense", "grid", "sparse", "analytics", "gaps", "deep", "rare-level",
                  "rare-levels")
REDIS_SHAPES = ("fields", "limiter")  # only for the Redis port
SHAPES = (*NUMERIC_SHAPES, "composed", "paths", "unique", *REDIS_SHAPES)
QUICK_DIVISOR = 50
SMALL_VALUES = (1, 100)


@dataclass(frozen=True)
class Keys:
    """The first `counters` keys of a shape of load/shape.c."""

    shape: str
    counters: int
    numbered: bool = False  # numbers stand in for the shape's names

    @property
    def has_names(self) -> bool:
        return self.shape not in NUMERIC_SHAPES and not self.numbered

    def __str__(self) -> str:
        return f"{self.shape}, {self.counters:,}"


@dataclass(frozen=True)
class Settings:
    build: Path
    valkey: str
    duckdb: str
    rounds: int
    seconds: float  # of a round
    quick: bool
    shape: str | None
    counters: int | None
    against: Path | None  # another build's daemon
    versions: set[str] = field(default_factory=set)  # of the peers, noted as they start

    @property
    def programs(self) -> Path:
        """Holds the benchmark's own programs, scratch folders and results."""
        return self.build / "tests" / "bench"

    @property
    def full_size(self) -> bool:
        return not (self.quick or self.shape or self.counters)

    @property
    def slow_rounds(self) -> int:
        """For events that take seconds each."""
        return (self.rounds + 1) // 2

    @property
    def short_seconds(self) -> float:
        """Of a round, in scenarios with many cases."""
        return self.seconds / 3

    @property
    def server_core(self) -> int:
        return max(os.sched_getaffinity(0))

    @property
    def client_core(self) -> int:
        return min(os.sched_getaffinity(0))

    def size(self, full: int) -> int:
        """A scenario's count of something, reduced in a quick run."""
        return full // QUICK_DIVISOR if self.quick else full

    def keys(self, shape: str, counters: int) -> Keys:
        """A scenario's keys, unless the command line chose others."""
        return Keys(self.shape or shape, self.counters or self.size(counters))

    def cases(self, *cases: Keys) -> list[Keys]:
        """The same for a scenario with several: --shape picks among them."""
        picked = [case for case in cases if self.shape in (None, case.shape)] or [cases[0]]
        return list(dict.fromkeys(self.keys(case.shape, case.counters) for case in picked))
