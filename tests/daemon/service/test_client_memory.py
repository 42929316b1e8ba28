"""--max-client-memory: clients' buffers are capped together, while another client is served."""

import contextlib

import pytest

from redis_port.resp import OK, QUEUED, Resp, encode
from service.outside import MB, assert_growth_below
from service.peers import fill
from support.wait import in_parallel, wait_until

HALF_A_COMMAND = "*2\r\n$4\r\nECHO\r\n$8000000\r\n" + "x" * (4 * MB)
OPEN_TRANSACTION = encode("MULTI") + encode(["ECHO", "x" * MB]) * 4


def test_the_default_is_256_mb_and_an_idle_client_holds_nothing(client):
    fill(client, 1000)
    stats = client.stats()
    assert (stats["max_client_memory_bytes"], stats["client_memory_bytes"]) == (256 * MB, 0)


@pytest.mark.parametrize("text", [HALF_A_COMMAND, OPEN_TRANSACTION], ids=["command", "multi"])
def test_those_with_the_largest_buffers_are_closed(make_full_daemon, watch, text):
    daemon = make_full_daemon("--max-client-memory", 16)
    watch(daemon)
    client = daemon.connect()
    before = daemon.resident_bytes()
    with Resp(daemon.redis) as modest:
        assert modest.pipeline(["MULTI", "INCR 1"]) == [OK, QUEUED]
        hoarders = [daemon.connect(daemon.redis) for _ in range(30)]
        for hoarder in hoarders:
            with contextlib.suppress(ConnectionError):
                hoarder.send(text)
        wait_until(lambda: client.stats()["connections_evicted_total"] >= 26, "the evictions")
        assert 0 < client.stats()["client_memory_bytes"] <= 16 * MB
        assert modest.ask("EXEC") == [1]
    assert_growth_below(daemon, before, 48 * MB)
    assert "clients' buffers have reached --max-client-memory" in daemon.log()
    for hoarder in hoarders:
        hoarder.close()
    wait_until(lambda: client.stats()["client_memory_bytes"] == 0, "the buffers to be freed")


def test_big_replies_that_are_read_close_nobody(make_daemon):
    daemon = make_daemon("--max-client-memory", 16).start()
    client = daemon.connect()
    fill(client, 100_000)
    listing = client.ask("list 5")
    assert len(listing) * 20 > 32 * MB
    assert in_parallel(20, lambda _: daemon.ask("list 5") == listing) == [True] * 20
    assert client.stats()["connections_evicted_total"] == 0


def test_big_replies_that_are_not_read_do_not_stop_other_queries(make_full_daemon):
    daemon = make_full_daemon("--max-client-memory", 8)
    client = daemon.connect()
    fill(client, 100_000)
    for _ in range(8):
        daemon.connect(daemon.unix).send("list 5\n")
    wait_until(lambda: client.stats()["connections_evicted_total"] > 0, "an eviction")
    assert client.ask("list 5").count("=") == 100_000
    assert client.stats()["client_memory_bytes"] <= 8 * MB
