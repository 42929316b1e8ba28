"""Replies leave through io_uring where the kernel allows it, and are the same where it does not."""

import os
import re
import signal

import pytest

from service.outside import NO_LEAK_CHECK, children
from support import process
from support.wait import wait_until

CLIENTS = 100  # more than go to the kernel at once


def ask_at_once(pid, clients, request):
    """The daemon meets all the requests in one pass."""
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: process.status(pid)["State"][0] in "Tt", "the daemon to freeze")
    for number, client in enumerate(clients):
        client.send(f"echo {number};{request}\n")
    os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("fault", [None, "io_uring_setup:error=EPERM",
                                   "io_uring_enter:error=EAGAIN:when=2"])
def test_each_client_gets_its_own_reply_once(make_daemon, tmp_path, fault):
    trace = tmp_path / "trace"
    daemon = make_daemon(env=NO_LEAK_CHECK, prefix=[
        "strace", "-o", trace, "-e", "trace=io_uring_setup,io_uring_enter",
        *(["-e", f"inject={fault}"] if fault else [])]).start()
    pid, = children(daemon)
    try:
        clients = [daemon.connect() for _ in range(CLIENTS)]
        assert [client.ask("get 1") for client in clients] == ["N"] * CLIENTS

        # One client's socket is full, and another has gone, while the rest are answered.
        deaf = daemon.connect()
        deaf.run_all(f"inc 2-{level}" for level in range(20_000))
        page = deaf.ask("list 2")
        deaf.send("list 2\n" * 60)
        for _ in range(3):
            gone = daemon.connect()
            gone.send("inc 3\n")
            gone.close()
            ask_at_once(pid, clients, "get 1")
            assert [client.read_line() for client in clients] == [f"{n};N" for n in range(CLIENTS)]
        assert [deaf.read_line() for _ in range(60)] == [page] * 60
        assert [client.ask("get 1") for client in clients] == ["N"] * CLIENTS
    finally:
        os.kill(pid, signal.SIGTERM)
    assert daemon.wait() == 0

    calls = trace.read_text()
    had_ring = bool(re.search(r"^io_uring_setup\(.* = \d+$", calls, re.M))
    assert ("io_uring_enter(" in calls) == had_ring
    assert ("io_uring has refused" in daemon.log()) == (had_ring and fault is not None)
