"""Sends requests as EVAL over the connections of a redis-py client.

It borrows them from the client's pool, because the client's own methods send a command again
when a connection breaks, and that would count twice.
"""

import asyncio
import inspect
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from redis import exceptions

from . import _tasks, _threads

NAME = "the Redis client"

# redis-py turns the first word of these errors into a class.
_CODES = {
    "ReadOnlyError": "READONLY",
    "OutOfMemoryError": "OOM",
    "NoPermissionError": "NOPERM",
    "MasterDownError": "MASTERDOWN",
}


def _borrow(pool: Any) -> Any:
    """Before 5.3 redis-py needs a command's name here, and since then it warns of one."""
    name = inspect.signature(pool.get_connection).parameters.get("command_name")
    needs_name = name is not None and name.default is name.empty
    return pool.get_connection("EVAL") if needs_name else pool.get_connection()


def _eval(line: str, route: bytes | None) -> tuple[bytes | int, ...]:
    return (b"EVAL", line.encode(), 0) if route is None else (b"EVAL", line.encode(), 1, route)


def _error_reply(error: exceptions.ResponseError) -> str:
    text = str(error)
    has_code = text.partition(" ")[0].isupper()
    return f"-{text}" if has_code else f"-{_CODES.get(type(error).__name__, 'ERR')} {text}"


@contextmanager
def _as_connection_error() -> Iterator[None]:
    try:
        yield
    except exceptions.TimeoutError as error:
        raise TimeoutError from error
    except exceptions.RedisError as error:
        raise ConnectionError(str(error)) from error


class RedisLink:
    def __init__(self, pool: Any) -> None:
        self._pool = pool
        self._connection: Any = None  # until its calls are answered
        self._unanswered = 0
        self._own_timeout: float | None = None

    def open(self, deadline: float) -> None:
        with _as_connection_error():
            self._connection = _borrow(self._pool)
        _threads.time_left(deadline)  # connecting may have used it up

    def send(self, calls: list[_threads.Call], deadline: float) -> None:
        connection = self._connection
        self._unanswered = len(calls)
        self._own_timeout = connection._sock.gettimeout()
        with self._until(deadline):
            commands = connection.pack_commands([_eval(call.line, call.route) for call in calls])
            connection.send_packed_command(commands, check_health=False)

    def receive(self, deadline: float) -> list[str]:
        connection = self._connection
        with self._until(deadline):
            try:
                reply = connection.read_response(disable_decoding=True).decode("latin-1")
            except exceptions.ResponseError as error:
                reply = _error_reply(error)
        self._unanswered -= 1
        if not self._unanswered:
            connection._sock.settimeout(self._own_timeout)
            self._connection = None
            self._pool.release(connection)
        return [reply]

    def _until(self, deadline: float) -> AbstractContextManager[None]:
        # Its one public way to wait with a timeout, can_read, may decode the reply as text.
        self._connection._sock.settimeout(_threads.time_left(deadline))
        return _as_connection_error()

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.disconnect()
            self._pool.release(connection)


class RedisConnection(_tasks.Connection):
    """Takes calls until it has a connection, and gives that back once they are answered."""

    def __init__(self, pool: Any) -> None:
        super().__init__(NAME)
        self._pool = pool

    async def _run(self) -> None:
        connection = await _borrow(self._pool)
        answered = False
        try:
            calls = self._become_ready()
            self.retired = True
            commands = connection.pack_commands([_eval(call.line, call.route) for call in calls])
            await connection.send_packed_command(commands, check_health=False)
            for _ in calls:
                try:
                    data = await connection.read_response(disable_decoding=True)
                    self._deliver([data.decode("latin-1")])
                except exceptions.ResponseError as error:
                    self._deliver([_error_reply(error)])
            answered = True
        finally:
            await asyncio.shield(self._give_back(connection, answered))

    async def _give_back(self, connection: Any, answered: bool) -> None:
        if not answered:
            await connection.disconnect()  # or its next user would get a late reply
        await self._pool.release(connection)
