"""Three daemons behind twemproxy, configured as the example is."""

import itertools
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from redis_port.resp import OK, Error
from support import build, process
from support.wait import wait_until

EXAMPLE = build.SOURCE / "doc/examples/shards/nutcracker.yml"


@pytest.fixture
def shards(start_daemon):
    return [start_daemon() for _ in range(3)]


@pytest.fixture
def proxy_port(shards, start_server, reserve_port, tmp_path):
    port = reserve_port()
    ports = iter([port] + [shard.redis_port for shard in shards])
    settings = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda _: str(next(ports)), EXAMPLE.read_text())
    (tmp_path / "proxy.yml").write_text(settings)
    start_server(port, "/usr/sbin/nutcracker", "--conf-file", tmp_path / "proxy.yml",
                 "--output", "/dev/stderr", "--pid-file", tmp_path / "proxy.pid",
                 "--stats-addr", "127.0.0.1", "--stats-port", reserve_port())
    return port


def contents(shards):
    return [shard.connect().counters() for shard in shards]


def test_every_increment_of_redis_benchmark_lands_once_and_they_are_spread(shards, proxy_port):
    result = process.run("redis-benchmark", "-p", proxy_port, "-q", "-c", 10, "-P", 20,
                         "-n", 60_000, "-r", 1000, "incr", "1-__rand_int__")
    assert result.returncode == 0, result.stderr
    held = contents(shards)
    assert sum(sum(counters.values()) for counters in held) == 60_000
    assert sorted(itertools.chain(*held)) == sorted(f"1-{i}" for i in range(1000))
    assert min(map(len, held)) > 200


def test_commands_on_many_keys_are_split_and_joined(shards, proxy_port, connect):
    proxy = connect(proxy_port)
    keys = [f"1-{{{i}}}" for i in range(30)]
    assert proxy.pipeline(["SET", key, i] for i, key in enumerate(keys)) == [OK] * 30
    assert all(contents(shards))
    assert proxy.ask(["MGET", *keys, "9"]) == [*map(str, range(30)), None]
    assert isinstance(proxy.ask(["MGET", *keys, "v" * 1025]), Error)
    assert proxy.ask("INCR views") == 1
    assert proxy.ask(["DEL", *keys, "9", "views"]) == 31
    assert not any(contents(shards))


def test_a_tag_keeps_a_subject_and_its_eval_on_one_shard(shards, proxy_port, connect):
    proxy = connect(proxy_port)
    for i in range(30):
        charge = ["EVAL", f"atleast 3-{i} 1;dec 3-{i};inc 1-{i}", 1, f"1-{{{i}}}"]
        replies = proxy.pipeline([f"INCR 3-{{{i}}}", charge, charge, f"GET 1-{{{i}}}"])
        assert replies == [1, "1;0;1", "F;S;S", "1"]
    assert all(contents(shards))


def test_killing_a_shard_loses_nothing_acknowledged_and_moves_no_key(shards, proxy_port, connect):
    proxy = connect(proxy_port)
    keys = [f"1-{i}" for i in range(300)]
    acknowledged, failed = Counter(), Counter()

    def increment_all():
        """True if every increment was acknowledged."""
        replies = proxy.pipeline(["INCR", key] for key in keys)
        for key, reply in zip(keys, replies):
            (failed if isinstance(reply, Error) else acknowledged)[key] += 1
        return not any(isinstance(reply, Error) for reply in replies)

    def increment_until_some_fail():
        while increment_all():
            pass

    assert increment_all()
    homes = [set(counters) for counters in contents(shards)]
    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(increment_until_some_fail)
        try:
            wait_until(lambda: acknowledged.total() > 20 * len(keys), "the load to run")
        finally:
            shards[1].kill()
        load.result()
    in_doubt = failed.copy()  # the shard may have applied these before it died

    for _ in range(5):
        assert not increment_all()
    assert set(failed) == homes[1]
    shards[1].start()
    wait_until(increment_all, "the proxy to use the shard again")

    held = contents(shards)
    assert [set(counters) for counters in held] == homes
    for key, value in itertools.chain(*(counters.items() for counters in held)):
        assert acknowledged[key] <= value <= acknowledged[key] + in_doubt[key]
