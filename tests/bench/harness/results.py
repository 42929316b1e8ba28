"""Saved results: one JSON file a scenario. Trials are kept apart from full-size runs."""

import json
import os
import platform
import re
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from harness.checks import Failure
from harness.settings import Settings
from harness.table import Table


@dataclass
class Result:
    tables: list[Table]
    machine: str
    method: str
    versions: list[str]


def folder(settings: Settings) -> Path:
    return settings.programs / ("results" if settings.full_size else "trials")


def _machine(settings: Settings) -> str:
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    disk = subprocess.check_output(["df", "--output=fstype", settings.programs], text=True)
    return (f"{cpu[0] if cpu else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"{memory:.0f} GiB, {disk.split()[-1]}, "
            f"{platform.freedesktop_os_release()['PRETTY_NAME']}, "
            f"Linux {platform.release().split('-')[0]}")


def save(settings: Settings, scenario: str, tables: list[Table]) -> None:
    method = f"{settings.rounds} rounds of {settings.seconds:g} s"
    result = Result(tables, _machine(settings), method, sorted(settings.versions))
    folder(settings).mkdir(exist_ok=True)
    (folder(settings) / f"{scenario}.json").write_text(json.dumps(asdict(result), indent=1))


def read(settings: Settings, scenario: str) -> Result:
    path = folder(settings) / f"{scenario}.json"
    if not path.exists():
        raise Failure(f"{path} is missing: run the scenario {scenario} first")
    fields = json.loads(path.read_text())
    return Result([Table(**table) for table in fields.pop("tables")], **fields)
