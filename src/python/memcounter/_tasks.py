"""Carries the calls of asyncio's tasks. Those made in one pass of the loop share a write."""

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable

from ._address import Address, Lines, check_welcome
from ._errors import RequestError, broken, crowded


class Call:
    __slots__ = ("deadline", "line", "reply", "route")
    deadline: float

    def __init__(self, line: str, route: bytes | None, reply: "asyncio.Future[str]") -> None:
        self.line = line
        self.route = route
        self.reply = reply

    def fail(self, error: RequestError) -> None:
        if not self.reply.done():
            self.reply.set_exception(error)


class Connection(ABC):
    """Hands out replies in the order of the calls. A timeout retires it: it then takes no new
    calls, and closes when those that it has are answered or out of time.
    """

    def __init__(self, name: str) -> None:
        self.calls: deque[Call] = deque()
        self.retired = False
        self._name = name
        self._ready = False  # once it is, all its calls have been sent
        self._late = 0  # replies still to come for calls that timed out
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self.task = self._loop.create_task(self._run())
        self.task.add_done_callback(self._end)

    @abstractmethod
    async def _run(self) -> None:
        """Connects, and lasts as long as the connection. Cancelling it closes the connection."""

    def add(self, calls: list[Call]) -> None:
        self.calls += calls
        self._timer = self._timer or self._loop.call_at(calls[0].deadline, self._expire)

    def retire(self) -> None:
        self.retired = True
        if not self.calls:
            self.task.cancel()

    def _become_ready(self) -> list[Call]:
        """Gives the calls to send, which leaves out those that were cancelled meanwhile."""
        self._ready = True
        self.calls = deque(call for call in self.calls if not call.reply.done())
        if self.retired:
            self.retire()
        return list(self.calls)

    def _deliver(self, replies: Iterable[str]) -> None:
        for reply in replies:
            if self._late:
                self._late -= 1
            elif not self.calls:
                raise ConnectionError("a reply came that nobody asked for")
            elif not (future := self.calls.popleft().reply).done():
                future.set_result(reply)
        if self.retired:
            self.retire()

    def _expire(self) -> None:
        while self.calls and self.calls[0].deadline <= self._loop.time():
            self.calls.popleft().fail(broken(self._name, TimeoutError(), self._ready))
            self._late += self._ready
            self.retire()
        self._timer = None
        if self.calls:
            self._timer = self._loop.call_at(self.calls[0].deadline, self._expire)

    def _end(self, task: "asyncio.Task[None]") -> None:
        self.retired = True
        if self._timer:
            self._timer.cancel()
        cause = None if task.cancelled() else task.exception()
        cause = cause or ConnectionError("the connection was closed")
        while self.calls:
            self.calls.popleft().fail(broken(self._name, cause, self._ready))


class SocketConnection(Connection, asyncio.Protocol):
    def __init__(self, address: Address) -> None:
        super().__init__(str(address))
        self._address = address
        self._lines = Lines()
        self._lost: asyncio.Future[Exception | None] = self._loop.create_future()

    async def _run(self) -> None:
        address = self._address
        if address.path:
            await self._loop.create_unix_connection(lambda: self, address.path)
        else:
            await self._loop.create_connection(
                lambda: self, address.host, address.port, ssl=address.tls
            )
        try:
            if error := await self._lost:
                raise error
        finally:
            self._transport.abort()

    def add(self, calls: list[Call]) -> None:
        super().add(calls)
        if self._ready:
            self._write(calls)

    def _write(self, calls: list[Call]) -> None:
        self._transport.write("".join([f"{call.line}\n" for call in calls]).encode())

    def connection_made(self, transport: asyncio.WriteTransport) -> None:  # type: ignore[override]
        self._transport = transport
        transport.write(self._address.greeting)

    def data_received(self, data: bytes) -> None:
        replies = self._lines.feed(data)
        try:
            if self._ready:
                self._deliver(replies)
            elif replies and not self._lost.done():
                check_welcome(replies[0])
                self._write(self._become_ready())
        except (ConnectionError, RequestError) as error:
            self.connection_lost(error)

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.retired = True
        if not self._lost.done():
            self._lost.set_result(exc)


class _Outbox:
    """The calls and connections of one event loop."""

    def __init__(self, transport: "Transport") -> None:
        self.gathered: list[Call] = []
        self._transport = transport
        self._connections: list[Connection] = []

    def send(self) -> None:
        transport = self._transport
        calls, self.gathered = [call for call in self.gathered if not call.reply.done()], []
        self._connections = [each for each in self._connections if each.calls or not each.retired]
        room = transport.max_pending - sum(len(each.calls) for each in self._connections)
        for call in calls[room:]:
            call.fail(crowded(transport.name, transport.max_pending))
        if calls := calls[:room]:
            deadline = asyncio.get_running_loop().time() + transport.timeout
            for call in calls:
                call.deadline = deadline
            if not self._connections or self._connections[-1].retired:
                self._connections.append(transport.connect())
            self._connections[-1].add(calls)

    async def close(self) -> None:
        self.send()
        for connection in self._connections:
            connection.retire()
        if self._connections:
            await asyncio.wait([connection.task for connection in self._connections])


class Transport:
    """Gives each event loop, and so each thread and process, connections of its own."""

    def __init__(
        self, connect: Callable[[], Connection], name: str, timeout: float, max_pending: int
    ) -> None:
        self.connect = connect
        self.name = name
        self.timeout = timeout
        self.max_pending = max_pending
        self._outboxes: dict[asyncio.AbstractEventLoop, _Outbox] = {}

    def ask(self, line: str, route: bytes | None) -> "asyncio.Future[str]":
        loop = asyncio.get_running_loop()
        outbox = self._outboxes.get(loop) or self._add_outbox(loop)
        if not outbox.gathered:
            # Unlike call_soon, this runs after the loop has seen whether the peer has gone.
            loop.call_later(0, outbox.send)
        reply: asyncio.Future[str] = loop.create_future()
        outbox.gathered.append(Call(line, route, reply))
        return reply

    def _add_outbox(self, loop: asyncio.AbstractEventLoop) -> _Outbox:
        for other in list(self._outboxes):
            if other.is_closed():
                self._outboxes.pop(other, None)
        return self._outboxes.setdefault(loop, _Outbox(self))

    async def close(self) -> None:
        if outbox := self._outboxes.get(asyncio.get_running_loop()):
            await outbox.close()
