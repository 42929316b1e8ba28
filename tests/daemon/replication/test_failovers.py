"""Real Sentinels and HAProxy, with each daemon and Sentinel in a network namespace of its own."""

import pytest

from replication.failures import FAILURES
from replication.network import isolated
from support import process


def survive(failure, folder, size, *options):
    done = process.run(*isolated("-m", "replication.failures", failure, folder, size, *options),
                       timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "acknowledged writes are there, once each" in done.stdout


# With no --replica-acks, a primary that has lost its files cannot know that it had replicas.
NEEDS_THE_OPTION = ("bring_the_primary_back_empty", "kill_during_a_full_copy", "fail_over_twice")


@pytest.mark.parametrize("failure", FAILURES)
def test_three_daemons_lose_nothing(failure, tmp_path):
    survive(failure, tmp_path, 3, *(("--replica-acks", 1) if failure in NEEDS_THE_OPTION else ()))


@pytest.mark.parametrize("failure", ["kill_the_primary", "cut_off_the_primary"])
def test_two_daemons_lose_nothing(failure, tmp_path):
    survive(failure, tmp_path, 2)
