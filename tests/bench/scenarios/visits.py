"""Analytics from real traffic: a page under PHP-FPM that records itself, and an access log."""

import random
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

from harness.checks import expect
from harness.settings import Settings
from harness.table import Table, at_least, at_most
from scenarios.php import SCRIPTS, php
from servers.fpm import Fpm, encode
from servers.memcounter import Memcounter

PAGE_TARGET = 0.3  # milliseconds
IMPORT_TARGET = 100_000  # lines a second
PAGES, LINES, BULK_VIEWS = 3000, 300_000, 50_000
PATHS, VISITORS, VIEWS_A_DAY = 2000, 20_000, 55_000
FILES_A_PAGE = 3
NEW_YEAR = 1_735_689_600  # 2025

WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)"
AGENTS = [form.format(version) for version in range(140, 100, -1) for form in (
    f"Mozilla/5.0 (Linux; Android 10; K) {WEBKIT} Chrome/{{0}}.0.0.0 Mobile Safari/537.36",
    f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {WEBKIT} Chrome/{{0}}.0.0.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15"
    " (KHTML, like Gecko) CriOS/{0}.0.6478.54 Mobile/15E148 Safari/604.1",
    f"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {WEBKIT} Chrome/{{0}}.0.0.0 Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:{0}.0) Gecko/20100101 Firefox/{0}.0")]
REFERRERS = ["", "https://www.google.com/", "https://t.co/a", "https://news.ycombinator.com/",
             *(f"https://site{n}.example/links" for n in range(100))]


@dataclass(frozen=True)
class Visit:
    address: str
    agent: str
    path: str
    referrer: str


def visits(count: int) -> Iterator[Visit]:
    """The share of a path, a referrer and an agent each falls as 1/n."""
    draw = random.Random(1).random
    agents = [AGENTS[int(len(AGENTS) ** draw()) - 1] for _ in range(VISITORS)]
    for _ in range(count):
        visitor = int(VISITORS * draw())
        yield Visit(f"10.1.{visitor >> 8}.{visitor & 255}", agents[visitor],
                    f"/blog/a-post-number-{int(PATHS ** draw())}",
                    REFERRERS[int(len(REFERRERS) ** draw()) - 1])


def page_request(visit: Visit, daemon: str) -> bytes:
    return encode({
        "SCRIPT_FILENAME": str(SCRIPTS / "page.php"), "ADDRESS": daemon, "REQUEST_METHOD": "GET",
        "REQUEST_URI": visit.path, "REMOTE_ADDR": visit.address, "HTTP_HOST": "blog.example",
        "HTTP_USER_AGENT": visit.agent, "HTTP_REFERER": visit.referrer, "HTTP_CF_IPCOUNTRY": "UA",
        "HTTP_ACCEPT_LANGUAGE": "uk-UA,uk;q=0.9,en-US;q=0.8,en;q=0.7"})


def pages(settings: Settings) -> Table:
    table = Table("A page under PHP-FPM that calls `recordRequest`, in milliseconds",
                  ["Agents, paths and referrers", "Median without", "Median with",
                   "90th percentile with", "The median grows by", "Target"])
    traffic = list(visits(settings.size(PAGES)))
    with Memcounter(settings) as daemon, Fpm(settings) as fpm:
        for name, target in (("as they first come", None), ("seen before", PAGE_TARGET)):
            without: list[float] = []
            recording: list[float] = []
            answers: Counter[str] = Counter()
            for visit in traffic:
                for address, times in (("", without), (f"unix://{daemon.socket}", recording)):
                    request = page_request(visit, address)
                    began = time.perf_counter()
                    answers[fpm.fetch(request)] += 1
                    times.append((time.perf_counter() - began) * 1000)
            expect("pages recorded", answers["FirstView"] + answers["View"], len(traffic))
            added = median(recording) - median(without)
            table.add(name, median(without), median(recording), quantiles(recording, n=10)[-1],
                      added, at_most(added, target, " ms"))
        expect("views", int(daemon.ask("sum 9000-40")), 2 * len(traffic))
    return table


def write_log(file: Path, views: int, files_a_page: int) -> None:
    with file.open("w") as log:
        for number, visit in enumerate(visits(views)):
            moment = time.gmtime(NEW_YEAR + number * 86400 // VIEWS_A_DAY)
            start = f"{visit.address} - - [{time.strftime('%d/%b/%Y:%H:%M:%S', moment)} +0000]"
            for path in (visit.path, *(f"/assets/{n}.css" for n in range(files_a_page))):
                log.write(f'{start} "GET {path} HTTP/1.1" 200 5120 "{visit.referrer or "-"}"'
                          f' "{visit.agent}"\n')


def imports(settings: Settings) -> Table:
    table = Table(f"Importing an access log with {len(AGENTS)} user agents that are not yet known",
                  ["Lines", "Of them views", "Lines a second", "Target", "Run again"])
    lines = settings.size(LINES)
    for files_a_page in (FILES_A_PAGE, 0):
        views = lines // (1 + files_a_page)
        with Memcounter(settings) as daemon:
            log = daemon.folder / "access.log"
            write_log(log, views, files_a_page)
            (added, seconds), (more, again) = (php("import", f"unix://{daemon.socket}", log)
                                               for _ in range(2))
            expect("views added by each run, and stored",
                   (added, more, int(daemon.ask("sum 9000-40"))), (views, 0, views))
        table.add(lines, views, lines / seconds, at_least(lines / seconds, IMPORT_TARGET, ""),
                  lines / again)
    return table


def bulk(settings: Settings) -> Table:
    table = Table("Other work on many views", ["Method", "Views", "Views a second"])
    count = settings.size(BULK_VIEWS)
    with Memcounter(settings) as daemon:
        results = php("bulk", f"unix://{daemon.socket}", count)
        expect("views that are left", int(daemon.ask("sum 9000-40")),
               2 * count - results["forget"][0])
    for name, (views, seconds) in results.items():
        table.add(f"`{name}`", views, views / seconds)
    return table


def run(settings: Settings) -> Iterator[Table]:
    subprocess.run([SCRIPTS.parents[1] / "php" / "install"], check=True)
    yield pages(settings)
    yield imports(settings)
    yield bulk(settings)
