"""The benchmark. `make bench` runs every scenario; BENCH='...' passes these arguments."""

import argparse
import ctypes
import importlib
import os
import pkgutil
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import scenarios
from harness import compare, report, results
from harness.checks import INSTALL, Failure
from harness.settings import QUICK_DIVISOR, SHAPES, Settings

SCENARIOS = [module.name for module in pkgutil.iter_modules(scenarios.__path__)]
PR_SET_THP_DISABLE = 41


def count(text: str) -> int:
    number = int(text.replace(",", ""))
    if number < 1:
        raise ValueError(text)
    return number


def duration(text: str) -> float:
    if not 0 < float(text) <= 60:
        raise ValueError(text)
    return float(text)


def parse() -> tuple[list[str], Settings]:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("steps", nargs="*", metavar="STEP",
        help=f"a scenario ({', '.join(SCENARIOS)}), `all` of them (the default), `report`, "
        "which writes the saved results into doc/performance.md, or `compare`, which needs "
        "--against")
    add("--against", type=Path, metavar="PATH", help="the daemon of another build")
    add("--quick", action="store_true",
        help=f"1/{QUICK_DIVISOR} of the counters, in 2 short rounds: shows only that it works")
    add("--shape", choices=SHAPES, help="only this key shape")
    add("--counters", type=count, help="this many counters instead of a scenario's own number")
    add("--rounds", type=count, help="default: 3, and 15 with --against")
    add("--seconds", type=duration, help="of a round, up to 60; default: 0.3")
    add("--valkey", default=os.environ.get("VALKEY", "valkey-server"), metavar="PATH",
        help="a Redis-compatible server; default: $VALKEY, or valkey-server")
    add("--duckdb", default=os.environ.get("DUCKDB", "duckdb"), metavar="PATH",
        help="DuckDB's shell; default: $DUCKDB, or duckdb")
    add("--build", type=Path, default=os.environ.get("MEMCOUNTER_BUILD", "build"), metavar="DIR",
        help="the build folder; default: $MEMCOUNTER_BUILD, or build")
    given = parser.parse_intermixed_args()

    steps = [step for word in given.steps or ["all"]
             for step in (SCENARIOS if word == "all" else [word])]
    for step in set(steps) - {*SCENARIOS, "report", "compare"}:
        parser.error(f"no scenario is called {step}; there are {', '.join(SCENARIOS)}")
    if ("compare" in steps) != bool(given.against):
        parser.error("compare and --against go together")
    rounds = 2 if given.quick else 15 if given.against else 3
    return steps, Settings(given.build.resolve(), given.valkey, given.duckdb,
                           given.rounds or rounds,
                           given.seconds or (0.06 if given.quick else 0.3),
                           given.quick, given.shape, given.counters, given.against)


def run_scenario(name: str, settings: Settings) -> None:
    print(f"## {name}\n", flush=True)
    began = time.monotonic()
    tables = []
    for table in importlib.import_module(f"scenarios.{name}").run(settings):
        print(table.markdown(), flush=True)
        tables.append(table)
    results.save(settings, name, tables)
    print(f"({name} took {time.monotonic() - began:.0f} s)\n", flush=True)


def run_step(step: str, settings: Settings) -> str | None:
    """Returns what went wrong."""
    try:
        if step == "report":
            report.write(settings, SCENARIOS)
        elif step == "compare":
            print(compare.builds(settings).markdown())
        else:
            run_scenario(step, settings)
    except ModuleNotFoundError as error:
        return f"{error}: {INSTALL}"
    except subprocess.CalledProcessError as error:
        return f"{error}\n{os.fsdecode(error.stderr or error.output or '')}"
    except (Failure, OSError) as error:
        return str(error)
    return None


def main() -> int:
    steps, settings = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwinding stops the servers
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)  # every server inherits it
    if settings.quick:
        print("A quick run: its figures and verdicts mean little.\n")

    failed: list[str] = []
    for step in steps:
        if step == "report" and failed:
            break
        if fault := run_step(step, settings):
            print(f"bench: {step}: {fault}\n", file=sys.stderr, flush=True)
            failed.append(step)
    if failed:
        print(f"bench: failed: {' '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")
