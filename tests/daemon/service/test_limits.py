"""A full pool, no descriptors, --max-memory and the store's worst keys, while another is served."""

import itertools
import random
import resource

import pytest

from service.outside import assert_idle, cpu_seconds, descriptors
from service.peers import fetch, fill_to_the_limit, scattered_increments
from support import build
from support.client import pairs
from support.wait import wait_until


def test_a_full_pool_refuses_and_recovers(make_full_daemon, watch):
    daemon = make_full_daemon("-c", 3)
    bystander = watch(daemon)
    first, second = daemon.connect(), daemon.connect(daemon.unix)
    assert (first.ask("get 1"), second.ask("get 1")) == ("N", "N")
    for _ in range(50):
        assert daemon.ask("inc 1") == "EIN"
    assert daemon.connect(daemon.unix).read_to_end() == "EIN\n"
    assert daemon.connect(daemon.redis).read_to_end() == "-ERR max number of clients reached\r\n"
    assert "\nmemcounter_connections_refused_total 52\n" in fetch(daemon.metrics).text
    assert_idle(daemon, bystander)
    assert first.ask("flush") == "1"
    second.close()
    wait_until(lambda: first.stats()["connections"] == 2, "a free place")
    assert daemon.ask("inc 1") == "1"


def test_a_rush_of_connections_does_not_hold_up_requests(make_daemon):
    daemon = make_daemon("-c", 1).start()
    client = daemon.connect()
    assert client.ask("get 1") == "N"
    with daemon.frozen():
        rush = [daemon.connect() for _ in range(300)]
        client.send("stats\n")
    assert pairs(client.read_line())["connections_refused_total"] < 100
    assert {refused.read_to_end() for refused in rush} == {"EIN\n"}


@pytest.mark.parametrize("journal", ["second", "always", "off"])
def test_with_no_descriptor_left_it_rests_flushes_and_recovers(make_full_daemon, watch, journal):
    daemon = make_full_daemon("--journal", journal, prefix=["prlimit", "--nofile=40"])
    assert "limit of 40 open files is too low" in daemon.log()
    bystander = watch(daemon)
    crowd = [daemon.connect() for _ in range(60)]
    daemon.wait_for_log("cannot accept a connection: Too many open files")
    scraper = daemon.connect(daemon.metrics)
    scraper.send("GET /metrics HTTP/1.0\r\n\r\n")
    for _ in range(3):
        assert crowd[0].ask("inc 1;flush").endswith(";2")
        bystander.is_served(25)
    assert len(descriptors(daemon)) == 40
    assert_idle(daemon, bystander)
    for client in crowd[:-1]:
        client.close()
    assert crowd[-1].ask("get 1") == "3"
    assert "\nmemcounter_counters 2\n" in scraper.read_to_end()


def test_the_descriptor_limit_is_raised_to_fit_the_pool(make_daemon):
    daemon = make_daemon("-c", 200, prefix=["prlimit", "--nofile=50:"]).start()
    assert resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)[0] > 200
    assert {daemon.connect().ask("get 1") for _ in range(200)} == {"N"}


def test_at_max_memory_only_new_counters_are_refused(make_daemon, watch):
    daemon = make_daemon("--max-memory", 1).start()
    watch(daemon)
    client = daemon.connect()
    assert client.ask("set 1-1 10") == "10"
    fill_to_the_limit(client)
    stats = client.stats()
    assert 1 << 20 < stats["memory_bytes"] < 1.1 * (1 << 20)
    for request in ("inc 2", "dec 2", "set 2 1", "once 2", "inc 1-1;inc 2"):
        assert client.ask(request) == "EIN"
    assert client.stats()["internal_errors_total"] == stats["internal_errors_total"] + 5
    assert client.ask("get 1-1;inc 1-1;dec 1-1 2;set 1-1 7;sum 1;get 2") == "10;11;9;7;7;N"
    assert client.ask("flush") == str(stats["counters"])
    assert client.ask("del 5 20000") == "20000"
    assert client.ask("inc 2") == "1"


def test_at_max_memory_no_deadline_is_added(make_daemon):
    client = make_daemon("--max-memory", 1).start().connect()
    assert client.ask("inc 1;inc 2;expire 2 1000") == "1;1;1000"
    fill_to_the_limit(client)
    assert client.pipeline(["expire 1 60", "expire 5 60", "inc 1;expire 1 60"]) == ["EIN"] * 3
    assert client.ask("get 1;ttl 1;expire 3 60") == "1;N;N"
    assert client.ask("inc 2;expire 2 60").startswith("2;")


def test_a_new_counter_waits_only_until_the_store_is_under_max_memory(make_daemon, clock):
    daemon = make_daemon("--max-memory", 3, binary=build.RIGGED, env=clock.env).start()
    client = daemon.connect()
    markers = (f"once{command[3:]} 60" for command in scattered_increments())
    wait_until(lambda: "EIN" in client.run_all(itertools.islice(markers, 20_000)), "the limit")
    full = client.stats()["deadlines"]
    with daemon.frozen():
        clock.advance(60)
        client.send("inc 1;stats\n")
    count, stats = client.read_line().split(";")
    assert count == "1" and pairs(stats)["deadlines"] > full / 2


def test_loading_ignores_max_memory(make_daemon):
    daemon = make_daemon("--max-memory", 2).start()
    fill_to_the_limit(daemon.connect())
    count = daemon.ask("count 5")
    daemon.options = ["--max-memory", 1]
    client = daemon.kill_and_restart().connect()
    assert client.pipeline(["count 5", "inc 1", "del 5", "inc 1"]) == [count, "EIN", count, "1"]


def deep_and_scattered(count):
    draw = random.Random(1)
    return ["-".join(str(draw.getrandbits(64)) for _ in range(15)) for _ in range(count)]


def forking_at_every_level(count):
    return ["-".join(f"{i % 16384:014b}") + f"-{i // 16384}" for i in range(count)]


def deep_pairs(count):
    return [f"{i // 2}" + "-7" * 13 + f"-{i % 2 << 63}" for i in range(count)]


def of_every_depth(count):
    return [f"{i // 14}" + "-1" * (i % 14) + "-0" for i in range(count)]


def spaced_by_bytes(count):
    return [str(int(f"{i:016o}", 16) << 32 | i % 2) for i in range(count)]


def descending(count):
    return [str(2**64 - 1 - 65 * i) for i in range(count)]


def from_both_ends(count):
    return [str(2**64 - 1 - i if i % 2 else i) for i in range(count)]


def bit_reversed(count):
    return [str(int(f"{i:064b}"[::-1], 2)) for i in range(count)]


def cost_of_each(daemon, client, keys):
    """The CPU time to create, read and remove a key, and the most bytes that it took."""
    started = cpu_seconds(daemon)
    assert set(client.run_all(f"inc 1-{key}" for key in keys)) == {"1"}
    memory = client.stats()["memory_bytes"]
    assert client.ask("sum 1") == str(len(keys))
    assert set(client.run_all(f"del 1-{key}" for key in keys)) == {"1"}
    return (cpu_seconds(daemon) - started) / len(keys), memory / len(keys)


@pytest.mark.parametrize("shape", [
    deep_and_scattered, forking_at_every_level, deep_pairs, of_every_depth, spaced_by_bytes,
    descending, from_both_ends, bit_reversed])
def test_the_worst_keys_cost_in_proportion(daemon, client, watch, shape):
    empty = client.stats()["memory_bytes"]
    watch(daemon)
    time, memory = cost_of_each(daemon, client, shape(5_000))
    tenfold_time, tenfold_memory = cost_of_each(daemon, client, shape(50_000))
    assert tenfold_time < 4 * time
    assert tenfold_memory < min(2 * memory, 256)
    wait_until(lambda: client.stats()["memory_bytes"] < empty + 512, "the memory to come back")
