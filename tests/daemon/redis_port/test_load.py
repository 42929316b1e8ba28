"""An answer never depends on how busy the machine is, or on what other clients have running."""

import contextlib
import os
import random
import signal
import threading
import time

import pytest

from redis_port.resp import OK, Error, encode
from service.outside import children
from support import build, process
from support.wait import wait_until

MILLION = 1_000_000
ENDLESS = "top 5 2 1;" * 6000  # outlasts a test


def fill(daemon, count):
    """Keys 5-N-M, where M is below 10."""
    daemon.connect().run_all((f"inc 5-{n // 10}-{n % 10}" for n in range(count)), per_request=3000)


@contextlib.contextmanager
def repeating(*jobs):
    """Calls each job again and again, on a thread of its own."""
    done = threading.Event()

    def repeat(job):
        while not done.is_set():
            job()

    threads = [threading.Thread(target=repeat, args=(job,)) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


@contextlib.contextmanager
def all_children_stuck(daemon):
    """Every child that the daemon will start is stopped in the middle of a read."""
    stuck = set()
    while len(stuck) < 4:
        daemon.connect().send(ENDLESS + "\n")
        child, = wait_until(lambda: set(children(daemon)) - stuck, "another child")
        os.kill(child, signal.SIGSTOP)
        stuck.add(child)
    yield
    daemon.kill()


@pytest.mark.parametrize("first", ["SELECT 0", ["EVAL", "return 1", 0]], ids=["select", "lua"])
def test_a_transaction_reads_a_big_hash_and_then_deletes_it(resp, first):
    resp.pipeline(["HSET", "u", *(word for n in range(at, at + 1000) for word in (f"f{n}", n))]
                  for at in range(0, 80_000, 1000))
    _, fields, deleted = resp.transaction([first, "HGETALL u", "DEL u"])
    assert (sorted(map(int, fields[1::2])), deleted) == (list(range(80_000)), 1)


def test_a_transaction_with_a_script_runs_right_after_a_flushdb(daemon, resp, connect):
    other = connect(daemon.redis_port)
    script = ["EVAL", "return redis.call('HLEN', 'missing')", 0]
    for _ in range(5):
        other.pipeline(["INCR", f"key:{n}"] for n in range(3000))
        resp.pipeline(["MULTI", "INCR total", script])
        with daemon.frozen():
            other.send(encode("FLUSHDB"))
            resp.send(encode("EXEC"))
        total, length = resp.read()
        assert (other.read(), length) == (OK, 0) and total in (1, 2)


def test_a_long_query_before_a_write_is_answered(daemon, client):
    fill(daemon, 2 * MILLION)
    groups = ",".join(f"{level}=200000" for level in range(10))
    for turn in range(1, 4):
        assert client.ask("group 5 3;inc 1") == f"{groups};{turn}"
        assert client.ask(f"below 5-*-* {3 * MILLION};inc 2") == f"{2 * MILLION};{turn}"
        assert client.ask("sum 5-*-*;flush") == f"{2 * MILLION};{2 * MILLION + 2}"


def test_a_write_may_scan_100_million_counters_and_no_more(daemon, client, resp):
    fill(daemon, MILLION)
    assert client.ask("sum 5-*-*;" * 100 + "inc 1") == f"{MILLION};" * 100 + "1"
    assert client.ask("sum 5-*-*;" * 101 + "inc 1") == f"{MILLION};" * 100 + "B;S"
    reply = resp.transaction(["INCR a", *[["EVAL", "sum 5-*-*", 0]] * 101])
    assert reply.text.startswith("EXECABORT") and resp.ask("GET a") is None


def test_the_slow_log_says_who_made_others_wait(daemon, client, resp):
    fill(daemon, MILLION)
    resp.ask("SLOWLOG RESET")
    client.ask("top 5 2;" * 20)
    client.ask("top 5 2;" * 20 + "inc 1")
    writer, reader = (entry[5] for entry in resp.ask("SLOWLOG GET"))
    assert writer.startswith("made others wait ") and reader == "made nobody wait"


def test_a_script_deletes_full_sketches_and_counts_thousands_of_keys(resp):
    resp.ask(["PFADD", "s1", *range(50_000)])
    resp.pipeline(["PFMERGE", f"s{n}", "s1"] for n in range(2, 8))
    resp.pipeline(["INCR", f"k:{n}"] for n in range(4000))
    assert resp.ask(["EVAL", "return redis.call('DEL', unpack(KEYS))", 7,
                     *(f"s{n}" for n in range(1, 8))]) == 7
    count = "local n = 0 for _, k in ipairs(redis.call('KEYS', '*')) do " \
        "n = n + redis.call('GET', k) end return n"
    assert resp.ask(["EVAL", count, 0]) == 4000


def test_a_charge_never_waits_for_a_child(daemon, client):
    fill(daemon, 100_000)
    mixed = [daemon.connect() for _ in range(8)]
    with all_children_stuck(daemon):
        for turn, one in enumerate(mixed, 1):
            one.send("inc 9;" + "top 5 2 1;" * 200 + "\n")
            wait_until(lambda: client.ask("get 9") == str(turn), "the request to begin")
            for child in children(daemon):  # and any that it has left its queries to
                os.kill(child, signal.SIGSTOP)
        assert client.ask("below 6-* 10;inc 6-1") == "0;1"
        assert {one.read_line().partition(";")[2] for one in mixed} == {"0=10;" * 200}


def processor_seconds(daemon):
    with open(f"/proc/{daemon.pid}/schedstat") as file:
        return int(file.read().split()[0]) / 1e9


def test_the_cost_of_wildcard_dels_in_a_transaction_is_linear(daemon, client, resp):
    def cost(count):
        fill(daemon, 10 * count)
        resp.pipeline(["MULTI", *(["EVAL", f"del 5-{n}..{n}-*", 0] if n % 2 else
                                  ["EVAL", f"del *-{n}-*", 0] for n in range(count))])
        before = processor_seconds(daemon)
        assert resp.ask("EXEC") == ["10"] * count
        return processor_seconds(daemon) - before

    assert cost(40_000) < 25 * cost(4000)


def test_a_transaction_that_fills_the_store_leaves_nothing(start_daemon, connect):
    daemon = start_daemon("--max-memory", 1)
    resp = connect(daemon.redis_port)
    resp.pipeline(["SETEX old 900 5", "HSET h a 1 b 2"])
    flood = "for i = 1, 1e6 do redis.call('incr', redis.sha1hex(i)) end"
    reply = resp.transaction(["INCR old", "PERSIST old", "FLUSHDB", ["EVAL", "inc 1;rate 2 5 5", 0],
                              ["EVAL", flood, 0]])
    assert reply.text.startswith("EXECABORT Transaction discarded because of: OOM")
    view = 'get "old"-":";sum "h";count *'
    assert daemon.ask(view) == daemon.kill_and_restart().ask(view) == "5;3;3"
    assert daemon.ask('ttl "old"-":"').isdigit()


def draw_requests(seed):
    """For a store with the keys 5-N-M, of which some expire at each second."""
    draw = random.Random(seed)

    def native():
        n = draw.randrange(20_000)
        return draw.choice((
            f"inc 5-{n}-{draw.randrange(12)}", f"get 5-{n}-3", "sum 5", "group 5 3", "top 5 2 3",
            f"expire 5-{n} {draw.randint(1, 5)}", "distinct 5 2", f"below 5-* {MILLION}",
            f"del 5-{n}..{n + 900}-{draw.randrange(10)}", f"del 5-*-{draw.randrange(10)} 500",
            f"list 5-{n}..20000 3", f"rate 6-{n % 3} 5 3"))

    def redis():
        return draw.choice((
            ["HINCRBY", "h", draw.randrange(5000), 1], "HLEN h", "DBSIZE", "SELECT 0", "INCR a",
            "EXPIRE h 2", "FLUSHDB", ["EVAL", native(), 0],
            ["EVAL", "for i = 1, 3000 do redis.call('HINCRBY', 'h', i, 1) end", 0]))

    for _ in range(120):
        count = draw.randint(1, 4)
        yield [redis() for _ in range(count)] if draw.random() < 0.4 else \
            ";".join(native() for _ in range(count))


@pytest.mark.parametrize("seed", range(2))
def test_an_idle_daemon_and_a_starved_one_give_the_same_replies(start_daemon, connect, clock, seed):
    idle, busy = daemons = [start_daemon(binary=build.RIGGED, env=clock.env) for _ in range(2)]
    for daemon in daemons:
        fill(daemon, 200_000)
        daemon.connect().run_all(f"expire 5-{n}-{n % 10} {1 + n % 8}" for n in range(20_000))
    clients = {daemon: (daemon.connect(), connect(daemon.redis_port)) for daemon in daemons}

    def ask(daemon, request):
        native, resp = clients[daemon]
        return native.ask(request) if isinstance(request, str) else resp.transaction(request)

    def starve():
        for sign, seconds in (signal.SIGSTOP, 0.004), (signal.SIGCONT, 0.001):
            os.kill(busy.pid, sign)
            time.sleep(seconds)

    readers = [busy.connect() for _ in range(5)]
    with repeating(starve, *(lambda r=reader: r.ask("top 5 2;" * 5) for reader in readers)):
        for turn, request in enumerate(draw_requests(seed)):
            clock.advance(turn % 15 == 14)
            reply = ask(idle, request)
            assert not isinstance(reply, Error) and "B" not in str(reply)
            assert ask(busy, request) == reply, request
    assert busy.connect().stats()["query_forks_total"] > 0


def shared_bytes(pid):
    """A process's share of the memory that it maps, so that the shares add up."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/smaps_rollup") as file:
        return sum(int(line.split()[1]) * 1024 for line in file if line.startswith("Pss:"))
    return 0


def test_the_oom_killer_takes_a_child_first(daemon):
    fill(daemon, 100_000)
    daemon.connect().send(ENDLESS + "\n")
    child, = wait_until(lambda: children(daemon), "a child")
    wait_until(lambda: open(f"/proc/{child}/oom_score_adj").read() == "1000\n", "its score")
    assert process.is_alive(child) and open(f"/proc/{daemon.pid}/oom_score_adj").read() != "1000\n"
    daemon.kill()


@pytest.mark.skipif(build.sanitized(), reason="AddressSanitizer swamps resident sizes")
def test_long_reads_beside_scattered_writes_stay_within_the_promised_memory(daemon, client):
    name = "x" * 1000
    keys = [f'5-{n}-"{name}{n}"' for n in range(60_000)]
    client.run_all((f"inc {key}" for key in keys), per_request=50)
    base = client.stats()["memory_bytes"]
    peak = 0
    for turn in range(12):
        daemon.connect().send(("" if turn % 2 else "inc 9;") + "count 5-*-0;" * 5000 + "\n")
        wait_until(lambda: children(daemon) or turn == 0, "a child")
        for child in children(daemon):
            os.kill(child, signal.SIGSTOP)
        client.run_all((f"del {key};inc {key}" for key in keys[turn % 3::3]), per_request=25)
        peak = max(peak, sum(map(shared_bytes, [daemon.pid, *children(daemon)])))
    assert 1.5 * base < peak < 2.5 * base
    daemon.kill()
