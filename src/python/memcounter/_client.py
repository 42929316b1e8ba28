"""The two clients. Their methods are made from the commands, so each is declared once."""

import copy
import functools
import inspect
import ssl
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar, overload

from . import _compound, _tasks, _threads
from ._address import Address
from ._commands import Command, Estimates, Request
from ._syntax import VALUE_MAX, Key, Pattern, ReadLevel, Value, integer, spell_route

DEFAULT_ADDRESS = "tcp://127.0.0.1:11711"

P = ParamSpec("P")
T = TypeVar("T")
Self = TypeVar("Self", bound="_Base")
Counter: TypeAlias = tuple[tuple[ReadLevel, ...], Value]


class RedisClient(Protocol):
    """A client of redis-py."""

    @property
    def connection_pool(self) -> Any: ...


class _Base:
    _route: bytes | None = None

    def __init__(
        self,
        address: str | RedisClient = DEFAULT_ADDRESS,
        *,
        timeout: float = 1.0,
        password: str | None = None,
        tls: ssl.SSLContext | None = None,
        max_pending: int = 100_000,
    ) -> None:
        """
        address: tcp://HOST:PORT, tls://HOST:PORT, unix:///PATH, or a client of redis-py
        timeout: seconds for a whole call, with connecting
        max_pending: how many calls may wait at once
        """
        if not 0 < timeout <= 86400:
            raise ValueError(f"the timeout must be above 0 and at most 86400 s, not {timeout}")
        max_pending = integer("max_pending", max_pending, 1, VALUE_MAX)
        if isinstance(address, str):
            self._use_address(Address(address, password, tls), timeout, max_pending)
        elif not hasattr(address, "connection_pool"):
            raise TypeError(f"an address is a str or a Redis client, not {type(address).__name__}")
        elif password is not None or tls:
            raise ValueError("give the password and TLS settings to the Redis client")
        elif inspect.iscoroutinefunction(address.connection_pool.release) != isinstance(
            self, AsyncClient
        ):
            raise TypeError("Client takes a redis.Redis, and AsyncClient a redis.asyncio.Redis")
        else:
            self._use_pool(address.connection_pool, timeout, max_pending)

    def _use_address(self, address: Address, timeout: float, max_pending: int) -> None:
        raise NotImplementedError

    def _use_pool(self, pool: Any, timeout: float, max_pending: int) -> None:
        raise NotImplementedError

    def shard(self: Self, levels: Key) -> Self:
        """This client, with every call sent to the shard that a proxy picks for these levels."""
        view = copy.copy(self)
        view._route = spell_route(levels)
        return view


def _blocking(build: Callable[P, Request[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        request = build(*args, **kwargs)
        return request._result(self._transport.ask(request.text, self._route))

    _describe(method, build)
    return method


def _awaitable(
    build: Callable[P, Request[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        request = build(*args, **kwargs)
        return request._result(await self._transport.ask(request.text, self._route))

    _describe(method, build)
    return method


def _describe(method: Any, build: Callable[..., object]) -> None:
    """Gives a method the name, docstring and parameters that help() and mocks look for."""
    parameters = inspect.signature(build).parameters.values()
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__signature__ = inspect.Signature([own, *parameters])
    method.__name__, method.__doc__ = build.__name__, build.__doc__


class Client(_Base):
    """A client that blocks. Threads may share it, and it may be made before a fork.

    It connects on first use, and again after a failure. A bad argument raises ValueError or
    TypeError before anything is sent. Every other failure is a RequestError.
    """

    def _use_address(self, address: Address, timeout: float, max_pending: int) -> None:
        link = functools.partial(_threads.SocketLink, address)
        self._transport = _threads.Transport(link, str(address), timeout, max_pending)

    def _use_pool(self, pool: Any, timeout: float, max_pending: int) -> None:
        from ._redis import NAME, RedisLink

        self._transport = _threads.Transport(lambda: RedisLink(pool), NAME, timeout, max_pending)

    get = _blocking(Command.get)
    set = _blocking(Command.set)
    inc = _blocking(Command.inc)
    dec = _blocking(Command.dec)
    add = _blocking(Command.add)
    put = _blocking(Command.put)
    max = _blocking(Command.max)
    min = _blocking(Command.min)
    sum = _blocking(Command.sum)
    count = _blocking(Command.count)
    list = _blocking(Command.list)
    group = _blocking(Command.group)
    top = _blocking(Command.top)
    rank = _blocking(Command.rank)
    distinct = _blocking(Command.distinct)
    index = _blocking(Command.index)
    unindex = _blocking(Command.unindex)
    indexed = _blocking(Command.indexed)
    delete = _blocking(Command.delete)
    see = _blocking(Command.see)
    sketch = _blocking(Command.sketch)
    at_least = _blocking(Command.at_least)
    below = _blocking(Command.below)
    once = _blocking(Command.once)
    rate = _blocking(Command.rate)
    expire = _blocking(Command.expire)
    ttl = _blocking(Command.ttl)
    keep = _blocking(Command.keep)
    flush = _blocking(Command.flush)
    stats = _blocking(Command.stats)
    batch = _blocking(_compound.batch)
    charge = _blocking(_compound.charge)
    limit = _blocking(_compound.limit)
    ping = _blocking(_compound.ping)

    @overload
    def uniques(self, pattern: Pattern) -> int: ...

    @overload
    def uniques(self, pattern: Pattern, depth: int) -> Estimates: ...

    def uniques(self, pattern: Pattern, depth: Any = None) -> Any:
        """Estimates the different members of the matching sketches, in all or by level."""
        command = Command.uniques(pattern, depth)
        return command._result(self._transport.ask(command.text, self._route))

    def iterate(self, pattern: Pattern, page_size: int = 10_000) -> Iterator[Counter]:
        """Pages through a list of any length. Each page is a request of its own."""
        after = None
        while page := self.list(pattern, page_size, after):
            yield from page.items()
            if len(page) < page_size:
                break
            after = next(reversed(page))

    def close(self) -> None:
        """Closes the connection, once it is not in use. A later call opens another."""
        self._transport.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base):
    """Client for asyncio. It may be made outside an event loop, and used in several.

    A call that is cancelled before it was sent is dropped. After that it may still be applied.
    """

    def _use_address(self, address: Address, timeout: float, max_pending: int) -> None:
        connect = functools.partial(_tasks.SocketConnection, address)
        self._transport = _tasks.Transport(connect, str(address), timeout, max_pending)

    def _use_pool(self, pool: Any, timeout: float, max_pending: int) -> None:
        from ._redis import NAME, RedisConnection

        connect = functools.partial(RedisConnection, pool)
        self._transport = _tasks.Transport(connect, NAME, timeout, max_pending)

    get = _awaitable(Command.get)
    set = _awaitable(Command.set)
    inc = _awaitable(Command.inc)
    dec = _awaitable(Command.dec)
    add = _awaitable(Command.add)
    put = _awaitable(Command.put)
    max = _awaitable(Command.max)
    min = _awaitable(Command.min)
    sum = _awaitable(Command.sum)
    count = _awaitable(Command.count)
    list = _awaitable(Command.list)
    group = _awaitable(Command.group)
    top = _awaitable(Command.top)
    rank = _awaitable(Command.rank)
    distinct = _awaitable(Command.distinct)
    index = _awaitable(Command.index)
    unindex = _awaitable(Command.unindex)
    indexed = _awaitable(Command.indexed)
    delete = _awaitable(Command.delete)
    see = _awaitable(Command.see)
    sketch = _awaitable(Command.sketch)
    at_least = _awaitable(Command.at_least)
    below = _awaitable(Command.below)
    once = _awaitable(Command.once)
    rate = _awaitable(Command.rate)
    expire = _awaitable(Command.expire)
    ttl = _awaitable(Command.ttl)
    keep = _awaitable(Command.keep)
    flush = _awaitable(Command.flush)
    stats = _awaitable(Command.stats)
    batch = _awaitable(_compound.batch)
    charge = _awaitable(_compound.charge)
    limit = _awaitable(_compound.limit)
    ping = _awaitable(_compound.ping)

    @overload
    async def uniques(self, pattern: Pattern) -> int: ...

    @overload
    async def uniques(self, pattern: Pattern, depth: int) -> Estimates: ...

    async def uniques(self, pattern: Pattern, depth: Any = None) -> Any:
        """Estimates the different members of the matching sketches, in all or by level."""
        command = Command.uniques(pattern, depth)
        return command._result(await self._transport.ask(command.text, self._route))

    async def iterate(self, pattern: Pattern, page_size: int = 10_000) -> AsyncIterator[Counter]:
        """Pages through a list of any length. Each page is a request of its own."""
        after = None
        while page := await self.list(pattern, page_size, after):
            for counter in page.items():
                yield counter
            if len(page) < page_size:
                break
            after = next(reversed(page))

    async def close(self) -> None:
        """Waits for this loop's calls, and closes its connection. A later call opens another."""
        await self._transport.close()

    async def __aenter__(self: Self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
