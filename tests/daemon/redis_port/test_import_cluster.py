"""memcounter-tool import, from a real Redis Cluster."""

import os
import subprocess

import pytest

from redis_port.resp import OK
from support import build, process
from support.wait import wait_until

SLOTS = [(0, 4999), (5000, 9999), (10000, 16383)]
KEYS = [f"views:{i}" for i in range(300)]


@pytest.fixture
def nodes(start_server, reserve_port, connect):
    """Clients of three primaries and then of a replica. Each key holds its own length."""
    nodes = []
    for _ in range(4):
        port, bus = reserve_port(), reserve_port()
        start_server(port, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "",
                     "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-config-file",
                     f"{port}.conf", "--dbfilename", f"{port}.rdb", "--repl-diskless-sync", "no")
        node = connect(port)
        node.port, node.id = port, node.ask("CLUSTER MYID")
        assert node.ask(f"CLUSTER SET-CONFIG-EPOCH {len(nodes) + 1}") == OK
        if len(nodes) < len(SLOTS):
            assert node.ask(["CLUSTER", "ADDSLOTSRANGE", *SLOTS[len(nodes)]]) == OK
        for earlier in nodes:
            assert earlier.ask(f"CLUSTER MEET 127.0.0.1 {port} {bus}") == OK
        nodes.append(node)
    wait_until(lambda: all("cluster_state:ok" in node.ask("CLUSTER INFO") for node in nodes),
               "the cluster to form")
    assert nodes[3].ask(f"CLUSTER REPLICATE {nodes[0].id}") == OK
    for node in nodes[:3]:
        assert OK in node.pipeline(["SET", key, len(key)] for key in KEYS)
    return nodes


def command(node, daemon, user=""):
    return [build.TOOL, "import", f"{user}127.0.0.1:{node.port}", f"127.0.0.1:{daemon.redis_port}",
            "views:*"]


def test_every_primary_is_copied_whichever_node_is_named(nodes, daemon, resp):
    for node, outcome in (nodes[3], "300 keys copied"), (nodes[1], "300 unchanged"):
        result = process.run(*command(node, daemon))
        assert result.returncode == 0 and outcome in result.stdout, result.stderr
        assert resp.ask(["MGET", *KEYS]) == [str(len(key)) for key in KEYS]


def test_a_user_who_cannot_list_the_nodes_copies_nothing(nodes, daemon, client):
    env = {**os.environ, "REDISCLI_AUTH": "secret"}
    for node in nodes:
        node.ask("ACL SETUSER ann on >secret ~* +@read")
    result = process.run(*command(nodes[0], daemon, "ann@"), env=env)
    assert result.returncode == 1 and "+cluster|nodes" in result.stderr
    assert client.ask("count *") == "0"
    for node in nodes:
        node.ask("ACL SETUSER ann +cluster|nodes")
    assert "300 keys copied" in process.run(*command(nodes[0], daemon, "ann@"), env=env).stdout


def test_a_slot_that_starts_to_move_meanwhile_fails_it(nodes, daemon):
    # The lines about these keys fill the pipe, so the import stands still on the first node.
    lists = [f"views:{{b}}:{i:0900}" for i in range(300)]
    assert nodes[0].pipeline(["RPUSH", key, 1] for key in lists) == [1] * len(lists)
    with subprocess.Popen(command(nodes[0], daemon), stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.STDOUT) as running:
        wait_until(lambda: "cmdstat_scan" in nodes[0].ask("INFO commandstats"), "the scan")
        assert nodes[0].ask(f"CLUSTER SETSLOT 0 MIGRATING {nodes[1].id}") == OK
        output, _ = running.communicate()
    assert running.returncode == 1 and "are moving" in output and "not complete" in output


def test_a_primary_that_is_down_fails_it(nodes, daemon):
    with pytest.raises(ConnectionError):
        nodes[2].ask("SHUTDOWN NOSAVE")
    result = process.run(*command(nodes[0], daemon))
    assert result.returncode == 1 and f"127.0.0.1:{nodes[2].port}" in result.stderr
