"""A password from --read-password-file reads everything, and changes nothing by any way."""

import re
import signal

import pytest

from redis_port.resp import OK, QUEUED, Error, Resp
from support import build, process
from support.wait import wait_until

NOPERM = Error("NOPERM this password can only read")

NATIVE_READS = ["get 1-1", "atleast 1-1 1", "below 1-* 99", "ttl 2", "sum 1", "count 1", "list 1",
                "group 1 2", "top 1 2", "rank 1 2 1", "distinct 1 2", "uniques 3", "sketch 3",
                "indexed 1", "buckets *"]
NATIVE_WRITES = ["set 1-1 5", "inc 1-1", "inc 1-1 0", "dec 1-1", "add 1-1 0.5", "put 1-1 0.5",
                 "max 1-1 9", "min 1-1 0", "see 3 2", "rate 4 5 60", "once 5", "expire 1 5",
                 "keep 2", "del 1", "del * 1", "index 1", "unindex 1", "flush", "freeze",
                 "unfreeze", "bucket 6 1"]

REDIS_READS = ["GET s", "MGET s t", "HGETALL h", "PFCOUNT p", "ZRANGE z 0 -1 WITHSCORES", "TTL s",
               "KEYS *", "DBSIZE", "SELECT 0", "PING", "CLIENT SETNAME dashboard",
               "CONFIG GET databases", "SLOWLOG LEN", "SCRIPT LOAD 'return 1'",
               "EVAL \"return redis.call('GET', 's')\" 0", "EVAL 'sum 1' 0", "EVAL 'get 1-$1' 0 1"]
REDIS_WRITES = ["INCR s", "SET s 1", "SET s 1 NX", "GETEX s PERSIST", "GETDEL s", "RENAME s t",
                "INCRBYFLOAT s 0.5", "HINCRBY h f 1", "HDEL h f", "PFADD p b", "PFMERGE q p",
                "ZINCRBY z 1 m", "ZREM z m", "DEL s", "EXPIRE s 0", "PERSIST s",
                "HEXPIRE h 0 FIELDS 1 f", "HPERSIST h FIELDS 1 f"]
REDIS_ORDERS = ["FLUSHDB", "FLUSHALL", "SAVE", "CLIENT KILL TYPE normal", "client kill ID 1",
                "SCRIPT FLUSH", "SLOWLOG RESET", "CONFIG REWRITE", "REPLICAOF NO ONE",
                "SLAVEOF 127.0.0.1 1", "FAILOVER", "REPLICATE", "SUBSCRIBE __sentinel__:hello",
                "PUBLISH __sentinel__:hello x", "EVAL 'del 1' 0", "EVAL 'inc 1-$1' 0 1",
                "EVAL flush 0"]
# The commands without keys that a reader may give, if only in some of their forms.
HARMLESS = {"auth", "client", "cluster", "command", "config", "dbsize", "discard", "echo", "eval",
            "eval_ro", "evalsha", "evalsha_ro", "exec", "hello", "info", "keys", "latency",
            "module", "multi", "ping", "quit", "readonly", "readwrite", "role", "scan", "script",
            "select", "sentinel", "slowlog", "time"}


def log_in(daemon, password):
    """A native client and a Redis one."""
    native, redis = daemon.connect(), Resp(daemon.redis)
    assert (native.ask(f"auth {password}"), redis.ask(f"AUTH {password}")) == ("1", OK)
    return native, redis


@pytest.fixture
def guarded(make_full_daemon, tmp_path):
    """A daemon with some data. When the test ends, its journal must not have grown."""
    (tmp_path / "readers").write_text("dashboard\nreport\n")
    daemon = make_full_daemon("--read-password-file", tmp_path / "readers", password="writer")
    native, redis = daemon.writers = log_in(daemon, "writer")
    with redis:
        native.ask("set 1-1 3;once 2 1000000;see 3 1")
        redis.pipeline(["SET s 1", "HSET h f 1", "PFADD p a", "ZADD z 1 m"])

        def state():
            stats = native.stats()
            return native.counters(), stats["journal_bytes"], stats["flushes_total"]

        before = state()
        yield daemon
        assert state() == before


@pytest.fixture
def native(guarded):
    client = guarded.connect()
    assert client.ask("auth dashboard;") == "1;"
    return client


@pytest.fixture
def redis(guarded):
    with Resp(guarded.redis) as client:
        assert client.ask("HELLO 2 AUTH default report")[:2] == ["server", "memcounter"]
        yield client


def test_a_reader_gets_the_answers_of_a_writer(guarded, native, redis):
    assert native.pipeline(NATIVE_READS) == guarded.writers[0].pipeline(NATIVE_READS)
    replies = redis.pipeline(REDIS_READS)
    assert replies == guarded.writers[1].pipeline(REDIS_READS) == redis.transaction(REDIS_READS)
    assert not [reply for reply in replies if isinstance(reply, Error)]


def test_no_native_request_writes(guarded, native):
    for write in NATIVE_WRITES:
        assert native.pipeline([write, f"get 1-1;{write}", f"below 1-1 0;{write}", "get 1-1"]) == \
            ["ERO", "ERO", "ERO", "3"], write
    assert "whose password can only read" in guarded.log()


def test_every_native_command_is_among_those():
    table = (build.SOURCE / "src/exec/command.c").read_text()
    tried = {request.split()[0] for request in NATIVE_READS + NATIVE_WRITES} | {"echo", "stats"}
    assert set(re.findall(r'\.name = "([a-z]+)",', table)) == tried


def test_no_redis_command_writes(guarded, redis):
    commands = REDIS_WRITES + REDIS_ORDERS
    assert dict(zip(commands, redis.pipeline(commands))) == dict.fromkeys(commands, NOPERM)
    assert guarded.writers[0].stats()["unsupported_total"] == 0


def test_every_redis_command_is_closed_or_known_to_be_harmless(redis):
    for name, arity, flags, *_ in redis.ask("COMMAND"):
        if name not in HARMLESS and [flag.text for flag in flags] != ["readonly"]:
            assert redis.ask([name, *["1"] * (abs(arity) - 1)]) == NOPERM, name


def test_no_transaction_writes(redis):
    for command in REDIS_WRITES + REDIS_ORDERS:
        *queued, result = redis.pipeline(["MULTI", "GET s", command, "EXEC"])
        assert queued == [OK, QUEUED, NOPERM] and result.text.startswith("EXECABORT"), command


@pytest.mark.parametrize("call", ["call", "pcall"])
def test_no_script_writes(redis, call):
    script = f"return redis.{call}(unpack(ARGV))"
    for command in REDIS_WRITES:
        words = ["EVAL", script, 0, *command.split()]
        for reply in redis.ask(words), *redis.transaction([words]):
            assert "NOPERM" in reply.text, command
    for command in REDIS_ORDERS:
        assert isinstance(redis.ask(["EVAL", script, 0, *command.split()]), Error), command


def test_the_last_password_counts(guarded):
    native, redis = log_in(guarded, "writer")
    with redis:
        assert native.pipeline(["auth report", "del 9", "auth writer", "del 9"]) == \
            ["1", "ERO", "1", "0"]
        assert redis.pipeline(["AUTH report", "DEL x", "AUTH writer", "DEL x"]) == \
            [OK, NOPERM, OK, 0]


def test_a_reader_cannot_take_a_backup(guarded, tmp_path):
    result = process.run(build.TOOL, "backup", "%s:%d" % guarded.redis, tmp_path / "copy.dat",
                         tmp_path / "readers")
    assert result.returncode == 1 and not (tmp_path / "copy.dat").exists()


def test_sighup_reads_the_readers_again(guarded, tmp_path):
    (tmp_path / "readers").write_text("writer\n")
    guarded.process.send_signal(signal.SIGHUP)
    guarded.wait_for_log("is also one that can write")
    assert guarded.ask("auth report") == "1"
    (tmp_path / "readers").write_text("new\n")
    guarded.process.send_signal(signal.SIGHUP)
    wait_until(lambda: guarded.ask("auth report") == "EAU", "the old password to go")
    assert guarded.connect().pipeline(["auth new", "inc 1"]) == ["1", "ERO"]


@pytest.mark.parametrize("options, cause", [
    (["--read-password-file", "file"], "needs a password for writers"),
    (["--read-password-file", "file", "--password-file", "file"], "also one that can write"),
    (["--require-password", "on"], "there is no password"),
    (["--require-password", "yes"], "on or off")], ids=range(4))
def test_a_start_that_would_leave_the_door_open_is_refused(tmp_path, options, cause):
    (tmp_path / "file").write_text("secret\n")
    result = process.run(build.DAEMON, "-t", *options, cwd=tmp_path,
                         env={"MEMCOUNTER_PASSWORD": ""})
    assert result.returncode == 1 and cause in result.stderr
