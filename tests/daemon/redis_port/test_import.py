"""memcounter-tool import, from a real Redis."""

import itertools
import os
import random
import re
import socket
import socketserver
import subprocess
import threading
from decimal import Decimal

import pytest

from redis_port.conftest import PASSWORD
from redis_port.resp import OK, Status
from support import build, process, transcript
from support.wait import in_parallel, wait_until

LOWEST, HIGHEST = -(1 << 63), (1 << 63) - 1


@pytest.fixture
def redis(redis_port, connect):
    return connect(redis_port)


@pytest.fixture
def command(redis_port, daemon):
    return [build.TOOL, "import", f"127.0.0.1:{redis_port}", f"127.0.0.1:{daemon.redis_port}"]


@pytest.fixture
def run_import(command):
    """Returns ([copied, added, brought up to date, unchanged, left out], the lines before)."""
    def run(pattern="*"):
        result = process.run(*command, pattern)
        assert result.stderr == ""
        *lines, summary = result.stdout.splitlines()
        numbers = [int(number) for number in re.findall(r"\d+", summary)]
        assert result.returncode == (3 if numbers[-1] else 0)
        return numbers, lines

    return run


def contents(server):
    """{key: value or {field: value}}, less the receipts."""
    keys = [key for key in server.ask("KEYS *") if not key.startswith("memcounter-import")]
    types = server.pipeline(["TYPE", key] for key in keys)
    values = server.pipeline(["HGETALL" if kind == Status("hash") else "GET", key]
                             for key, kind in zip(keys, types))
    return {key: dict(zip(value[::2], value[1::2])) if isinstance(value, list) else value
            for key, value in zip(keys, values)}


def test_counters_and_hashes_arrive_with_their_lifetimes(redis, resp, run_import):
    keys = ["views:1", "views:1:timer", "", "a\0\r\n\xff %s", ":" * 40, "k" * 1024, "7-123"]
    values = [LOWEST, HIGHEST, 0, -1, 2, 3, 4]
    redis.pipeline(["SET", key, value] for key, value in zip(keys, values))
    redis.pipeline(["INCRBY", f"many:{i}", i] for i in range(3000))
    redis.pipeline(["HSET", "large", f"field:{i}", -i] for i in range(2500))
    redis.pipeline([["HSET", "post:1", "likes", 0, "", HIGHEST, "f" * 1024, 3],
                    "EXPIRE post:1 500", "EXPIRE views:1 900", "EXPIRE large 700"])
    assert run_import() == ([3009, 0, 0, 0, 0], [])
    assert contents(resp) == contents(redis)
    lifetimes = resp.pipeline(["TTL post:1", "TTL views:1", "TTL large", "TTL 7-123"])
    assert lifetimes == [pytest.approx(seconds, rel=0.2) for seconds in (500, 900, 700, -1)]
    assert run_import() == ([0, 0, 0, 3009, 0], [])
    assert contents(resp) == contents(redis)


def test_what_is_left_out_is_named_with_its_reason(redis, resp, run_import):
    redis.pipeline([
        "SET n:good 1", "SET other 1", ["SET", "n:\ntext", "x" * 100_000], "SET n:float 1.50",
        "SET n:padded 01", "SET n:empty ''", f"SET n:huge {HIGHEST + 1}", "RPUSH n:list 1",
        "PFADD n:sketch a", "HSET n:mixed a 1 b x", ["HSET", "n:wide", "f" * 1025, 1],
        ["SET", "n:" + "k" * 1023, 1], "SET n:far 1 EX 5000000000", "SET n:clash 1", "SET n:full 1",
        "ZADD n:inf 1 a inf b", "SET n:power 1e3", "SELECT 3", "SET n:elsewhere 1"])
    resp.pipeline(["HSET n:clash a 1", f"SET n:full {HIGHEST}"])
    before = contents(resp)
    numbers, (elsewhere, *lines) = run_import("n:*")
    assert numbers == [1, 0, 0, 0, 15] and elsewhere == "not looked at: database 3, with 1 keys"
    reasons = dict(re.fullmatch(r'left out "n:(.{1,8}?)k*"\.*: (.*)', line).groups()
                   for line in lines)
    assert "WRONGTYPE" in reasons.pop("clash") and "out of range" in reasons.pop("full")
    assert reasons == {
        **dict.fromkeys(["\\x0atext", "float", "padded", "empty", "huge", "power"],
                        "the value does not fit a counter"),
        **dict.fromkeys(["mixed", "inf"], "a field's value or a score does not fit a counter"),
        "list": "list", "sketch": "HyperLogLog", "wide": "a field or member is too long",
        "k": "the key is too long", "far": "the lifetime is too long"}
    assert contents(resp) == {**before, "n:good": "1"}


@pytest.mark.parametrize("seed", range(3))
def test_each_increment_counts_once_on_whichever_side(redis, resp, run_import, seed):
    rng = random.Random(seed)
    expected = {}
    for _ in range(5):
        for _ in range(40):
            server, key, amount = rng.choice([redis, resp]), rng.randrange(30), rng.randint(-9, 9)
            if key % 2:
                field = rng.choice("abc")
                server.ask(f"HINCRBY k:{key} {field} {amount}")
                fields = expected.setdefault(f"k:{key}", {})
                fields[field] = str(int(fields.get(field, 0)) + amount)
            else:
                server.ask(f"INCRBY k:{key} {amount}")
                expected[f"k:{key}"] = str(int(expected.get(f"k:{key}", 0)) + amount)
        run_import()
        assert contents(resp) == expected


def test_fractions_stay_exact_over_several_runs(redis, resp, run_import):
    big = f"{HIGHEST - 1}.999999999999999999"
    for turn, (price, change) in enumerate([("-0.1", big), ("0.000123", "0.1"), ("7", f"-{big}")]):
        redis.pipeline([["SET", "price", price], ["HSET", "bill", "sms", price, "big", change]])
        assert run_import()[0][-1] == 0
        own = str(Decimal(price) + turn * Decimal("0.2"))
        assert contents(resp) == {"price": own, "bill": {"sms": price, "big": change}}
        resp.ask("INCRBYFLOAT price 0.2")


def test_a_value_that_is_refused_is_copied_once_it_fits(redis, resp, run_import):
    redis.ask("SET k 1 EX 500")
    run_import()
    redis.pipeline(["INCRBY k 5", "HSET h f 2"])
    resp.pipeline([f"SET k {HIGHEST}", f"HSET h f {HIGHEST}"])
    assert run_import()[0] == [0, 0, 0, 0, 2]
    resp.pipeline(["SET k 10", "HSET h f 10"])
    assert run_import()[0] == [0, 1, 1, 0, 0]
    assert contents(resp) == {"k": "15", "h": {"f": "12"}}


def test_a_hash_that_is_refused_halfway_still_expires(redis, resp, run_import):
    redis.pipeline(["HSET h a 1 b 1", "EXPIRE h 500"])
    resp.ask(f"HSET h b {HIGHEST}")
    assert run_import()[0] == [0, 0, 0, 0, 1]
    assert resp.pipeline(["HGET h a", "TTL h"]) == ["1", pytest.approx(500, rel=0.2)]


def test_sorted_sets_arrive_with_their_scores_as_they_were_written(redis, resp, run_import):
    scores = {"low": "-2.5", "": "0", "tiny": "0.0000001", "tenth": "0.1", "007": "7", "7": "7",
              "time": "1792843200123.456", "huge": "1700000000000000000"}
    redis.pipeline(["ZADD", "small", score, member] for member, score in scores.items())
    redis.pipeline(["ZADD", "board", i % 50, f"player:{i}"] for i in range(2500))
    redis.ask("EXPIRE board 500")
    assert run_import() == ([2, 0, 0, 0, 0], [])
    assert resp.ask("ZRANGE small 0 -1 WITHSCORES") == list(itertools.chain(*scores.items()))
    assert resp.ask("TTL board") == pytest.approx(500, rel=0.2)
    assert resp.ask("ZRANGE board 0 -1 WITHSCORES") == redis.ask("ZRANGE board 0 -1 WITHSCORES")
    redis.ask("ZINCRBY small 0.25 low")
    resp.ask("ZINCRBY small 1 low")
    assert run_import() == ([0, 0, 1, 1, 0], [])
    assert resp.ask("ZSCORE small low") == "-1.25"


def test_a_second_run_respects_what_memcounters_clients_did(redis, resp, run_import):
    redis.pipeline(["SET billed 5", "SET grown 5", "SET kept 5 EX 500", "SET longer 5 EX 500"])
    run_import()
    resp.pipeline(["DEL billed", "INCR grown", "PERSIST kept", "EXPIRE longer 9000", "SET own 1"])
    redis.pipeline(["INCRBY grown 10", "SET own 2"])
    assert run_import()[0] == [0, 1, 1, 3, 0]
    assert contents(resp) == {"grown": "16", "kept": "5", "longer": "5", "own": "3"}
    assert resp.ask("TTL kept") == -1 and resp.ask("TTL longer") > 8000


def test_a_second_run_follows_lifetimes_that_changed_in_redis(redis, resp, run_import):
    redis.pipeline(["SET given 1", "SET longer 1 EX 500", "SET kept 1 EX 500"])
    run_import()
    redis.pipeline(["EXPIRE given 500", "EXPIRE longer 9000", "PERSIST kept"])
    run_import()
    assert resp.pipeline(["TTL given", "TTL longer", "TTL kept"]) == [
        pytest.approx(seconds, rel=0.2) for seconds in (500, 9000, -1)]


def test_runs_that_are_killed_or_overlap_count_nothing_twice(redis, resp, daemon, connect, command,
                                                             run_import):
    redis.pipeline(["SET", f"k:{i}", i] for i in range(20_000))
    with subprocess.Popen([*command, "*"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        wait_until(lambda: daemon.connect().stats()["counters"] > 100, "the import to begin")
        daemon.kill()
    daemon.start()
    in_parallel(2, lambda _: run_import())
    assert contents(connect(daemon.redis_port)) == contents(redis)


def test_once_the_receipts_are_removed_nothing_is_imported_again(redis, resp, client, command,
                                                                 run_import):
    redis.ask("SET k 5")
    run_import()
    request, = re.findall(r"EVAL '(del \"memcounter-import.*)' 0", transcript.page("redis.md"))
    assert resp.ask(["EVAL", request, 0]) == "2;0"
    assert resp.ask("KEYS *") == ["k"]
    result = process.run(*command, "*")
    assert result.returncode == 1 and resp.ask("GET k") == "5"
    assert resp.ask("FLUSHALL") == OK and client.ask(result.stderr.split(": ")[-1].strip()) == "1"
    assert run_import()[0][0] == 1 and resp.ask("GET k") == "5"


def test_databases_users_and_passwords(redis, redis_port, locked_daemon, connect):
    redis.pipeline(["SELECT 2", "SET k 5",
                    "ACL SETUSER ann on >secret ~* +@read +select"])
    command = [build.TOOL, "import", f"redis://ann@localhost:{redis_port}/2",
               f"127.0.0.1:{locked_daemon.redis_port}", "*"]
    env = {**os.environ, "REDISCLI_AUTH": "secret"}
    assert "MEMCOUNTER_AUTH" in process.run(*command, env=env).stderr
    assert process.run(*command, env={**env, "MEMCOUNTER_AUTH": PASSWORD}).returncode == 0
    assert connect(locked_daemon.redis_port).pipeline(
        [["AUTH", PASSWORD], "GET k", "SELECT 2", "GET k"]) == [OK, None, OK, "5"]


@pytest.mark.parametrize("source, target, words", [
    ("{ours}", "{redis}", "is a memcounter"), ("{ours}", "{ours}", "is a memcounter"),
    ("{redis}", "{redis}", "is not a memcounter"), ("{redis}", "{native}", "as a Redis port"),
    ("{closed}", "{ours}", "cannot connect"), ("127.0.0.1", "{ours}", "expected an address"),
    ("rediss://{redis}", "{ours}", "no TLS"), ("ann:secret@{redis}", "{ours}", "REDISCLI_AUTH"),
    ("{redis}/x", "{ours}", "expected an address"), ("{redis}", "{ours}/16", "out of range")])
def test_a_wrong_address_changes_nothing(redis, redis_port, daemon, client, reserve_port, source,
                                         target, words):
    redis.ask("SET k 5")
    ports = {"redis": redis_port, "ours": daemon.redis_port, "native": daemon.port,
             "closed": reserve_port()}
    addresses = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
    result = process.run(build.TOOL, "import", source.format(**addresses),
                         target.format(**addresses), "*")
    assert result.returncode == 1 and words in result.stderr and "secret" not in result.stderr
    assert client.ask("count *") == "0" and redis.pipeline(["DBSIZE", "GET k"]) == [1, "5"]


def test_a_full_memcounter_stops_the_import(redis, redis_port, start_daemon):
    redis.pipeline(["SET", f"{i:0200}", 1] for i in range(10_000))
    small = start_daemon("--max-memory", 1)
    result = process.run(build.TOOL, "import", f"127.0.0.1:{redis_port}",
                         f"127.0.0.1:{small.redis_port}", "*")
    assert result.returncode == 1 and "EIN" in result.stderr and "run it again" in result.stdout


DIGITS = ["7", "007", "{7}", "0", "00", "100", "1-{20}", "01-020", "1-2", "2026-10", "2026-10-24"]


def test_keys_of_digits_stay_apart(redis, resp, run_import):
    redis.pipeline(["SET", key, value] for value, key in enumerate(DIGITS))
    assert run_import() == ([len(DIGITS), 0, 0, 0, 0], [])
    assert contents(resp) == contents(redis)


def test_numeric_keys_that_would_merge_are_left_out(redis, redis_port, start_daemon, connect):
    daemon = start_daemon("--redis-numeric-keys", "on")
    values = {key: str(value) for value, key in enumerate(DIGITS)}
    redis.pipeline(["SET", *pair] for pair in values.items())
    for _ in range(2):
        result = process.run(build.TOOL, "import", f"127.0.0.1:{redis_port}",
                             f"127.0.0.1:{daemon.redis_port}", "*")
        left_out = re.findall(r'^left out "(.*)": ', result.stdout, re.M)
        assert (result.returncode, len(left_out), result.stdout.count("would merge")) == (3, 5, 4)
        copied = [key for key in DIGITS if key not in left_out]
        assert connect(daemon.redis_port).ask(["MGET", *copied]) == [values[key] for key in copied]


class FieldLifetimes(socketserver.StreamRequestHandler):
    """Adds HPTTL to a Redis older than 7.4, answering from the server's `lifetimes`."""

    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.redis_port)) as redis:
            replies = redis.makefile("rb")
            while command := read_raw(self.rfile):
                words = command.split(b"\r\n")[2::2]
                if words[0] == b"HPTTL":
                    assert words[2:4] == [b"FIELDS", b"%d" % len(words[4:])]
                    self.wfile.write(b"*%d\r\n" % len(words[4:]) + b"".join(
                        b":%d\r\n" % self.server.lifetimes.get(field.decode(), -1)
                        for field in words[4:]))
                else:
                    redis.sendall(command)
                    self.wfile.write(read_raw(replies))


def read_raw(stream):
    line = stream.readline()
    if line.startswith(b"*"):
        return line + b"".join(read_raw(stream) for _ in range(int(line[1:])))
    return line + stream.read(int(line[1:]) + 2) if line.startswith(b"$") else line


@pytest.fixture
def import_with_lifetimes(redis_port, timed_daemon):
    """Imports from a Redis whose fields have the lifetimes that are given, in milliseconds."""
    def run(**lifetimes):
        with socketserver.TCPServer(("127.0.0.1", 0), FieldLifetimes) as newer:
            newer.redis_port, newer.lifetimes = redis_port, lifetimes
            threading.Thread(target=newer.handle_request, daemon=True).start()
            result = process.run(build.TOOL, "import", f"127.0.0.1:{newer.server_address[1]}",
                                 f"127.0.0.1:{timed_daemon.redis_port}", "*")
        assert result.returncode == 0, result.stdout + result.stderr

    return run


def test_fields_arrive_with_their_lifetimes(redis, timed_daemon, connect, import_with_lifetimes):
    fields = [f"f{i}" for i in range(1200)]
    lifetimes = {field: 9000 + i for i, field in enumerate(fields) if i % 3}
    redis.pipeline(["HSET", "big", field, 1] for field in [*fields, "gone"])
    import_with_lifetimes(gone=-2, **lifetimes)
    resp = connect(timed_daemon.redis_port)
    assert contents(resp) == {"big": dict.fromkeys(fields, "1")}
    assert resp.ask(["HPTTL", "big", "FIELDS", len(fields), *fields]) == [
        lifetimes.get(field, -1) for field in fields]


def test_a_later_import_follows_the_lifetimes_of_fields(
        redis, timed_daemon, connect, clock, import_with_lifetimes):
    resp = connect(timed_daemon.redis_port)
    redis.ask("HSET h longer 1 kept 1 reborn 5 own 1")
    import_with_lifetimes(longer=9000, kept=9000, reborn=1000, own=9000)
    assert resp.ask("HPEXPIRE h 50000 FIELDS 1 own") == [1]
    clock.advance(2)
    redis.ask("HSET h longer 3 kept 4 reborn 2 own 2")
    import_with_lifetimes(longer=20000, reborn=1000, own=7000)
    assert contents(resp) == contents(redis)
    assert resp.ask("HPTTL h FIELDS 4 longer kept reborn own") == [20000, -1, 1000, 48000]
