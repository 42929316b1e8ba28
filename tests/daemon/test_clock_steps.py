"""A wall clock that steps back lengthens what is alive and revives nothing."""

import pytest

from support.daemon import Daemon
from support.wait import wait_until


def test_a_deadline_stays_at_its_wall_clock_time(timed_daemon, clock):
    client = timed_daemon.connect()
    client.ask("once 1 10")
    clock.advance(-100)
    assert client.ask("ttl 1;once 2 10") == "110;1"
    clock.advance(10)
    assert client.ask("ttl 1;get 2") == "100;N"


def test_a_clock_that_was_far_ahead_leaves_no_trace(timed_daemon, clock):
    client = timed_daemon.connect()
    client.ask("once 1 10")
    clock.advance(10**9)
    wait_until(lambda: client.stats()["counters"] == 0, "the counter to expire")
    clock.advance(-10**9)
    client.ask("once 2 10")
    client = timed_daemon.kill_and_restart().connect()
    assert client.ask("list *;ttl 2") == "2=1;10"
    clock.advance(10)
    assert client.ask("list *") == "N"


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
def test_nothing_comes_back_when_the_clock_steps_in_mid_expiry(timed_daemon, clock, end):
    client = timed_daemon.connect()
    client.run_all((f"once 1-{level} 60" for level in range(100_000)), per_request=2000)
    clock.advance(60)
    assert client.ask("get 1-99999") == "N"
    clock.advance(-3600)
    assert client.ask("get 1-99998;inc 1-99997 5;ttl 1-99997") == "N;5;N"
    end(timed_daemon)
    assert timed_daemon.start().connect().counters() == {"1-99997": 5}


@pytest.mark.parametrize("save", ["stop", "flush"])
def test_a_data_file_written_in_mid_expiry_revives_nothing(timed_daemon, clock, save):
    client = timed_daemon.connect()
    client.run_all((f"once 1-{level} 60" for level in range(100_000)), per_request=2000)
    clock.advance(60)
    assert client.ask("get 1-99999") == "N"
    if save == "flush":
        client.ask("flush")
        timed_daemon.kill()
    else:
        timed_daemon.stop()
    clock.advance(-3600)
    assert timed_daemon.start().ask("count 1") == "0"
