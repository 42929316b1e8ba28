"""Writes saved results between the marker comments of doc/performance.md, and draws its chart.

A marker names a scenario and the first words of one of its tables: `begin shapes: Resident`.
"""

import re
from pathlib import Path

from harness import chart, results
from harness.checks import Failure
from harness.results import Result
from harness.settings import Settings
from harness.table import LOST

PAGE = Path(__file__).resolve().parents[3] / "doc" / "performance.md"
MARKED = re.compile(r"(<!-- begin (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def _setting(saved: list[Result]) -> str:
    facts = {"Machine": {result.machine for result in saved},
             "Peers": {version for result in saved for version in result.versions},
             "Rounds": {result.method for result in saved}}
    return "".join(f"- {name}: {'; '.join(sorted(values))}\n" for name, values in facts.items())


def _losses(saved: list[Result]) -> str:
    lines = []
    for table in (table for result in saved for table in result.tables):
        cases = [f"{row[0]} ({cell.removesuffix(LOST).strip()})"
                 for row in table.rows for cell in row if cell.endswith(LOST)]
        if cases:
            lines.append(f"- *{table.title}:* {'; '.join(cases)}.\n")
    return "".join(lines) or "No case is lost.\n"


def _section(name: str, saved: dict[str, Result]) -> str:
    if name in ("setting", "losses"):
        return (_setting if name == "setting" else _losses)(list(saved.values()))
    scenario, _, title = name.partition(": ")
    for table in saved[scenario].tables:
        if table.title.startswith(title):
            return table.without_targets().markdown()
    raise Failure(f"{PAGE} asks for a table that {scenario} does not have: {title}")


def write(settings: Settings, scenarios: list[str]) -> None:
    """The report of a trial goes beside its results, so that it is never published."""
    saved = {scenario: results.read(settings, scenario) for scenario in scenarios}
    page = MARKED.sub(lambda found: f"{found[1]}\n{_section(found[2], saved)}\n{found[3]}",
                      PAGE.read_text())
    path = PAGE if settings.full_size else results.folder(settings) / PAGE.name
    path.write_text(page)
    charted = [table for result in saved.values() for table in result.tables if table.bars]
    path.with_suffix(".svg").write_text(chart.draw(charted))
    print(f"Wrote {path} and its chart.")
