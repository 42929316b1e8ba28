"""Every method of both clients, against a real daemon."""

import asyncio
import decimal
import enum
import inspect
import pickle
import random
import uuid
from decimal import Decimal

import pytest
import redis
from memcounter import AsyncClient, Batch, Charge, Client, Command, Level, RequestError
from support import build
from support.clock import Clock
from support.wait import PATIENCE, in_parallel


class Awaited:
    """An AsyncClient whose every call runs in an event loop of its own."""

    def __init__(self, address):
        self._client = AsyncClient(address, timeout=PATIENCE)

    def __getattr__(self, name):
        return lambda *args, **named: asyncio.run(getattr(self._client, name)(*args, **named))

    def iterate(self, *args):
        async def collect():
            return [counter async for counter in self._client.iterate(*args)]

        return asyncio.run(collect())


@pytest.fixture(params=["blocking", "asyncio"])
def client(request, daemon):
    is_blocking = request.param == "blocking"
    return Client(daemon.url, timeout=PATIENCE) if is_blocking else Awaited(daemon.url)


def test_every_command_is_a_method_of_both_clients():
    names = {name for name in vars(Command) if not name.startswith("_")}
    assert "inc" in names and names <= vars(Client).keys() & vars(AsyncClient).keys()
    assert list(inspect.signature(Client().inc).parameters) == ["key", "by"]
    assert inspect.iscoroutinefunction(AsyncClient.inc)


def test_counters(client):
    assert [client.get(["a", 1]), client.set(["a", 1]), client.set(["a", 1], 5)] == [None, 0, 5]
    assert [client.inc(("a", "1")), client.inc(["a", 1], by=4), client.dec(["a", 1])] == [6, 10, 9]
    assert [client.max(["a", 1], 3), client.min(["a", 1], "2.5")] == [9, Decimal("2.5")]
    assert repr([client.put("b", 1000), client.add("b", 1.8), client.dec("b", 1002)]) == repr(
        [Decimal(1000), Decimal("1001.8"), Decimal("-0.2")])
    assert [client.expire("b", 600), client.expire("c", 600)] == [600, None]
    assert 0 < client.ttl("b") <= 600
    assert [client.keep("b"), client.keep("b"), client.ttl("b")] == [True, False, None]
    assert [client.flush(), client.stats()["counters"], client.ping()] == [2, 2, None]


def test_queries(client, daemon):
    daemon.ask('set "v"-1-"/a" 5;set "v"-1-"/b" 9;put "v"-2-"/a" 0.5;set "v"-2-7 1')
    assert [client.sum("v"), client.count(["v", Level.range(2, 9)])] == [Decimal("15.5"), 2]
    assert client.sum(["v", Level.any(), Level.prefix("/")]) == Decimal("14.5")
    assert client.sum(["v", Level.any(), Level.between("/b", "/c")]) == 9
    assert client.group("v", 2) == {1: 14, 2: Decimal("1.5")}
    assert list(client.top("v", 3).items()) == [("/b", 9), ("/a", Decimal("5.5")), (7, 1)]
    assert client.top("v", 3, limit=1, skip=2) == {7: 1}
    assert [client.rank("v", 3, "/a"), client.rank("v", 3, "/c")] == [2, None]
    assert client.distinct("v", 3) == 3
    assert client.list(["v", 2], 1) == {("v", 2, 7): 1}
    assert client.list(["v", 2], after=["v", 2, 7]) == {("v", 2, "/a"): Decimal("0.5")}
    assert [client.delete(["v", 2], 1), client.delete("v"), client.list("v")] == [1, 3, {}]


def test_indexes(client):
    client.inc(["v", 1])
    assert [client.indexed("v"), client.index("v"), client.indexed("v")] == [False, True, True]
    assert [client.index("w"), client.unindex("v"), client.unindex("v")] == [False, True, False]


def test_sketches(client):
    assert [client.see(["s", 1], "ann"), client.see(["s", 1], "ann")] == [True, False]
    client.see(["s", 2], "ann")
    assert [client.uniques("s"), client.uniques("s", 2)] == [1, {1: 1, 2: 1}]
    assert len(client.sketch("s")) == 1


def test_guards(client):
    client.put("a", "2.5")
    assert [client.at_least("a", 2.5), client.at_least("a", 3)] == [True, False]
    assert [client.below("a", 3), client.below("a", 2.5), client.below("z", 1)] == [
        True, False, True]
    assert [client.once("e", 60), client.once("e")] == [True, False]
    assert [client.rate("r", 2, 86400, cost=2), client.rate("r", 2, 86400)] == [True, False]


def test_any_bytes_come_back_as_they_went_and_page(client):
    rng = random.Random(25)
    names = {b"\xff" + rng.randbytes(rng.randrange(20)) for _ in range(60)} | {"é", 2**64 - 1}
    client.batch(Command.inc(["n", name]) for name in names)
    for page_size in 7, len(names):
        found = [key for key, _ in client.iterate("n", page_size)]
        assert len(found) == len(names) and set(found) == {("n", name) for name in names}


def test_levels_of_other_types():
    class Plan(str, enum.Enum):
        FREE = 'a"b'

    class Kind(enum.IntEnum):
        VIEW = 3

    assert Command.inc([Plan.FREE, Kind.VIEW, uuid.UUID(int=1)], Kind.VIEW).text == (
        r'inc "a\x22b"-3-"00000000-0000-0000-0000-000000000001" 3')
    assert Command.get("1-2").text == 'get "1-2"'


def test_amounts_are_exact_in_any_decimal_context(client):
    rng, total = random.Random(25), 0
    with decimal.localcontext() as context:
        context.prec = 3
        for _ in range(50):
            units = rng.randrange(-10**34, 10**34)
            total += units
            assert client.add("a", Decimal(f"{units}e-18")) == Decimal(f"{total}e-18")


def test_a_batch_says_which_guard_stopped_it(client):
    client.set("left", 1)
    commands = [Command.get("none"), Command.at_least("left", 1), Command.dec("left")]
    first, second = client.batch(commands), client.batch(commands)
    assert first and first == Batch(True, None, [None, 1, 0])
    assert not second and second == Batch(False, 1, [None, None, None])
    assert client.batch([]) == Batch(True, None, [])


@pytest.mark.parametrize("commands, code, applied", [
    ([Command.inc("branch")], "I", False),
    ([Command.inc("full")], "O", False),
    ([Command.get("full"), Command.below("branch", 5), Command.inc("a")], "I", False),
    ([Command.inc("branch"), Command.inc("a")], "I", True),
    ([Command.inc("a"), Command.inc("full"), Command.once("full")], "O", True),
    ([Command.inc("a")] * 10_000, "ETL", False),
])
def test_letters_and_errors_raise(client, daemon, commands, code, applied):
    daemon.ask(f'inc "branch"-1;set "full" {2**63 - 1}')
    with pytest.raises(RequestError) as raised:
        client.batch(commands)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, error.may_have_been_applied) == (code, applied)
    assert (client.get("a") is not None) == applied


@pytest.mark.parametrize("call, advice", [
    (lambda: Command.add("a", 0.1 + 0.2), "round it, or calculate with Decimal"),
    (lambda: Command.add("a", float("nan")), "does not fit"),
    (lambda: Command.add("a", Decimal("1e-999999999")), "18 places"),
    (lambda: Command.add("a", Decimal("1e999999999")), "does not fit"),
    (lambda: Command.inc("a", 2.5), "use put or add"),
    (lambda: Command.inc(["a", "\ud800"]), "surrogates"),
    (lambda: Command.inc({"a", "b"}), "not set"),
    (lambda: Command.inc(bytearray(b"ab")), "not bytearray"),
    (lambda: Command.expire("a", "1;del 1"), "seconds must be an int"),
    (lambda: Command.top("a", 0), "depth must be from 1 to 16"),
    (lambda: Client().batch(["inc 1"]), "holds commands"),
    (lambda: Client("redis://:secret@host:1"), "^an address is tcp://HOST:PORT, [^@]*$"),
    (lambda: Client(password="a\ndel 1"), "line break"),
    (lambda: Client(timeout=0), "above 0"),
    (lambda: Client(redis.Redis(), password="a"), "to the Redis client"),
    (lambda: AsyncClient(redis.Redis()), "redis.asyncio"),
])
def test_bad_arguments_are_explained(call, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        call()


def test_a_charge(client):
    client.put("wallet", "0.0003")
    assert [client.charge("wallet", 0.000123, ["event", n]) for n in (1, 1, 2, 3, 2)] == [
        Charge(True, False, Decimal("0.000177")), Charge(True, True, Decimal("0.000177")),
        Charge(True, False, Decimal("0.000054")), Charge(False, False, Decimal("0.000054")),
        Charge(True, True, Decimal("0.000054"))]
    client.add("wallet", 1)
    assert client.charge("wallet", 1, ["event", 3]) == Charge(True, False, Decimal("0.000054"))
    assert not client.charge("nobody", 1, ["event", 4])


def test_racing_retries_neither_pay_twice_nor_pass_the_cap(daemon):
    client = Client(daemon.url, timeout=PATIENCE)
    rounds = in_parallel(8, lambda _: [
        client.charge("spent", "0.1", ["event", n], cap="2.5") for n in range(40)])
    assert sum(c.charged and not c.repeated for charges in rounds for c in charges) == 25
    assert daemon.ask('get "spent";count "event"') == "2.5;25"


def test_a_limit_that_overflows_is_known_to_have_changed_nothing(daemon):
    with pytest.raises(RequestError) as caught:
        Client(daemon.url, timeout=PATIENCE).limit(1, 2**63 - 1, 10**9, 2**63 - 1)
    assert (caught.value.code, caught.value.may_have_been_applied) == ("O", False)
    assert daemon.ask("buckets 1") == "N"


def test_a_limiter_allows_the_call_when_it_said_it_would(make_daemon, tmp_path):
    clock = Clock(tmp_path / "clock")
    client = Client(make_daemon(binary=build.RIGGED, env=clock.env).url, timeout=PATIENCE)
    rng = random.Random(25)
    for n in range(40):
        limit, seconds = rng.randint(1, 50), rng.randint(1, 5000)
        cost = rng.randint(1, limit)
        assert client.limit(n, limit, seconds, limit).remaining == 0
        refused = client.limit(n, limit, seconds, cost)
        assert not refused and 0 <= refused.retry_after - seconds * cost / limit < 1
        clock.advance(refused.retry_after)
        assert client.limit(n, limit, seconds, cost)
