"""Checks failover.pml with spin."""

import shutil
from pathlib import Path

import pytest

from support import process

MODEL = Path(__file__).with_name("failover.pml")


def search(folder, *macros):
    shutil.copy(MODEL, folder)
    for command in (["spin", *macros, "-a", MODEL.name],
                    ["cc", "-O1", "-w", "-DSAFETY", "-DNOREDUCE", "-o", "pan", "pan.c"],
                    ["./pan", "-w22"]):
        done = process.run(*command, cwd=folder)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "too small" not in done.stdout
    return done.stdout


@pytest.mark.parametrize("fault", ["POWER_CUT", "WIPE"])
@pytest.mark.parametrize("nodes, listing", [(2, "LIST"), (2, "NO_LIST"), (3, "LIST")])
def test_no_order_of_events_loses_an_acknowledged_write(nodes, listing, fault, tmp_path):
    report = search(tmp_path, f"-DNODES={nodes}", f"-D{listing}", f"-D{fault}")
    assert "errors: 0" in report and "Search not completed" not in report, report


@pytest.mark.parametrize("rule, nodes, fault", [
    *((rule, 3, "NO_FAULT")
      for rule in ("WAITING", "FENCING", "A_QUORUM", "CATCHING_UP", "ONE_VOTE_A_TERM")),
    ("BARRING_THE_OLD_PRIMARY", 2, "NO_FAULT"),
    ("DOUBT", 2, "POWER_CUT"), ("DOUBT", 3, "POWER_CUT"),
    ("WAITING_TO_FOUND", 2, "WIPE"), ("WAITING_TO_FOUND", 3, "WIPE"), ("A_SURVEY", 3, "WIPE")])
def test_each_rule_is_needed(rule, nodes, fault, tmp_path):
    assert "assertion violated" in search(
        tmp_path, f"-DNODES={nodes}", f"-D{fault}", f"-DWITHOUT_{rule}")
