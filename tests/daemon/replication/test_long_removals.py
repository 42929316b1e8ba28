"""A replica follows a long del, and the writes after it."""

import itertools
import random

import pytest

from counting.test_long_removal_model import LONG_DELS, SHAPES
from model.levels import spell
from support.wait import wait_until
from test_memory import limit, needs_plain_memory, requests


@pytest.mark.parametrize("shape", SHAPES)
def test_random_writes_after_long_dels_leave_both_stores_the_same(primary, replica, shape):
    draw = random.Random(shape)

    def write():
        key = SHAPES[shape](draw)
        branch = spell(key[:draw.randint(2, len(key))])
        return draw.choice((f"inc {spell(key)}", f"once {spell(key)}-1 900", f"inc {branch}",
                            f"expire {branch} 900", f"del {branch}", f"del {branch}-* 3"))

    with primary.connect() as client:
        for _ in range(6):
            keys = (spell(SHAPES[shape](draw)) for _ in range(4000))
            client.run_all(f"inc {key};expire {key} 900" for key in keys)
            removal = draw.choice([*LONG_DELS, "del 5-*-*-* 2000"])
            client.ask(";".join([removal, *(write() for _ in range(100))]))
            replica.wait_to_equal(primary)


@needs_plain_memory
def test_a_replica_that_lags_frees_deleted_counters_before_it_runs_out_of_memory(make_node):
    primary = make_node("--replica-acks", "0", prefix=limit(260)).start()
    replica = make_node(of=primary, prefix=limit(260)).start()
    primary.wait_for_replicas(1)
    client = primary.connect()
    for request in requests("once {} 9999"):
        if client.ask(request) == "EIN":
            break
    replica.wait_to_equal(primary)
    with replica.frozen():
        client.ask("del *-*-*-*")
        for made in itertools.count():
            key = "-".join(f'"{level:>8}{made:>1016}"' for level in range(16))
            if client.ask(f"inc {key}") == "EIN":
                break
    assert made > 2000
    wait_until(lambda: replica.stats()["counters"] == made, "the replica to catch up")
