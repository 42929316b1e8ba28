"""Draws the bars of tables as SVG: a panel for each table, side by side, with shared rows."""

from collections.abc import Iterator
from html import escape

from harness.table import Table, figure

COLOURS = ("#0b62c4", "#d9730d", "#ecb678", "#8d949c")
INK = "#1f2328"
MARGIN, LABELS, PANEL, FIGURES = 16, 160, 360, 56  # widths
TOP, BAR, GAP = 84, 15, 16  # heights


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{INK}" {style}>{escape(words)}</text>'


def _box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 2}" fill="{colour}"/>'


def _legend(contestants: list[str]) -> Iterator[str]:
    for place, (name, colour) in enumerate(zip(contestants, COLOURS)):
        x = MARGIN + LABELS + place * PANEL / 2
        yield _box(x, MARGIN, BAR - 2, colour)
        yield _text(x + BAR + 4, MARGIN + 11, name)


def _panel(table: Table, left: int, row_height: int) -> Iterator[str]:
    largest = max(value for bars in table.bars.values() for value in bars.values())
    yield _text(left, TOP - 28, table.title, 'font-weight="bold"')
    yield _text(left, TOP - 12, "less is better", 'font-size="11"')
    for row, bars in enumerate(table.bars.values()):
        for place, (value, colour) in enumerate(zip(bars.values(), COLOURS)):
            y = TOP + row * row_height + place * BAR
            width = max(value, 0) / largest * (PANEL - FIGURES)
            yield _box(left, y, width, colour)
            yield _text(left + width + 5, y + 11, figure(value),
                        'font-size="11"' + (' font-weight="bold"' if place == 0 else ""))


def draw(tables: list[Table]) -> str:
    rows = tables[0].bars
    contestants = list(next(iter(rows.values())))
    row_height = len(contestants) * BAR + GAP
    width, height = MARGIN + LABELS + PANEL * len(tables), TOP + row_height * len(rows)

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
             f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">',
             f"<title>{escape('; '.join(table.title for table in tables))}</title>",
             f'<rect width="{width}" height="{height}" fill="white"/>', *_legend(contestants)]
    for row, name in enumerate(rows):
        y = TOP + row * row_height + (row_height - GAP) / 2 + 3
        parts.append(_text(MARGIN + LABELS - 10, y, name, 'text-anchor="end"'))
    for place, table in enumerate(tables):
        parts += _panel(table, MARGIN + LABELS + place * PANEL, row_height)
    return "\n".join([*parts, "</svg>\n"])
