"""Real Sentinels and HAProxy, with each daemon and Sentinel in a network namespace of its own."""

import pytest

from replication.failures import FAILURES
from replication.network import isolated
from support import process


def survive(failure, folder, size, known_by):
    done = process.run(*isolated("-m", "replication.failures", failure, folder, size, known_by),
                       timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "acknowledged writes are there, once each" in done.stdout


@pytest.mark.parametrize("failure", FAILURES)
def test_three_daemons_lose_nothing(failure, tmp_path):
    survive(failure, tmp_path, 3, "names")


@pytest.mark.parametrize(
    "failure", ["kill_the_primary", "cut_off_the_primary", "bring_the_primary_back_empty"])
def test_two_daemons_lose_nothing(failure, tmp_path):
    survive(failure, tmp_path, 2, "addresses")


@pytest.mark.parametrize("failure", ["fail_over_twice", "bring_the_primary_back_empty"])
def test_three_daemons_with_no_list_of_peers_lose_nothing(failure, tmp_path):
    survive(failure, tmp_path, 3, "options")


def test_a_sentinel_that_mixes_names_and_addresses_does_no_harm(tmp_path):
    survive("fail_over_twice", tmp_path, 3, "both")
