"""atleast, below and once."""

import pytest


def test_the_bounds(client):
    client.ask("set 1 5")
    assert client.pipeline(["atleast 1 5", "atleast 1 6", "below 1 6", "below 1 5"]) == \
        ["5", "F", "5", "F"]


def test_a_missing_counter_is_zero_and_stays_missing(client):
    assert client.pipeline(["atleast 1 0", "atleast 1 1", "below 1 1", "below 1 0", "get 1"]) == \
        ["0", "F", "0", "F", "N"]


def test_once_fails_on_any_counter(client):
    assert client.pipeline(["once 1", "once 1", "set 2 0;once 2 5", "get 1;get 2;ttl 1;ttl 2"]) == \
        ["1", "F", "0;F", "1;0;N;N"]


def test_earlier_commands_stand_and_later_ones_are_skipped(client):
    assert client.ask("inc 1;below 1 1;inc 2;get 1;list *;del 1;stats;") == "1;F;S;S;S;S;S;"
    assert client.ask("list *") == "1=1"


@pytest.mark.parametrize("guard", ["atleast {} 0", "below {} 9", "once {}"])
def test_a_guard_on_a_branch_or_under_a_counter_stops_the_request(client, guard):
    client.ask("inc 1-1")
    for key in ("1", "1-1-1"):
        assert client.ask(guard.format(key) + ";inc 2") == "I;S"
    assert client.ask("list *") == "1-1=1"


def test_a_write_that_fails_stops_nothing(client):
    assert client.ask(f"once 1;inc 1-1;inc 1 {2**63 - 1};inc 2") == "1;I;O;1"


def test_a_stopped_request_is_replayed_as_it_ran(daemon):
    assert daemon.ask("inc 1;once 2;once 2;inc 3") == "1;1;F;S"
    assert daemon.kill_and_restart().ask("list *") == "1=1,2=1"
