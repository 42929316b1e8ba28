"""What a real Redis cannot vouch for: keys, the tree, refusals, time and the shared store."""

import pytest

from redis_port.resp import NULL3, OK, PONG, Error

pytestmark = pytest.mark.usefixtures("numeric_keys")

DEEPEST = "-".join(["18446744073709551615"] * 16)


def test_both_ports_share_the_store_and_the_journal(daemon, client, connect, resp):
    assert client.ask("set 1-5 40;set 3 1") == "40;1"
    assert resp.pipeline(["incr 1-5", "InCrBy 1-5 1", "SET 2 7 EX 900", "DEL 3"]) == [41, 42, OK, 1]
    daemon.kill_and_restart()
    assert daemon.ask("list *") == "1-5=42,2=7"
    assert 0 < connect(daemon.redis_port).ask("TTL 2") <= 900


@pytest.mark.parametrize("spelling, key", [
    ("1-{123}", "1-123"), ("{1-123}", "1-123"), ("{1}-123", "1-123"), ("1-{2-3}-4", "1-2-3-4"),
    ("001-{0123}", "1-123"), ("0", "0"), (DEEPEST, DEEPEST)])
def test_spellings_of_a_key(resp, client, spelling, key):
    assert resp.ask(["INCR", spelling]) == 1
    assert client.counters() == {key: 1}


def test_any_other_key_is_a_text_key_of_its_own(resp, client):
    keys = ["views:1", "", "1-", "-1", "1--2", "1 2", "1-*", "1..2", "1-{2", "1-2}", "1-{}", "1{2}",
            "{1}2", "{{1}}", "{1-}2", "18446744073709551616", "1-2x", "+1", "1-" * 16 + "1"]
    assert resp.pipeline(["INCR", key] for key in keys) == [1] * len(keys)
    assert sorted(resp.ask("KEYS *")) == sorted(keys)
    assert client.ask(f"count 0..{2**64 - 1}") == "0"


def test_what_an_error_quotes_stays_one_short_line(resp):
    assert "'1??+OK???%s'" in resp.ask(["1\r\n+OK\r\n\0%s"]).text
    assert f"'{'x' * 64}'" in resp.ask(["x" * 5000]).text
    assert resp.ask("PING") == PONG


def test_a_value_must_be_a_number_as_get_would_spell_it(resp):
    for value in ["abc", "", "1.0", " 1", "+1", "01", "-0", "-", "1e3", 2**63, -2**63 - 1]:
        assert resp.ask(["SET", 1, value]) == Error(
            "ERR value is not an integer, or a decimal in its shortest form, or is out of "
            "range: counters hold only numbers")
    assert resp.ask("EXISTS 1") == 0


@pytest.mark.parametrize("key", ["1", "1-2-3"])
def test_a_branch_or_a_key_under_a_counter_is_missing_and_cannot_be_written(resp, client, key):
    assert client.ask("set 1-2 5;expire 1 900") == "5;900"
    reads = ["GET", "MGET", "EXISTS", "TTL", "PERSIST", "DEL"]
    assert resp.pipeline([name, key] for name in reads) == [None, [None], 0, -2, 0, 0]
    assert resp.pipeline([["EXPIRE", key, 5], ["EXPIRE", key, 0]]) == [0, 0]
    for write in ["INCR {}", "SET {} 1", "SET {} 1 EX 5", "SET {} 1 NX", "SETNX {} 1"]:
        assert resp.ask(write.format(key)).text.startswith("WRONGTYPE the key is a branch")
    assert client.counters() == {"1-2": 5}
    assert int(client.ask("ttl 1")) > 5


@pytest.mark.parametrize("command, explanation", [
    ("LPUSH 1 2", "unknown command 'LPUSH'"), ("SADD 1 1", "'SADD'"),
    ("WATCH 1", "'WATCH'"), ("SET 1 1 IFEQ 5", "'IFEQ' is not supported"),
    ("SET 1 text", "not an integer"), ("HSET h a 1.50", "not an integer"),
    ("MSET 1 6 a text", "not an integer"), ("EXPIRE 1 5 SOON", "Unsupported option 'SOON'"),
    ("SELECT 16", "databases are 0 to 15"),
    ("CLIENT TRACKING on", "'TRACKING'"), ("CONFIG SET save 1", "'SET'"),
    ("HSCAN h 0 NOVALUES", "'NOVALUES'"), ("EVAL 'return struct.pack(1)' 0", "'struct'"),
    ("""EVAL "return redis.pcall('sadd', 'a', 1, 1)" 0""", "unknown command 'sadd'"),
    ("""EVAL "return redis.pcall('flushdb')" 0""", "not allowed from script")])
def test_what_is_unsupported_is_answered_logged_and_counted(daemon, resp, client, command,
                                                            explanation):
    assert client.ask("set 1 5") == "5"
    assert explanation in resp.ask(command).text
    assert resp.pipeline(["GET 1", "TTL 1", "DBSIZE"]) == ["5", -1, 1]
    assert client.stats()["unsupported_total"] == 1
    daemon.wait_for_log(explanation)


def test_what_clients_and_exporters_send_on_connecting_is_no_error(resp, client):
    resp.pipeline(["HELLO 3 SETNAME a", "CLIENT SETINFO LIB-NAME b", "COMMAND DOCS", "COMMAND",
                   "CLIENT MAINT_NOTIFICATIONS ON moving-endpoint-type none", "CLIENT ID", "INFO",
                   "CONFIG GET *", "CONFIG GET unknown", "LATENCY LATEST", "SLOWLOG GET 1",
                   "CLUSTER NODES", "CLUSTER SLOTS", "SENTINEL MASTERS", "READONLY", "MODULE LIST",
                   "CLIENT CAPA redirect", "CLIENT NO-EVICT on", "CLIENT NO-TOUCH on"])
    stats = client.stats()
    assert (stats["request_errors_total"], stats["unsupported_total"]) == (0, 0)


def test_deadlines_behave_as_in_redis(timed_daemon, clock, connect):
    resp = connect(timed_daemon.redis_port)
    assert resp.pipeline(["SET 1 1 EX 10", "SETEX 2 10 2", "PSETEX 3 10000 3"]) == [OK] * 3
    clock.advance(4.4)
    assert resp.pipeline(["TTL 1", "PTTL 1", "INCR 1", "EXPIRE 2 10"]) == [6, 5600, 2, 1]
    assert resp.ask("SET 3 30") == OK
    clock.advance(0.2)
    assert resp.pipeline(["TTL 1", "TTL 2", "TTL 3"]) == [5, 10, -1]
    clock.advance(5.4)
    assert resp.pipeline(["MGET 1 2 3", "DBSIZE", "INCR 1"]) == [[None, "2", "30"], 2, 1]


def test_a_branch_takes_its_counters_with_it_though_ttl_does_not_show_that(
        timed_daemon, clock, connect):
    resp = connect(timed_daemon.redis_port)
    assert timed_daemon.ask("inc 1-1;expire 1 10") == "1;10"
    assert resp.pipeline(["SET 1-1 5", "TTL 1-1"]) == [OK, -1]
    clock.advance(10)
    assert resp.ask("GET 1-1") is None


def test_hello_switches_the_protocol_both_ways(resp):
    hello, missing, config, again, missing_again = resp.pipeline(
        ["HELLO 3 SETNAME me", "GET 1", "CONFIG GET appendonly", "HELLO 2", "GET 1"])
    assert (hello["server"], hello["proto"], hello["mode"]) == ("memcounter", 3, "standalone")
    assert (missing, config, missing_again) == (NULL3, {"appendonly": "yes"}, None)
    assert dict(zip(again[::2], again[1::2])) == {**hello, "proto": 2}


def test_save_writes_the_data_file(start_daemon, connect):
    daemon = start_daemon("--journal", "off")
    assert connect(daemon.redis_port).pipeline(["INCR 1", "SAVE", "INCR 1"]) == [1, OK, 2]
    assert daemon.kill_and_restart().ask("get 1") == "1"


def test_a_save_that_fails_is_an_error(daemon, resp):
    obstacle = daemon.data_file.with_name(daemon.data_file.name + ".tmp")
    obstacle.mkdir()
    replies = resp.pipeline(["SAVE", "EVAL 'inc 1;flush' 0"])
    obstacle.rmdir()
    assert replies == [Error("ERR EIN: the data file could not be written; see the log"), "1;EIN"]


def test_a_full_store_refuses_with_oom_and_applies_nothing(start_daemon, connect):
    daemon = start_daemon("--max-memory", "1")
    resp = connect(daemon.redis_port)
    assert resp.ask("INCR 1") == 1
    daemon.connect().run_all(f"set 2-{i * 0x9E3779B97F4A7C15 % 2**64} {2**62 * (i % 2) + i}"
                             for i in range(90_000))
    refusals = [*resp.pipeline(["INCR 3", "SET 3 1", "EVAL 'inc 1;inc 3' 1 1"]),
                resp.transaction(["INCR 1", "INCR 3"])]
    assert [refusal.text[:4] for refusal in refusals] == ["OOM "] * 4
    assert resp.pipeline(["INCR 1", "GET 3"]) == [2, None]


def test_a_full_store_still_changes_and_removes_text_keys(start_daemon, connect):
    resp = connect(start_daemon("--max-memory", "1").redis_port)
    resp.pipeline(["INCR a", "INCR b", "HSET h a 1"])
    resp.ask(["MSET", *(word for i in range(2000) for word in (str(i).rjust(1000, "k"), 1))])
    refused = resp.pipeline(["INCR c", "HINCRBY h b 1", "EXPIRE a 9", "SETEX a 9 1", "PFADD u a"])
    assert [refusal.text[:4] for refusal in refused] == ["OOM "] * 5
    assert resp.pipeline(["INCR a", "SET a 5", "HINCRBY h a 1", "EXPIRE b 0", "DEL h", "FLUSHDB"]
                         ) == [2, OK, 2, 1, 1, OK]


def test_a_full_pool_says_so_in_resp(start_daemon, connect):
    daemon = start_daemon("-c", "1")
    assert connect(daemon.redis_port).ask("PING") == PONG
    assert connect(daemon.redis_port).read_to_end() == "-ERR max number of clients reached\r\n"
