"""A replica hides the keys that are due by its clock, and only its primary removes them."""

import time

import pytest

from redis_port.test_load import all_children_stuck, fill
from support import build


@pytest.fixture
def ahead(make_node, loner, clock):
    """A replica of `loner` for which two keys are due, though not yet for the primary."""
    clock.now_ms = round(time.time()) * 1000
    replica = make_node(of=loner, binary=build.RIGGED, env=clock.env).start()
    fill(loner, 100_000)
    loner.ask('inc "a"-":" 15;expire "a"-":" 1000;inc "h"-":"-"f";expire "h"-":" 1000')
    replica.wait_to_equal(loner)
    with loner.frozen():
        clock.advance(2000)
        yield replica


def test_no_read_of_them_waits_for_a_child_or_for_the_primary(ahead):
    script = "return {redis.call('EXISTS', 'a', 'h'), redis.call('DBSIZE')}"
    with all_children_stuck(ahead):
        assert ahead.redis("GET a") is None
        assert ahead.ask('get "a"-":";count "h"') == "N;0"
        assert ahead.redis(["EVAL", script, 0]) == [0, 0]


def test_they_stay_in_its_store_and_its_files(ahead, clock):
    assert ahead.ask('get "a"-":";count "h";flush') == "N;0;100000"
    assert ahead.stats()["counters"] == 100_002
    ahead.kill()
    clock.advance(-2000)
    assert ahead.start().ask('get "a"-":";count "h"') == "15;1"
