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


def test_no_order_of_events_loses_an_acknowledged_write(tmp_path):
    report = search(tmp_path)
    assert "errors: 0" in report and "Search not completed" not in report, report


@pytest.mark.parametrize(
    "rule", ["WAITING", "FENCING", "A_QUORUM", "CATCHING_UP", "DOUBTING_A_RESTART"])
def test_each_rule_is_needed(rule, tmp_path):
    assert "assertion violated" in search(tmp_path, f"-DWITHOUT_{rule}")
