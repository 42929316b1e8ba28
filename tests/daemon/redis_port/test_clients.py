"""Real Redis clients, with their default settings."""

import json
import os
import re
import sys

import pytest

from redis_port.conftest import CLIENTS, PASSWORD, output_of
from redis_port.resp import encode
from support import transcript

PAGE = transcript.page("redis.md")


def check_library(daemon, *command):
    results = json.loads(output_of(*command, daemon.redis_port, PASSWORD))
    assert "not an integer" in results.pop("error")
    assert results == {"set": True, "incr": 42, "mget": ["42", None], "expires": True,
                       "pipeline": [1, 2], "multi": [-1, 1, 1], "eval": "1;F;S"}
    client = daemon.connect()
    assert client.pipeline([f"auth {PASSWORD}", "list *"]) == ["1", "1-5=42,3=-1,4=1"]
    stats = client.stats()
    assert stats["connections_total"] == 2, "the library had to connect again"
    assert (stats["request_errors_total"], stats["unsupported_total"]) == (1, 1), "beside the SET"


@pytest.mark.xdist_group("node")
@pytest.mark.parametrize("script", ["node-redis.mjs", "ioredis.mjs"])
@pytest.mark.usefixtures("numeric_keys")
def test_node(locked_daemon, node_clients, script):
    check_library(locked_daemon, "node", node_clients / script)


@pytest.mark.usefixtures("numeric_keys")
def test_phpredis(locked_daemon):
    check_library(locked_daemon, "php", CLIENTS / "phpredis.php")


@pytest.mark.usefixtures("numeric_keys")
def test_redis_py(locked_daemon):
    check_library(locked_daemon, sys.executable, CLIENTS / "redis_py.py")


@pytest.mark.parametrize("protocol", ["-2", "-3"])
@pytest.mark.usefixtures("numeric_keys")
def test_redis_cli(locked_daemon, protocol):
    typed = "incrby 1-{5} 42\nmget 1-5 9\neval 'sum 1;get 9' 1 1\nlpush a b\n"
    shown = output_of("redis-cli", "-p", locked_daemon.redis_port, protocol, "--no-raw",
                      input=typed, env={**os.environ, "REDISCLI_AUTH": PASSWORD}).splitlines()
    assert shown[:4] == ["(integer) 42", '1) "42"', "2) (nil)", '"42;N"']
    assert shown[4].startswith("(error) ERR unknown command 'lpush'")


@pytest.mark.usefixtures("numeric_keys")
def test_redis_cli_pipe(daemon):
    commands = "".join(encode(["INCRBY", f"1-{i}", 2]) + f"INCR 1-{i}\n" for i in range(10_000))
    shown = output_of("redis-cli", "-p", daemon.redis_port, "--pipe", input=commands)
    assert "errors: 0, replies: 20000" in shown
    assert daemon.ask("count 1;sum 1") == "10000;30000"


@pytest.mark.usefixtures("numeric_keys")
def test_redis_benchmark(daemon):
    benchmark = ["redis-benchmark", "-p", daemon.redis_port, "-q", "-c", 10]
    assert output_of(*benchmark, "-n", 1000, "-t", "ping").count("requests per second") == 2
    output_of(*benchmark, "-n", 40_000, "-P", 20, "-r", 100, "incr", "1-__rand_int__")
    assert daemon.ask("count 1;sum 1") == "100;40000"
    output_of(*benchmark, "-n", 20_000, "-P", 20, "-r", 100, "-t", "incr")
    assert daemon.ask('count "counter";sum "counter"') == "100;20000"


def test_the_ruby_example_on_the_page(daemon):
    example, = re.findall(r"```ruby\n(.*?)```", PAGE, re.S)
    example = example.replace("6380", str(daemon.redis_port))
    assert output_of("ruby", input=example) == "this path has cost 0.000123\n"
    assert daemon.ask('add "usage"-"key-7f3a"-"/other" 99.999877') == "99.999877"
    assert output_of("ruby", input=example) == "over budget\n"


def test_the_conversations_on_the_page(daemon):
    typed, shown = zip(*re.findall(r"^127.0.0.1:6380> (.*\n)(.*\n)", PAGE, re.M))
    assert output_of("redis-cli", "-p", daemon.redis_port, "--no-raw",
                     input="".join(typed)) == "".join(shown)


def test_the_commands_on_the_page_are_those_of_the_daemon(resp):
    section = PAGE[PAGE.index("## Commands"):].split("\n#")[0]
    listed = re.findall(r"`(\w+)`", "".join(re.findall(r"^\| (`.*?) \|", section, re.M)))
    assert {name.lower() for name in listed} == {entry[0] for entry in resp.ask("COMMAND")}
