import os
import sys

from service.outside import succeed
from support import build


def test_a_few_seconds_of_the_soak():
    report = succeed(sys.executable, "-B", build.SOURCE / "tests/soak", 2, env={
        **os.environ, "PYTHONPATH": str(build.SOURCE / "tests/daemon")})
    assert "10000 connections" in report and "counters are right" in report
    assert "failures in a cluster" in report
