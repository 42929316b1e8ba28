"""A scenario's results, and how figures are spelled in them."""

import math
from dataclasses import dataclass, field

MISSED = "**missed**"
LOST = "**lost**"
LEVEL = 1.1  # a figure that grows by no more than this factor counts as level


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)
    # For the chart: row name -> contestant -> figure. Less is better.
    bars: dict[str, dict[str, float]] = field(default_factory=dict)

    def add(self, *cells: object) -> None:
        """Adds a row. Floats are rounded for reading, and None is an empty cell."""
        assert len(cells) == len(self.columns), cells
        self.rows.append([_spell(cell) for cell in cells])

    def without_targets(self) -> "Table":
        kept = [place for place, name in enumerate(self.columns) if not name.startswith("Target")]
        columns, *rows = ([line[place] for place in kept] for line in (self.columns, *self.rows))
        return Table(self.title, columns, rows, self.bars)

    def markdown(self) -> str:
        lines = [self.columns, *self.rows]
        widths = [max(3, *map(len, column)) for column in zip(*lines)]
        lines.insert(1, ["-" * width for width in widths])
        body = "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
        return f"{self.title}:\n\n{body}"


def _spell(cell: object) -> str:
    if isinstance(cell, (int, float)):
        return figure(cell)
    return "" if cell is None else str(cell)


def figure(value: float) -> str:
    """Three significant digits, or the whole number."""
    if isinstance(value, int) or abs(value) >= 99.95:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if abs(value) >= 0.001 else f"{value:.4f}"


def times(ours: float, theirs: float) -> str:
    """How many times better our cost is than a peer's. A loss is marked."""
    ratio = theirs / ours if ours > 0 else math.inf
    return f"{figure(ratio)}x" + ("" if ours <= theirs else f" {LOST}")


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else MISSED}"


def at_least(value: float, target: float | None, unit: str = "x") -> str | None:
    return None if target is None else verdict(f"at least {target:g}{unit}", value >= target)


def at_most(value: float, target: float | None, unit: str = "") -> str | None:
    return None if target is None else verdict(f"at most {target:g}{unit}", value <= target)
