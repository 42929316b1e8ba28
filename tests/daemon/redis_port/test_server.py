"""INFO, CLIENT, SLOWLOG and the other commands about the daemon itself."""

import re

from redis_port.resp import OK, PONG, Status
from support.wait import wait_until


def info(resp, *sections):
    return dict(re.findall(r"^(\w+):(.*)\r$", resp.ask(["INFO", *sections]), re.M))


def clients(resp, *options):
    return [dict(field.split("=", 1) for field in line.split())
            for line in resp.ask(["CLIENT", "LIST", *options]).splitlines()]


def test_info_has_the_statistics_whichever_section_is_asked_for(resp, client):
    assert client.ask("inc 1;inc 2") == "1;1"
    fields = info(resp, "server")
    assert fields.keys() > client.stats().keys()
    assert (fields["counters"], fields["loading"], fields["role"]) == ("2", "0", "master")
    assert fields["used_memory"] == fields["memory_bytes"]


def test_the_run_id_changes_with_a_restart(daemon, connect, resp):
    before = info(resp)["run_id"]
    assert re.fullmatch("[0-9a-f]{40}", before) and info(resp)["run_id"] == before
    assert info(connect(daemon.kill_and_restart().redis_port))["run_id"] != before


def test_the_keyspace_is_exact_when_it_is_small_or_asked_for(resp):
    resp.pipeline(["HSET h a 1 b 2", "SETEX s 900 1", "SELECT 2", "HSET h a 1 b 2", "EXPIRE h 900",
                   *(["HSET", f"h{i}", "a", 1, "b", 2] for i in range(10_000))])
    assert info(resp)["db0"] == info(resp, "all")["db0"] == "keys=2,expires=1,avg_ttl=0"
    assert info(resp, "keyspace")["db2"] == "keys=10001,expires=1,avg_ttl=0"
    assert info(resp)["db2"] == "keys=20002,expires=1,avg_ttl=0"


def test_calls_are_counted_from_the_wire_transactions_and_scripts(resp):
    resp.pipeline(["INCR a", "MULTI", "INCR a", "EXEC", """EVAL "redis.call('incr', 'a')" 0"""])
    assert resp.ask("SAVE") == OK
    fields = info(resp, "commandstats")
    assert [fields[f"cmdstat_{name}"][:8] for name in ["incr", "save"]] == ["calls=3,", "calls=1,"]


def test_client_list_shows_both_ports(daemon, client, connect, resp):
    client.ask("echo 1")
    other = connect(daemon.redis_port)
    other.pipeline([["CLIENT", "SETNAME", "a b\nid=9"], "SELECT 3", "MULTI", "INCR a"])
    native, = [row for row in clients(resp) if row["protocol"] == "native"]
    named, = [row for row in clients(resp) if row["name"]]
    assert re.fullmatch(r"127\.0\.0\.1:\d+", native["addr"])
    assert named.items() >= {"name": "a?b?id=9", "db": "3", "flags": "x", "multi": "1"}.items()
    assert [row["id"] for row in clients(resp, "ID", named["id"])] == [named["id"]]
    assert resp.ask("CLIENT INFO").startswith(f"id={resp.ask('CLIENT ID')} ")
    assert resp.pipeline(["CLIENT GETNAME", "CLIENT SETNAME a", "CLIENT GETNAME"]
                         ) == [None, OK, "a"]


def test_client_kill_spares_the_caller(daemon, client, connect, resp):
    first, second = connect(daemon.redis_port), connect(daemon.redis_port)
    assert (client.ask("echo 1"), second.ask("PING")) == ("1", PONG)
    assert resp.ask(["CLIENT", "KILL", "ID", first.ask("CLIENT ID")]) == 1
    assert first.read_to_end() == ""
    assert resp.transaction(["CONFIG REWRITE", "CLIENT KILL TYPE pubsub",
                             "CLIENT KILL TYPE normal"]) == [OK, 0, 2]
    assert (second.read_to_end(), client.read_to_end()) == ("", "")
    assert resp.ask("CLIENT KILL 127.0.0.1:1").text == "ERR No such client"


def test_slowlog_shows_a_slow_request(start_daemon, connect):
    resp = connect(start_daemon("--script-time", 30).redis_port)
    resp.ask(["EVAL", "while true do end", 0])
    (_, when, duration, words, address, _), = resp.ask("SLOWLOG GET 1")
    assert (words, address[:10]) == (["EVAL while true do end 0"], "127.0.0.1:")
    assert duration >= 30_000 and abs(when - int(resp.ask("TIME")[0])) < 120
    assert resp.ask("SLOWLOG LEN") == len(resp.ask("SLOWLOG GET -1")) > 0
    wait_until(lambda: resp.pipeline(["SLOWLOG RESET", "SLOWLOG LEN"]) == [OK, 0], "an empty log")


def test_time_and_times_since_1970_follow_the_clock(timed_daemon, clock, connect):
    resp = connect(timed_daemon.redis_port)
    seconds, microseconds = map(int, resp.ask("TIME"))
    deadline = seconds * 1000 + microseconds // 1000 + 5000
    assert resp.pipeline([["SET", "a", 1, "PXAT", deadline], "PTTL a"]) == [OK, 5000]
    clock.advance(2)
    assert resp.ask("TIME") == [str(seconds + 2), str(microseconds)]
    assert resp.ask("PEXPIRETIME a") == deadline


def test_command_agrees_with_redis_on_words_and_keys(resp, connect, redis_port):
    ours = resp.ask("COMMAND")
    theirs = connect(redis_port).ask(["COMMAND", "INFO", *(entry[0] for entry in ours)])
    assert resp.ask("COMMAND COUNT") == len(ours)
    shared = [(own, other) for own, other in zip(ours, theirs) if other]
    assert len(shared) > 60
    for own, other in shared:
        assert own[3:6] == other[3:6], own
        assert abs(own[1]) == abs(other[1]), own
    assert resp.ask("COMMAND INFO GET x") == [["get", 2, [Status("readonly")], 1, 1, 1, []], None]
