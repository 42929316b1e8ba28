"""Carries the calls of any number of threads over one connection."""

import os
import socket
import ssl
import threading
from collections.abc import Callable
from time import monotonic
from typing import Protocol

from ._address import Address, Lines, check_welcome
from ._errors import RequestError, broken, crowded

_IDLE = 0.001  # seconds after which a connection is checked before it is used
_SLACK = 0.001  # seconds by which a socket's timeout may be off


class Call:
    __slots__ = ("line", "outcome", "route", "sent")

    def __init__(self, line: str, route: bytes | None) -> None:
        self.line = line
        self.route = route
        self.sent = False
        self.outcome: str | RequestError | None = None


class Link(Protocol):
    """A way to the daemon, for one thread at a time. It is closed after any exception."""

    def open(self, deadline: float) -> None:
        """Makes sure of a connection, without sending a call."""

    def send(self, calls: list[Call], deadline: float) -> None:
        """Sends the calls in one write."""

    def receive(self, deadline: float) -> list[str]:
        """Waits for the next replies."""

    def close(self) -> None: ...


def time_left(deadline: float) -> float:
    if (left := deadline - monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left


class SocketLink:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._socket: socket.socket | None = None
        self._lines = Lines()
        self._used = 0.0

    def open(self, deadline: float) -> None:
        if self._socket and (monotonic() - self._used < _IDLE or _is_silent(self._socket)):
            return
        self.close()
        address = self._address
        if address.path:
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.settimeout(time_left(deadline))
            self._socket.connect(address.path)
        else:
            peer = address.host, address.port
            self._socket = socket.create_connection(peer, time_left(deadline))
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if address.tls:
            self._socket.settimeout(time_left(deadline))
            self._socket = address.tls.wrap_socket(self._socket, server_hostname=address.host)
        self._write(address.greeting, deadline)
        check_welcome(self.receive(deadline)[0])

    def send(self, calls: list[Call], deadline: float) -> None:
        self._write("".join([f"{call.line}\n" for call in calls]).encode(), deadline)

    def receive(self, deadline: float) -> list[str]:
        while data := self._until(deadline).recv(1 << 16):
            if replies := self._lines.feed(data):
                self._used = monotonic()
                return replies
        raise ConnectionError("the connection was closed")

    def _write(self, data: bytes, deadline: float) -> None:
        self._until(deadline).sendall(data)

    def _until(self, deadline: float) -> socket.socket:
        """Sets the socket's timeout, which is a system call, unless it is right already."""
        assert self._socket
        left, timeout = time_left(deadline), self._socket.gettimeout()
        if not timeout or abs(left - timeout) > _SLACK:
            self._socket.settimeout(left)
        return self._socket

    def close(self) -> None:
        """Says nothing to the peer, so a child of a fork leaves its parent's TLS session whole."""
        if self._socket:
            self._socket.close()
        self._socket = None
        self._lines = Lines()

    __del__ = close


def _is_silent(connection: socket.socket) -> bool:
    """False if the peer has closed the connection, as at a restart."""
    connection.setblocking(False)
    try:
        connection.recv(1)
    except OSError as error:
        return isinstance(error, (BlockingIOError, ssl.SSLWantReadError))
    return False


class _Turns:
    """While one thread uses the link, the calls of others gather. The newest of them then sends
    them all and reads their replies: its deadline is the latest, so it gives up on nobody early.
    """

    def __init__(self, link: Link, name: str, timeout: float, max_pending: int) -> None:
        self.pid = os.getpid()
        self._link = link
        self._name = name
        self._timeout = timeout
        self._max_pending = max_pending
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._unsent: list[Call] = []
        self._pending: set[Call] = set()
        self._leader: Call | None = None

    def ask(self, call: Call) -> str:
        try:
            with self._lock:
                if len(self._pending) >= self._max_pending:
                    raise crowded(self._name, self._max_pending)
                self._pending.add(call)
                deadline = monotonic() + self._timeout
                self._unsent.append(call)
                self._await_turn(call, deadline)
            if self._leader is call:
                self._lead(call, deadline)
        finally:
            with self._lock:
                self._pending.discard(call)
                if self._leader is call:
                    self._leader = None
                if not call.sent and call in self._unsent:
                    self._unsent.remove(call)
                if self._pending:
                    self._changed.notify_all()
        if isinstance(call.outcome, str):
            return call.outcome
        raise call.outcome or broken(self._name, TimeoutError(), call.sent)

    def _await_turn(self, call: Call, deadline: float) -> None:
        """Returns when the call leads, has an outcome, or is out of time."""
        while call.outcome is None and (left := deadline - monotonic()) > 0:
            if not self._leader and not call.sent and self._unsent[-1] is call:
                self._leader = call
                return
            self._changed.wait(left)

    def _lead(self, own: Call, deadline: float) -> None:
        calls = [own]
        try:
            self._link.open(deadline)
            with self._lock:
                count = self._unsent.index(own) + 1
                calls, self._unsent = self._unsent[:count], self._unsent[count:]
                for call in calls:
                    call.sent = True
            self._link.send(calls, deadline)
            unanswered = iter(calls)
            while own.outcome is None:
                for reply in self._link.receive(deadline):
                    if own.outcome is not None:
                        raise ConnectionError("a reply came that nobody asked for")
                    next(unanswered).outcome = reply
                if own.outcome is None:
                    with self._lock:
                        self._changed.notify_all()
        except BaseException as error:
            self._link.close()  # or a late reply would go to the next call
            for call in calls:
                if call.outcome is None:
                    call.outcome = broken(self._name, error, call.sent)
            if not isinstance(error, (OSError, RequestError)):
                raise

    def close(self) -> None:
        with self._lock:
            while self._leader:
                self._changed.wait(0.01)  # only calls are woken
            self._link.close()


class Transport:
    """Gives each process a link of its own."""

    def __init__(self, link: Callable[[], Link], name: str, timeout: float, limit: int) -> None:
        self._start: Callable[[], _Turns] = lambda: _Turns(link(), name, timeout, limit)
        self._turns = self._start()

    def _own(self) -> _Turns:
        if self._turns.pid != os.getpid():
            self._turns = self._start()
        return self._turns

    def ask(self, line: str, route: bytes | None) -> str:
        return self._own().ask(Call(line, route))

    def close(self) -> None:
        self._own().close()
