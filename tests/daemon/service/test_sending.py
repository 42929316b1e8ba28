"""The replies of one pass of the loop reach their clients, whatever becomes of the others."""

import os
import signal

from support import process
from support.wait import wait_until

CLIENTS = 100


def ask_at_once(pid, clients, request):
    """The daemon meets all the requests in one pass."""
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: process.status(pid)["State"][0] in "Tt", "the daemon to freeze")
    for number, client in enumerate(clients):
        client.send(f"echo {number};{request}\n")
    os.kill(pid, signal.SIGCONT)


def test_each_client_gets_its_own_reply_once(daemon):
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
        ask_at_once(daemon.pid, clients, "get 1")
        assert [client.read_line() for client in clients] == [f"{n};N" for n in range(CLIENTS)]
    assert [deaf.read_line() for _ in range(60)] == [page] * 60
    assert [client.ask("get 1") for client in clients] == ["N"] * CLIENTS
