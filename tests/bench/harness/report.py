"""Writes saved results between the marker comments of doc/performance.md, and draws its chart."""

import re
from pathlib import Path

from harness import chart, results
from harness.checks import Failure
from harness.results import Result
from harness.settings import Settings
from harness.table import LOST, MISSED

PAGE = Path(__file__).resolve().parents[3] / "doc" / "performance.md"


def _replace(page: str, name: str, text: str) -> str:
    begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->"
    page, found = re.subn(f"{begin}.*?{end}", lambda _: f"{begin}\n{text}\n{end}", page,
                          flags=re.DOTALL)
    if found != 1:
        raise Failure(f"{PAGE} needs the lines {begin.strip()} and {end}, once each")
    return page


def _setting(saved: list[Result]) -> str:
    facts = {"Machine": {result.machine for result in saved},
             "Peers": {version for result in saved for version in result.versions},
             "Rounds": {result.method for result in saved}}
    return "".join(f"- {name}: {'; '.join(sorted(values))}\n" for name, values in facts.items())


def _shortfalls(saved: dict[str, Result]) -> str:
    """Names the rows, and leaves their figures to the tables."""
    lines = []
    for result in saved.values():
        for table in result.tables:
            cases = [row[0] for row in table.rows
                     if any(LOST in cell or MISSED in cell for cell in row)]
            if cases:
                lines.append(f"- *{table.title}:* {'; '.join(cases)}.\n")
    return "".join(lines) or "No case is lost and no target is missed.\n"


def write(settings: Settings, scenarios: list[str]) -> None:
    """The report of a trial goes beside its results, so that it is never published."""
    saved = {scenario: results.read(settings, scenario) for scenario in scenarios}
    page = _replace(PAGE.read_text(), "setting", _setting(list(saved.values())))
    page = _replace(page, "shortfalls", _shortfalls(saved))
    headlines = [table for result in saved.values() for table in result.tables if table.is_headline]
    page = _replace(page, "headlines", "\n".join(table.markdown() for table in headlines))
    for scenario, result in saved.items():
        page = _replace(page, scenario, "\n".join(
            table.markdown() for table in result.tables if not table.is_headline))

    path = PAGE if settings.full_size else results.folder(settings) / PAGE.name
    path.write_text(page)
    path.with_suffix(".svg").write_text(chart.draw([table for table in headlines if table.bars]))
    print(f"Wrote {path} and its chart.")
