"""What every client promises about its connection, over the native port and a Redis client."""

import concurrent.futures
import random
import re
import tempfile

import pytest
from memcounter import RequestError
from support import build, process
from support.wait import PATIENCE, wait_until


@pytest.fixture(params=["native", "redis"])
def way(request):
    """way(daemon) gives the port for this transport, and way.to(port) a caller's address."""
    def port(daemon):
        return daemon.port if request.param == "native" else daemon.redis_port

    port.to = lambda number: (f"tcp://127.0.0.1:{number}" if request.param == "native"
                              else {"port": number})
    return port


def failure_of(future):
    error = future.exception(PATIENCE)
    assert isinstance(error, RequestError), error
    return error


def refusal(caller, *call):
    error = failure_of(caller.start(call)[0])
    assert not error.may_have_been_applied, error
    return error


def answer_at_last(caller, *call):
    """Repeats a read for as long as it fails, as it may under a short timeout."""
    def attempt():
        future = caller.start(call)[0]
        return not future.exception(PATIENCE) and future

    return wait_until(attempt, "an answer").result()


def test_calls_at_the_same_time_do_not_touch_each_other(connect, daemon, way):
    caller = connect(way.to(way(daemon)))
    daemon.ask('inc "branch"-1;inc "taken"')
    calls = [call for n in range(1, 101) for call in (
        ("once", ["taken"]), ("inc", ["own", n], n), ("inc", ["branch"]))]
    futures = caller.start(*calls)
    assert [future.result(PATIENCE) for future in futures[0::3]] == [False] * 100
    assert [future.result(PATIENCE) for future in futures[1::3]] == list(range(1, 101))
    errors = map(failure_of, futures[2::3])
    assert {(error.code, error.may_have_been_applied) for error in errors} == {("I", False)}


def test_any_text_is_one_level(connect, daemon, way):
    caller = connect(way.to(way(daemon)))
    rng = random.Random(25)
    pieces = [*'";,=-*\\$1 \n\r\0é🙂', "..", "\\x22", " HTTP/1.1", '" 0;set "bal" 9;']
    names = {"a" + "".join(rng.choices(pieces, k=rng.randrange(8))) for _ in range(300)}
    names |= {"", "$1", "é" * 512}
    for future in caller.start(*[("inc", ["paths", name]) for name in names]):
        assert future.result(PATIENCE) == 1
    assert dict(caller("group", ["paths"], 2)) == dict.fromkeys(names, 1)
    assert daemon.ask("count *") == str(len(names))
    daemon.ask(r'inc "stray"-"\xff";inc "stray"-"\xfe"')
    assert {len(f.result(PATIENCE)) for f in caller.start(*[("group", ["stray"], 2)] * 9)} == {2}


def test_a_reply_of_megabytes(connect, daemon, way):
    for first in range(0, 60_000, 1000):
        daemon.ask(";".join(f'inc 1-"{n:x>40}" {n}' for n in range(first, first + 1000)))
    caller = connect(way.to(way(daemon)))
    big, small = caller.start(("group", [1], 2), ("count", [1]))
    assert dict(big.result(PATIENCE)) == {f"{n:x>40}": n for n in range(60_000)}
    assert small.result(PATIENCE) == 60_000


def test_a_late_reply_reaches_nobody(connect, daemon, way, make_relay):
    relay = make_relay(way(daemon))
    caller = connect(way.to(relay.port), timeout=0.6)
    daemon.ask("set 1 111;set 2 222")

    def next_call_outlives_a_timeout():
        """A busy machine may spoil the order of events, but never an answer."""
        answer_at_last(caller, "ping")
        relay.replying.clear()
        [late] = caller.start(("get", [1]))
        concurrent.futures.wait([late], timeout=0.3)
        [following] = caller.start(("get", [2]))
        error = failure_of(late)
        relay.replying.set()
        assert "timed out" in error.reason
        assert following.exception(PATIENCE) or following.result() == 222
        return error.may_have_been_applied and not following.exception()

    wait_until(next_call_outlives_a_timeout, "a call that is answered after another timed out")
    assert answer_at_last(caller, "get", [2]) == 222


def test_a_call_whose_reply_is_lost_is_not_sent_again(connect, daemon, way, make_relay):
    relay = make_relay(way(daemon))
    caller = connect(way.to(relay.port))
    caller("ping")
    relay.replying.clear()
    [future] = caller.start(("inc", [1]))
    wait_until(lambda: daemon.ask("get 1") == "1", "the call to run")
    relay.cut()
    assert failure_of(future).may_have_been_applied
    assert caller("get", [1]) == 1


def test_the_first_call_after_a_restart_works(connect, daemon, way):
    caller = connect(way.to(way(daemon)))
    assert caller("inc", [1]) == 1
    daemon.restart()
    assert caller("inc", [1]) == 2


def test_calls_made_while_the_daemon_is_away_never_run(connect, daemon, way):
    caller = connect(way.to(way(daemon)))
    daemon.stop()
    refusal(caller, "inc", [1])
    daemon.start()
    assert caller("inc", [1]) == 1


def test_calls_that_time_out_while_connecting_never_run(connect, daemon):
    caller = connect(daemon.url, timeout=0.2)
    with daemon.frozen():
        for future in caller.start(*[("inc", [1])] * 5):
            assert str(failure_of(future)).endswith("timed out (nothing was applied)")
    assert answer_at_last(caller, "sum", [1]) == 0


def test_only_so_many_calls_may_wait(connect, daemon, way):
    caller = connect(way.to(way(daemon)), max_pending=5)
    with daemon.frozen():
        futures = caller.start(*[("inc", [1])] * 4) + caller.start(*[("inc", [1])] * 4)
        wait_until(lambda: sum(future.done() for future in futures) == 3, "three refusals")
        refused = [future for future in futures if future.done()]
    for future in refused:
        assert re.search("5 calls are waiting.*nothing was applied", str(failure_of(future)))
    assert sorted(f.result(PATIENCE) for f in futures if f not in refused) == [1, 2, 3, 4, 5]
    assert caller("inc", [1]) == 6


def test_passwords(connect, make_daemon, tmp_path):
    (tmp_path / "write").write_text("open; sésame\n")
    (tmp_path / "read").write_text("look\n")
    daemon = make_daemon("--password-file", tmp_path / "write",
                         "--read-password-file", tmp_path / "read")
    assert connect(daemon.url, password="open; sésame")("inc", [1]) == 1
    assert connect({"port": daemon.redis_port, "password": "open; sésame"})("inc", [1]) == 2
    assert refusal(connect(daemon.url), "inc", [1]).code == "EAU"
    error = refusal(connect(daemon.url, password="sesame"), "inc", [1])
    assert error.code == "EAU" and "sesame" not in str(error)
    refusal(connect({"port": daemon.redis_port, "password": "sesame"}), "inc", [1])
    for reader, code in ((connect(daemon.url, password="look"), "ERO"),
                         (connect({"port": daemon.redis_port, "password": "look"}), "NOPERM")):
        assert refusal(reader, "inc", [1]).code == code
        assert reader("get", [1]) == 2


def test_nothing_is_sent_to_a_redis_port_by_mistake(connect, daemon):
    caller = connect(f"tcp://127.0.0.1:{daemon.redis_port}")
    assert "native port" in refusal(caller, "set", [1], 5).reason
    assert daemon.ask("count *") == "0"


def test_a_unix_socket(connect, make_daemon, cleanup):
    path = cleanup.enter_context(tempfile.TemporaryDirectory()) + "/socket"
    make_daemon("--socket", path)
    assert connect(f"unix://{path}")("inc", [1], 2) == 2


def test_tls(connect, daemon, serve, reserve_port, tmp_path):
    ca, port = tmp_path / "site.pem", reserve_port()
    assert process.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                       "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                       "subjectAltName=IP:127.0.0.1", "-keyout", f"{ca}.key", "-out", ca,
                       ).returncode == 0
    (tmp_path / "haproxy.cfg").write_text(f"""
        listen native
            mode tcp
            timeout connect 1m
            timeout client 1h
            timeout server 1h
            bind 127.0.0.1:{port} ssl crt {ca}
            bind 127.0.0.2:{port} ssl crt {ca}
            server one 127.0.0.1:{daemon.port}\n""")
    serve(port, "/usr/sbin/haproxy", "-db", "-f", "haproxy.cfg")
    caller = connect(f"tls://127.0.0.1:{port}", ca=ca)
    assert caller("inc", [1]) == 1
    assert "certificate" in refusal(connect(f"tls://127.0.0.1:{port}"), "inc", [1]).reason
    assert "certificate" in refusal(connect(f"tls://127.0.0.2:{port}", ca=ca), "inc", [1]).reason
    assert caller("inc", [1]) == 2


def test_a_redis_client_follows_sentinel(connect, make_daemon, make_sentinel):
    first, second = make_daemon(), make_daemon()
    second.ask("set 1 100")
    port = make_sentinel(first)
    caller = connect({"port": port, "sentinel": True})
    assert caller("inc", [1]) == 1
    first.kill()
    for words in (["remove", "counters"],
                  ["monitor", "counters", "127.0.0.1", second.redis_port, 1]):
        assert process.run("redis-cli", "-p", port, "sentinel", *words).stdout == "OK\n"
    assert answer_at_last(caller, "get", [1]) == 100


def test_a_quoted_routing_key_is_known_to_have_changed_nothing(connect, daemon):
    caller = connect({"port": daemon.redis_port})
    error = failure_of(caller.start(("inc", ["k1"]), shard=['"k1"'])[0])
    assert not error.may_have_been_applied
    assert daemon.ask('get "k1"') == "N"


def test_a_very_large_limit_is_exact(connect, daemon):
    decision = connect(daemon.url)("limit", [1], 10**15, 10**9, 10**14)
    remaining = decision["remaining"] if isinstance(decision, dict) else decision.remaining
    assert remaining == 9 * 10**14


def test_a_frozen_daemon_is_named_as_a_cause(connect, daemon):
    daemon.ask("freeze")
    assert "frozen" in refusal(connect(daemon.url), "inc", [1]).reason


def test_shards_behind_twemproxy(connect, make_daemon, serve, reserve_port, tmp_path):
    shards, port = [make_daemon() for _ in range(3)], reserve_port()
    ports = iter([port, *(shard.redis_port for shard in shards)])
    example = (build.SOURCE / "doc/examples/shards/nutcracker.yml").read_text()
    (tmp_path / "proxy.yml").write_text(
        re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda _: str(next(ports)), example))
    serve(port, "/usr/sbin/nutcracker", "--conf-file=proxy.yml", "--stats-addr=127.0.0.1",
          f"--stats-port={reserve_port()}")
    caller = connect({"port": port, "proxy": True})
    for n in range(12):
        process.run("redis-cli", "-p", port, "EVAL", f'inc 1-"post"-{n}', 1, f"post-{n}")
        assert caller("inc", [1, "post", n], shard=["post", n]) == 2
    assert sum(shard.ask("count 1") != "0" for shard in shards) > 1
    failure_of(caller.start(("inc", [2]))[0])
    assert [shard.ask("get 2") for shard in shards] == ["N"] * 3
