"""Three daemons behind twemproxy, configured as the example is."""

import itertools
import re
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from redis_port.conftest import output_of
from redis_port.resp import OK, Error, encode
from support import build, process, transcript
from support.wait import wait_until

EXAMPLE = build.SOURCE / "doc/examples/shards/nutcracker.yml"
PAGE = transcript.page("sharding.md")

# Each connects with SETTINGS, and prints a counter that it has raised to 2.
NODE_SCRIPTS = {
    "ioredis 6": """
        import { Redis } from 'ioredis';
        const redis = new Redis({ port: PORT, host: '127.0.0.1', retryStrategy: null, SETTINGS });
        await redis.incr('a:1');
        console.log(await redis.incr('a:1'));
        redis.disconnect();""",
    "node-redis 6": """
        import { createClient } from 'redis';
        const socket = { port: PORT, host: '127.0.0.1', reconnectStrategy: false };
        const redis = await createClient({ socket, SETTINGS }).connect();
        await redis.incr('a:1');
        console.log(await redis.incr('a:1'));
        await redis.close();""",
}


def quoted_in_row(title):
    row, = re.findall(rf"^\| {title}.*? \| (.*) \|$", PAGE, re.M)
    return re.findall("`(.*?)`", row)


@pytest.fixture
def shards(start_daemon):
    return [start_daemon("--redis-numeric-keys", "on") for _ in range(3)]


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
    assert proxy.ask(["MSET", *itertools.chain(*([key, 7] for key in keys))]) == OK
    assert proxy.ask(["MGET", *keys]) == ["7"] * 30
    assert proxy.ask(["UNLINK", *keys[:15]]) == 15
    assert proxy.ask(["DEL", *keys, "9", "views"]) == 16
    assert not any(contents(shards))


def test_a_tag_keeps_a_subject_and_its_eval_on_one_shard(shards, proxy_port, connect):
    proxy = connect(proxy_port)
    for i in range(30):
        charge = ["EVAL", f"atleast 3-{i} 1;dec 3-{i};inc 1-{i}", 1, f"1-{{{i}}}"]
        replies = proxy.pipeline([f"INCR 3-{{{i}}}", charge, charge, f"GET 1-{{{i}}}"])
        assert replies == [1, "1;0;1", "F;S;S", "1"]
    assert all(contents(shards))


def test_a_routing_key_in_quotes_is_refused(shards, proxy_port, connect):
    proxy = connect(proxy_port)
    for route in ('"k1"', '{"k1"}', '"event"-"k1"'):
        for request in (['once "event"-"k1"', 1, route], ['once "event"-$1', 1, route, "k1"]):
            assert "routing key" in proxy.ask(["EVAL", *request]).text
    assert not any(contents(shards))
    assert proxy.pipeline([["EVAL", 'once "event"-"k1"', 1, "k1"]] * 2) == ["1", "F"]
    # These names have the quotes in them, or nothing.
    assert proxy.ask(["EVAL", r'once "event"-"\x22event\x22"', 1, '"event"']) == "1"
    assert proxy.ask(["EVAL", 'once "other"-$1', 1, '"other"', '"other"']) == [1]
    assert proxy.ask(["EVAL", 'once "event"-""', 1, '""']) == "1"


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


@pytest.fixture
def is_dropped(proxy_port, connect):
    """Whether the proxy closes the connection on a command."""
    def send(command):
        with connect(proxy_port) as proxy:
            try:
                proxy.ask(command)
            except ConnectionError:
                return True
        return False

    return send


def test_the_page_lists_every_command_that_the_proxy_drops(shards, connect, is_dropped):
    first_keys = {row[0].upper(): row[3] for row in connect(shards[0].redis_port).ask("COMMAND")}
    keyless = {name for name, first in first_keys.items() if not first and "EVAL" not in name}
    dropped = {name for name in first_keys.keys() - {"QUIT"}
               if all(is_dropped([name, *["1"] * count]) for count in range(5))}
    assert keyless - dropped == {"AUTH", "COMMAND", "PING", "QUIT"}
    assert quoted_in_row("It lacks these commands") == sorted(dropped - keyless)
    forms = quoted_in_row("It lacks these forms")
    assert forms and all(map(is_dropped, forms))


def test_the_lengths_of_script_on_the_page_are_dropped(is_dropped):
    sentence, = re.findall(r"script has exactly (.*) bytes", PAGE)
    lengths = [int(number.replace(",", "")) for number in re.findall(r"\d+,\d+", sentence)]
    assert len(lengths) == 3
    for length in lengths:
        assert [is_dropped(["EVAL", "get 1".replace(" ", " " + "0" * (size - 5)), 1, 1])
                for size in (length - 1, length, length + 1)] == [False, True, False]


def test_some_commands_on_many_keys_ask_only_one_shard(proxy_port, connect):
    proxy = connect(proxy_port)
    counters, sketches = ([f"{kind}:{i}" for i in range(30)] for kind in ("counter", "sketch"))
    proxy.pipeline(["INCR", key] for key in counters)
    proxy.pipeline(["PFADD", key, key] for key in sketches)
    proxy.ask(["PFMERGE", "merged", *sketches])
    boards = [f"board:{i}" for i in range(30)]
    proxy.pipeline(["ZADD", key, 1, key] for key in boards)
    answers = {"ZUNIONSTORE": ["ZUNIONSTORE", "union", 30, *boards],
               "EXISTS": ["EXISTS", *counters], "PFCOUNT": ["PFCOUNT", *sketches],
               "PFMERGE": ["PFCOUNT", "merged"],
               "EVAL": ["EVAL", "return redis.call('EXISTS', unpack(KEYS))", 30, *counters]}
    for name in quoted_in_row("Only the first key's shard"):
        assert 0 < proxy.ask(answers[name]) < 30


@pytest.mark.xdist_group("node")
@pytest.mark.parametrize("name", NODE_SCRIPTS)
def test_node_clients_need_the_settings_on_the_page(proxy_port, node_clients, name):
    def run(settings):
        script = NODE_SCRIPTS[name].replace("PORT", str(proxy_port)).replace("SETTINGS", settings)
        return process.run("node", "--input-type=module", input=script, cwd=node_clients)

    assert run(*quoted_in_row(name)).stdout == "2\n"
    assert run("").returncode != 0


def test_phpredis_needs_the_setting_on_the_page(proxy_port):
    script = f"""for ($turn = 0; $turn < 2; $turn++) {{
        $redis = new Redis();
        $redis->pconnect('127.0.0.1', {proxy_port});
        echo $redis->incr('a:1');
        unset($redis);
    }}"""
    setting, = quoted_in_row("phpredis")
    assert output_of("php", "-d", setting, "-r", script) == "12"
    assert process.run("php", "-d", "default_socket_timeout=1", "-r", script).returncode


def test_debians_redis_py_needs_no_setting(proxy_port):
    script = f"import redis; print(redis.Redis('127.0.0.1', {proxy_port}).incr('a:1'))"
    assert output_of(sys.executable, "-c", script) == "1\n"


def test_the_timeout_outlasts_the_longest_query():
    minutes, = re.findall(r"pattern commands \| (\d+) minutes", transcript.page("protocol.md"))
    milliseconds, = re.findall(r"^  timeout: (\d+)$", EXAMPLE.read_text(), re.M)
    assert int(milliseconds) > 60_000 * int(minutes)


def test_increments_behind_a_stall_of_seconds_are_acknowledged(shards, proxy_port, connect):
    proxy = connect(proxy_port)
    with shards[0].frozen():
        proxy.send("".join(encode(["INCR", f"1-{i}"]) for i in range(900)))
        time.sleep(1.5)  # the stall itself
    assert [proxy.read() for _ in range(900)] == [1] * 900
