"""Floats on the Redis port are exact decimals, which Python's `decimal` vouches for."""

import random
from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext

import pytest

from redis_port.resp import OK, Error
from redis_port.scripts import CALL


def shortest(number):
    return f"{number.normalize() + 0:f}" if number else "0"


def rounded(text):
    return Decimal(text).quantize(Decimal("1e-18"), ROUND_HALF_EVEN)


def some_float(rng):
    def digits(most):
        return "".join(rng.choices("0123456789550099", k=rng.randint(0, most)))

    tie = f"{digits(2)}.{rng.randrange(10**18):018}5"
    number = rng.choice([f"{digits(3)}1", f"{digits(5)}.{digits(24)}0", f"{digits(19)}1.", tie])
    exponent = rng.choice(["", "", "", f"e{rng.randint(-25, 5)}", f"E+0{rng.randint(0, 9)}"])
    return rng.choice(["", "", "-", "-", "+"]) + number + exponent


@pytest.mark.parametrize("seed", [1, 2])
def test_sums_are_exact_on_every_path_and_after_a_kill(daemon, connect, resp, seed):
    rng = random.Random(seed)
    places = [["INCRBYFLOAT", f"k:{i}"] for i in range(40)]
    places += [["HINCRBYFLOAT", "h", f"f{i}"] for i in range(300)]
    totals, commands, expected = {}, [], []
    with localcontext(Context(prec=100)):
        for _ in range(5000):
            place, text = rng.choice(places), some_float(rng)
            total = totals.get(place[-1], 0) + rounded(text)
            fits = all(-2**63 <= number < 2**63 - 1 for number in (total, rounded(text)))
            if fits:
                totals[place[-1]] = total
            commands.append(rng.choice([[], ["EVAL", CALL, 0]]) + [*place, text])
            expected.append(shortest(total) if fits else "ERR value is out of range")
        stored = {name: shortest(total) for name, total in totals.items()}
    replies = resp.pipeline(commands)
    for command, reply, wanted in zip(commands, replies, expected):
        assert (reply.text.split(":")[0] if isinstance(reply, Error) else reply) == wanted, command
    resp = connect(daemon.kill_and_restart().redis_port)
    keys, fields = resp.pipeline(["KEYS k:*", "HGETALL h"])
    assert dict([*zip(keys, resp.ask(["MGET", *keys])), *zip(fields[::2], fields[1::2])]) == stored


def test_a_price_does_not_drift(resp, client):
    assert resp.pipeline(["SET a 1000", "INCRBYFLOAT a 1.8", "STRLEN a", "INCRBYFLOAT b 1e-07",
                          ["EVAL", "return redis.call('incrbyfloat', 'b', 0.1)", 0], "RENAME b c"]
                         ) == [OK, "1001.8", 6, "0.0000001", "0.1000001", OK]
    assert client.ask('sum *;get "c"-":"') == "1001.9000001;0.1000001"


def test_floats_are_spelled_as_redis_takes_them(resp, connect, redis_port):
    texts = ["1", "+1", "-0", ".5", "5.", "-.25e1", "1E3", "007", "0x10", "-0x1.8p1", "0e999", "",
             " 1", "1 ", ".", "-", "e1", "1e", "1e+", "--1", "1..", "1,5", "nan", "inf", "1\0",
             "0x", "-Infinity", "1e99999", "0." + "0" * 5000, "0." + "0" * 6000]
    commands = [command for text in texts for command in [
        ["INCRBYFLOAT", "a", text], ["HINCRBYFLOAT", "h", "f", text], "DEL a h"]]
    ours, theirs = (["error" if isinstance(reply, Error) else reply
                     for reply in server.pipeline(commands)][::3]
                    for server in (resp, connect(redis_port)))
    assert dict(zip(texts, ours)) == dict(zip(texts, theirs))


def test_a_fraction_is_no_integer_and_keeps_its_lifetime(resp, connect, redis_port):
    commands = ["SET a 2.5 EX 900", "INCR a", "DECRBY a 2", "INCRBYFLOAT a 0.5", "TTL a", "INCR a",
                "HSET h f -0.25", "HINCRBY h f 1", "HINCRBYFLOAT h f 0.25", "HINCRBY h f 1",
                "INCRBYFLOAT h 1", "HINCRBYFLOAT a f 1", "MSET b 0.5 c -1.75", "GETSET b 3.125",
                "HSETNX h g 0.5", "HVALS h", "GETDEL c", "INCRBYFLOAT a x", "MGET a b c"]
    assert resp.pipeline(commands) == connect(redis_port).pipeline(commands)


@pytest.mark.parametrize("value", ["1.0", "1.50", ".5", "1e3", "+1.5", "-0", "-0.0", "01.5",
                                   "0.0000000000000000001", f"{2**63 - 1}.5"])
def test_only_a_value_that_would_come_back_the_same_is_stored(resp, value):
    for command in ["SET", "a", value], ["HSET", "h", "f", 1, "g", value], ["SETNX", "a", value]:
        assert "shortest form" in resp.ask(command).text
    assert resp.ask("DBSIZE") == 0


@pytest.mark.parametrize("amount", ["inf", "-inf", "1e19", f"{2**63 - 2}.5"])
def test_what_does_not_fit_is_refused_and_logged(daemon, resp, client, amount):
    assert resp.ask("INCRBYFLOAT a 1") == "1"
    assert "out of range" in resp.ask(["INCRBYFLOAT", "a", amount]).text
    assert (resp.ask("GET a"), client.stats()["unsupported_total"]) == ("1", 1)
    daemon.wait_for_log("out of range")


def test_a_script_that_is_stopped_puts_fractions_back(resp):
    resp.pipeline(["SET a 0.5", "HSET h f 0.25"])
    script = "redis.call('incrbyfloat', 'a', 0.25) redis.call('del', 'h') return ('x'):rep(2^30)"
    assert "nothing was applied" in resp.ask(["EVAL", script, 0]).text
    assert resp.pipeline(["GET a", "HGET h f"]) == ["0.5", "0.25"]
