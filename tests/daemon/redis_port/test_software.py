"""Programs that count in Redis, with their default keys, do the same on memcounter."""

import json
import re
import sys
import urllib.request

import pytest

from redis_port.conftest import CLIENTS, output_of
from support import build

LIMITED = [200, 200, 429, 429, 429]


@pytest.fixture
def compare(daemon, redis_port, connect):
    """compare(program) gives what program(port) returns, which must be the same on both servers."""
    def keys(port):
        resp = connect(port)
        found = {}
        for database in 0, 1:
            resp.ask(["SELECT", database])
            for key in resp.ask("KEYS *"):
                found[database, key] = resp.ask(["TYPE", key]), resp.ask(["TTL", key]) > 0
        return found

    def run(program):
        ours = program(daemon.redis_port)
        assert ours == program(redis_port)
        assert keys(daemon.redis_port) == keys(redis_port)
        stats = daemon.connect().stats()
        assert (stats["unsupported_total"], stats["request_errors_total"]) == (0, 0)
        return ours

    return run


def script(interpreter, file, *arguments, **options):
    return lambda port: json.loads(output_of(interpreter, file, port, *arguments, **options))


@pytest.mark.parametrize("library", ["phpredis", "predis"])
def test_laravel(compare, tmp_path, library):
    output_of(build.SOURCE / "tests/php/install")
    seen = compare(script("php", CLIENTS / "laravel.php", build.SOURCE / "vendor/autoload.php",
                          library, cwd=tmp_path))
    assert seen["cache"][:4] == [True, False, 8, 7]
    assert seen["throttle"] == seen["throttle_with_redis"] == LIMITED
    assert seen["redis_throttle"] == [True, True, False, False, False]


@pytest.mark.xdist_group("node")
def test_express_rate_limit(compare, node_clients):
    assert compare(script("node", node_clients / "express.mjs"))["statuses"] == LIMITED


@pytest.mark.xdist_group("node")
def test_rate_limiter_flexible(compare, node_clients):
    seen = compare(script("node", node_clients / "flexible.mjs"))
    assert seen == [[1, 0, "refused", 1, True, None, "refused"]] * 2


@pytest.mark.xdist_group("node")
def test_fastify_rate_limit(compare, node_clients):
    assert compare(script("node", node_clients / "fastify.mjs")) == [200] * 2 + [429] * 48


@pytest.mark.xdist_group("node")
@pytest.mark.parametrize("program, outcome", [
    ("rolling-rate-limiter", [[False, False, True, True, True, False, False]] * 2),
    ("async-ratelimiter", [2, 1, 0, 0, 0]), ("ratelimiter", [2, 1, 0, 0, 0]),
    ("koa-ratelimit", LIMITED)])
def test_limiters_on_sorted_sets(compare, node_clients, program, outcome):
    assert compare(script("node", node_clients / "sorted_sets.mjs", program)) == outcome


def test_python_limits(compare):
    seen = compare(script(sys.executable, CLIENTS / "python_limits.py"))
    assert (seen["hits"], seen["reset"]) == ([True, True, False, False, False], 2)


def test_rack_attack(compare):
    seen = compare(script("ruby", CLIENTS / "rack_attack.rb"))
    assert seen == {"throttle": LIMITED, "ban": [200, 200, 403], "after_reset": [200]}


def test_django_redis_under_four_processes(compare):
    assert compare(script(sys.executable, CLIENTS / "django_cache.py"))["hits"] == 4000


def test_redis_cli_scan(compare, connect):
    def scan(port):
        connect(port).pipeline([["INCR", f"user:{i}:visits"] for i in range(500)]
                               + [["HSET", f"user:{i}", "a", 1, "b", 2] for i in range(500)])
        return [sorted(output_of("redis-cli", "-p", port, "--scan", *pattern).split())
                for pattern in [[], ["--pattern", "user:1?:*"]]]

    assert [len(keys) for keys in compare(scan)] == [1000, 10]


@pytest.mark.parametrize("fields", [2, 20_000])
def test_redis_exporter(compare, connect, start_server, reserve_port, fields):
    def scrape(port):
        connect(port).pipeline(["INCR a", "INCR a", "SETEX b 900 1",
                                ["HSET", "c", *range(2 * fields)], "SELECT 1", "INCR d"])
        web = reserve_port()
        start_server(web, "prometheus-redis-exporter", "-redis.addr", f"127.0.0.1:{port}",
                     "-web.listen-address", f"127.0.0.1:{web}")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{web}/metrics") as page:
            metrics = dict(re.findall(r"^redis_(\S+) (\S+)$", page.read().decode(), re.M))
        for name in ["memory_used_bytes", "connected_clients", "commands_processed_total",
                     "connections_received_total", "config_maxclients"]:
            assert float(metrics[name]) > 0, name
        return [metrics[name] for name in [
            "up", 'exporter_last_scrape_error{err=""}', 'db_keys{db="db0"}', 'db_keys{db="db1"}',
            'db_keys_expiring{db="db0"}', 'commands_total{cmd="incr"}']]

    assert compare(scrape) == ["1", "0", "3", "1", "1", "3"]
