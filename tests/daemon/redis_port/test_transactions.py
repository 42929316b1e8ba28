"""An EXEC is one request. test_against_redis.py covers the rest of MULTI."""

import pytest

from redis_port.resp import OK, QUEUED, Error
from support import build
from support.wait import in_parallel

pytestmark = pytest.mark.usefixtures("numeric_keys")

ABORTED = Error("EXECABORT Transaction discarded because of previous errors.")


def test_the_largest_transaction_runs_and_survives_a_kill(daemon, resp):
    commands = [["INCRBY", f"1-{i % 50_000}", 2] for i in range(100_000)]
    assert resp.transaction(commands) == [2] * 50_000 + [4] * 50_000
    assert daemon.kill_and_restart().ask("count 1;sum 1") == "50000;200000"


def test_a_transaction_that_a_crash_cut_short_is_gone_whole(start_daemon, connect):
    daemon = start_daemon("--journal", "always")
    resp = connect(daemon.redis_port)
    assert resp.ask("SET 2 7") == OK
    journal, = daemon.data_dir.glob("*.journal.*")
    before = journal.read_bytes()
    assert resp.transaction([["INCR", f"1-{i}"] for i in range(30_000)]) == [1] * 30_000
    daemon.kill()
    # As if the power had failed before the last bytes, and the note of their sync, were written.
    journal.write_bytes(before[:1024] + journal.read_bytes().rstrip(b"\0")[1024:-10])
    assert daemon.start().ask("count 1;get 2") == "0;7"


def test_no_client_sees_half_of_a_transaction(daemon, connect):
    clients = [connect(daemon.redis_port) for _ in range(3)]

    def work(number):
        moves = [["INCR", "1-1"]] * 200 + [["DECR", "1-2"]] * 200
        return [clients[number].transaction(["EVAL 'sum 1' 0", *moves])[0] for _ in range(20)]

    assert in_parallel(3, work) == [["0"] * 20] * 3
    assert daemon.ask("get 1-1") == "12000"


def test_nothing_runs_if_the_client_leaves_before_exec(daemon, resp):
    assert resp.pipeline(["MULTI", "INCR 1"]) == [OK, QUEUED]
    resp.finish_sending()
    assert resp.read_to_end() == ""
    assert daemon.ask("get 1") == "N"


@pytest.mark.parametrize("command", [
    "SAVE", "EVAL 'get 1;flush' 0", "HELLO 3", "AUTH x", "WATCH 1", "INCR " + "x" * 1025,
    "SET a text", "MSET a 1 b 2.50", "HSET h a 1 b ''", "SETEX a 5 {}"],
    ids=lambda command: command[:20])
def test_what_cannot_be_queued_aborts_the_transaction(resp, command):
    replies = resp.pipeline(["MULTI", "INCR 1", command, "INCR 1", "EXEC", "GET 1"])
    assert replies.pop(2).text.startswith("ERR ")
    assert replies == [OK, QUEUED, QUEUED, ABORTED, None]


@pytest.mark.parametrize("command", [
    "INCRBYFLOAT a 1e19", "HINCRBYFLOAT h f 9223372036854775807", "RENAME h g", "CONFIG SET a b",
    "CLIENT PAUSE 1"])
def test_what_is_refused_as_it_runs_leaves_nothing_of_the_transaction(resp, command):
    assert resp.ask("HSET h f 1.5") == 1
    assert resp.transaction(["INCR b", command, "INCR c"]).text.startswith("EXECABORT")
    assert resp.pipeline(["KEYS *", "HGET h f"]) == [["h"], "1.5"]


def test_the_commands_of_a_transaction_share_the_limit_on_pairs(resp, client):
    client.run_all(f"inc 1-{i}" for i in range(50_000))
    twice = ["EVAL 'list 1;get 2' 0"] * 2
    assert [reply.count("=") for reply in resp.transaction(twice)] == [50_000] * 2
    reply = resp.transaction(["INCR 2", *twice, *twice, "EVAL 'del 1' 0"])
    assert reply.text.startswith("EXECABORT") and "too big" in reply.text
    assert client.ask("count *") == "50000"


def test_a_full_transaction_has_room_for_a_command_that_fails_on_its_last_key(resp):
    keys = ["1"] * 100_000
    commands = [["EXISTS", *keys]] * 5 + [["EXISTS", *keys[1:], "x" * 1025]]
    *_, bad, result = resp.pipeline(["MULTI", *commands, "EXEC"])
    assert (bad.text[:15], result) == ("ERR invalid key", ABORTED)
    assert resp.ask("INCR 1") == 1


@pytest.mark.skipif(build.sanitized(), reason="AddressSanitizer maps terabytes")
def test_only_a_large_transaction_takes_address_space(start_daemon, connect):
    resp = connect(start_daemon(prefix=["prlimit", f"--as={128 << 20}"]).redis_port)
    assert resp.transaction([["GET", f"1-{i}"] for i in range(30_000)]) == [None] * 30_000
    largest = [["EXISTS", *["a:b:c:d:e:f:g", "a:b:c:d:e:f:h"] * 2000]] * 120
    assert resp.transaction(["INCR 2", *largest]).text.startswith("OOM ")
    assert resp.pipeline(["GET 2", "INCR 2"]) == [None, 1]


def test_a_transaction_has_room_for_all_its_escaped_names(resp):
    request = ";".join([f'inc "{"a" * 1000}\\x00"'] * 50)
    assert resp.transaction([["EVAL", request, 0]] * 200)[-1].endswith(";10000")
