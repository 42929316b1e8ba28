"""A plain client of the native protocol."""

import itertools
import socket
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from support.wait import PATIENCE

PAGE = 20_000


def pairs(field):
    """The field `a=1,b=2` as {"a": 1, "b": 2}, in its order; `N` is empty."""
    if field == "N":
        return {}
    return {name: Decimal(value) if "." in value else int(value)
            for name, value in (pair.split("=") for pair in field.split(","))}


class Client:
    """One connection to (host, port), or to the path of a Unix socket."""

    def __init__(self, address, timeout=PATIENCE):
        if isinstance(address, tuple):
            self.socket = socket.create_connection(address, timeout)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        else:
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.settimeout(timeout)
            self.socket.connect(str(address))
        self._input = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self._input.close()
        self.socket.close()

    def send(self, data):
        """Sends exactly these bytes, or this text as Latin-1."""
        self.socket.sendall(data.encode("latin-1") if isinstance(data, str) else data)

    def finish_sending(self):
        self.socket.shutdown(socket.SHUT_WR)

    def read_line(self):
        """The next reply without its LF. Raises ConnectionError if the daemon hangs up first."""
        line = self._input.readline()
        if not line.endswith(b"\n"):
            raise ConnectionError(f"the connection ended after {line[:200]!r}")
        return line[:-1].decode("latin-1")

    def read_to_end(self):
        """All the text that comes until the daemon closes or resets the connection."""
        received = bytearray()
        try:
            while chunk := self._input.read1():
                received += chunk
        except ConnectionResetError:
            pass
        return received.decode("latin-1")

    def ask(self, request):
        """Sends one request, adding the LF, and returns its reply."""
        self.send(request + "\n")
        return self.read_line()

    def pipeline(self, requests):
        """Sends all the requests without waiting, and returns their replies."""
        requests = list(requests)
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(self.send, "".join(request + "\n" for request in requests))
            replies = [self.read_line() for _ in requests]
            sending.result()
        return replies

    def run_all(self, commands, per_request=100):
        """Runs any number of commands, batched into requests, and returns their fields."""
        commands = iter(commands)
        requests = iter(lambda: ";".join(itertools.islice(commands, per_request)), "")
        return [field for reply in self.pipeline(requests) for field in reply.split(";")]

    def stats(self):
        return pairs(self.ask("stats"))

    def counters(self, pattern="*"):
        """Every match as {key: value} in key order, fetched page by page."""
        found = {}
        after = ""
        while page := pairs(self.ask(f"list {pattern} {PAGE}{after}")):
            found.update(page)
            after = " " + next(reversed(page))
        return found
