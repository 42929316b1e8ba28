"""Clients, good and bad, for the tests of this folder."""

import http.client
import itertools
import select
import socket
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

from support.wait import PATIENCE, wait_until


class Bystander:
    """Keeps incrementing the counter 99 on a connection of its own, and checks each reply."""

    def __init__(self, daemon, password=None):
        self.client = daemon.connect()
        if password:
            assert self.client.ask(f"auth {password}") == "1"
        assert self.client.ask("set 99") == "0"
        self.count = 0
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(1)
        self._work = self._pool.submit(self._run)

    def _run(self):
        while not self._done.wait(0.005):
            assert self.client.ask("inc 99") == str(self.count + 1)
            self.count += 1

    def is_served(self, requests=10):
        """Waits until that many more requests have been answered."""
        goal = self.count + requests
        wait_until(lambda: self.count >= goal or self._work.done(), "the bystander to be served")
        assert not self._work.done(), self._work.exception()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        try:
            self.is_served(1)
        finally:
            self._done.set()
            self._pool.shutdown()


def reset(client):
    """Closes as the kernel does for a process that dies with replies unread."""
    client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


def send_until_blocked(client, request, bystander, most=256 << 20):
    """Repeats a request until the daemon has stopped reading. Returns how many went whole."""
    block = request * (65536 // len(request))
    sent = 0
    while True:
        if not is_writable(client):
            bystander.is_served(40)
            if not is_writable(client):
                return sent // len(request)
        sent += client.socket.send(block[sent % len(request):])
        assert sent < most, "the daemon keeps reading"


def is_writable(client):
    poll = select.poll()
    poll.register(client.socket, select.POLLOUT)
    return bool(poll.poll(0))


def fetch(address, path="/metrics", method="GET"):
    """One HTTP request. Returns the response, with its text as .text."""
    connection = http.client.HTTPConnection(*address, timeout=PATIENCE)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response
    finally:
        connection.close()


def scattered_increments():
    return (f"inc 5-{i * 0x9E3779B97F4A7C15 % 2**64}" for i in itertools.count())


def fill(client, count):
    """Makes that many counters under 5, with long keys and the value 1."""
    assert set(client.run_all(itertools.islice(scattered_increments(), count), 1000)) == {"1"}


def fill_to_the_limit(client):
    commands = scattered_increments()
    wait_until(lambda: "EIN" in client.run_all(itertools.islice(commands, 20_000)), "the limit")
