"""HTTP on the counter ports, and bad HTTP on the metrics port, while another client is served."""

import contextlib

import pytest

from service.outside import MB, assert_growth_below, assert_idle, descriptors
from service.peers import fetch, reset
from support.wait import wait_until

BODY = "inc 1\r\nINCR 1\r\n"


@pytest.fixture
def daemon(make_full_daemon):
    return make_full_daemon()


def send_and_read(client, text):
    with contextlib.suppress(ConnectionError):
        client.send(text)
    return client.read_to_end()


@pytest.mark.parametrize("port", ["address", "unix", "redis"])
def test_a_web_page_cannot_post_commands(daemon, watch, port):
    watch(daemon)
    for head in ("POST / HTTP/1.1\r\nHost: localhost", "GET /;inc%201 HTTP/1.0", "hOST: localhost",
                 "POST /" + "a" * 200_000 + " HTTP/1.1"):
        send_and_read(daemon.connect(getattr(daemon, port)), f"{head}\r\n\r\n{BODY}")
        assert daemon.ask("get 1") == "N"
    assert "sent HTTP to a counter port" in daemon.log()


@pytest.mark.parametrize("start, rest", [
    ("GET /", "a"), ("GET /metrics HTTP/1.1\r\nA: ", "a"),
    ("GET /metrics HTTP/1.1\r\n", "A: b\r\n"),
    ("GET /metrics HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n", "a"),
    ("GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", "0"), ("", "\0\xff\n")],
    ids=["path", "header", "headers", "body", "chunk", "noise"])
def test_an_oversized_request_for_metrics_is_cut_off(daemon, watch, start, rest):
    bystander = watch(daemon)
    before = daemon.resident_bytes()
    client = daemon.connect(daemon.metrics)
    client.socket.setblocking(False)
    client.socket.send((start + rest * MB).encode("latin-1"))
    assert_idle(daemon, bystander)
    client.socket.settimeout(30)
    assert "memcounter_" not in client.read_to_end()
    assert_growth_below(daemon, before, MB)
    assert fetch(daemon.metrics).status == 200


def test_bytes_after_a_request_for_metrics_cost_nothing(daemon, watch):
    bystander = watch(daemon)
    client = daemon.connect(daemon.metrics)
    client.send("GET /metrics HTTP/1.1\r\n\r\n" * 2000)
    assert_idle(daemon, bystander)
    assert client.read_to_end().count("200 OK") == 1


def test_slow_requests_for_metrics_are_few_and_brief(daemon, watch):
    bystander = watch(daemon)
    usual = len(descriptors(daemon))
    slow = [daemon.connect(daemon.metrics) for _ in range(200)]
    for client in slow[:100]:
        reset(client)
    assert fetch(daemon.metrics).status == 200
    wait_until(lambda: len(descriptors(daemon)) <= usual + 16, "all but the newest to go", 3)

    def trickles_in_vain():
        bystander.is_served()
        try:
            slow[-1].send("G")
        except ConnectionError:
            return True

    wait_until(trickles_in_vain, "the slow client to be closed", 30)
    wait_until(lambda: len(descriptors(daemon)) == usual, "every descriptor to come back", 30)


def test_a_burst_on_the_metrics_port_leaves_the_pool_its_descriptors(make_full_daemon, watch):
    daemon = make_full_daemon("-c", 10, prefix=["prlimit", "--nofile=50:"])
    watch(daemon)
    with daemon.frozen():
        for _ in range(200):
            daemon.connect(daemon.metrics).send("G" * 8000)
        client = daemon.connect()
    assert client.ask("get 1") == "N"
    assert fetch(daemon.metrics).status == 200
    assert "cannot accept" not in daemon.log()
