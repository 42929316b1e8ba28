"""Daemons that have several addresses, share one, or sit behind a proxy."""

import contextlib
import os
import re
import subprocess

import pytest

from redis_port.resp import Error, OK, PONG, Resp
from replication.cluster import EXAMPLE
from replication.network import SYSTEM_PATH, isolated
from replication.node import start_set
from support import process
from support.wait import wait_until


@pytest.fixture
def start_haproxy(tmp_path):
    """start_haproxy(text, **env) gives the path of its log."""
    with contextlib.ExitStack() as cleanup:
        def start(text, **env):
            (tmp_path / "haproxy.cfg").write_text(text)
            with open(tmp_path / "haproxy.log", "w") as log:
                proxy = subprocess.Popen(["haproxy", "-db", "-f", tmp_path / "haproxy.cfg"],
                                         stderr=log, env={**os.environ, "PATH": SYSTEM_PATH, **env})
            cleanup.callback(proxy.wait)
            cleanup.callback(proxy.kill)
            return tmp_path / "haproxy.log"

        yield start


@pytest.mark.parametrize("position", [0, 1])
def test_a_daemon_never_follows_itself(members, position):
    node = members[position]
    before = node.info()
    assert "own address" in node.redis(["REPLICAOF", *node.redis_address]).text
    with node.connect_redis() as sentinel:
        assert sentinel.transaction([["SLAVEOF", "localhost", node.redis_address[1]]]) == [OK]
    node.wait_for_log("which is this daemon itself")
    after = node.info()
    assert all(after.get(field) == before.get(field) for field in ("role", "master_host", "term"))
    assert members[0].ask("inc 1") == "1"


def test_a_primary_follows_another_by_any_of_its_addresses(primary, replica):
    with primary.connect_redis() as client:
        assert client.ask(["REPLICAOF", "localhost", replica.redis_address[1]]) == OK
        assert client.ask("INCR a").text.startswith("READONLY ")
    assert primary.info()["master_host"] == "localhost"


def test_a_replica_whose_address_of_the_primary_is_stale_is_called_back(
        primary, replica, reserve_port):
    assert replica.redis(["REPLICAOF", "127.0.0.1", reserve_port()]) == OK
    replica.wait_to_equal(primary)


def test_replicas_that_call_from_one_address_are_told_apart(make_node, start_haproxy, reserve_port):
    """Each daemon is reached through a sidecar, and all listen on the same port."""
    inner, outer = reserve_port(), [reserve_port() for _ in range(3)]
    names = [f"127.0.0.1:{port}" for port in outer]
    start_haproxy("defaults\n mode tcp\n timeout connect 5s\n timeout client 1h\n"
                  " timeout server 1h\n retries 0\n" + "".join(
                      f"listen s{i}\n bind {name}\n server s 127.0.0.{i + 2}:{inner}\n"
                      for i, name in enumerate(names)))
    nodes = start_set(*(make_node("--announce", name, "--peers", ",".join(names),
                                  redis=(f"127.0.0.{i + 2}", inner))
                        for i, name in enumerate(names)))
    assert sorted(int(row[1]) for row in nodes[0].redis("ROLE")[2]) == sorted(outer[1:])
    assert nodes[0].ask("inc 1") == "1" and "has called again" not in nodes[0].log()
    nodes[0].kill()
    nodes[1].promote()
    assert nodes[1].ask("inc 1") == "2"
    assert nodes[2].info()["master_port"] == str(outer[1])


def test_the_second_daemon_to_announce_an_address_is_refused(make_node, loner):
    first = make_node(of=loner).start()
    loner.wait_for_replicas(1)
    make_node("--announce", first.name, of=loner).start().wait_for_log("its own --announce")
    assert first.info()["master_link_status"] == "up"


def test_a_member_keeps_its_place_under_a_new_name(make_node):
    primary = make_node("--replica-acks", 1)
    _, replica = start_set(primary, make_node(of=primary))
    name = f"localhost:{replica.redis_address[1]}"
    replica.options += ["--announce", name]
    replica.restart()
    wait_until(lambda: primary.info()["members"] == f"{primary.name},{name}", "the new name")
    assert primary.ask("inc 1") == "1"


def test_daemons_that_listen_on_every_address_need_no_name_without_a_list(make_node):
    primary = make_node("-l", "0.0.0.0", "--replica-acks", 1)
    replica = make_node("-l", "0.0.0.0", of=primary)
    for node in primary, replica:
        node.options += ["--redis", f"0.0.0.0:{node.redis_address[1]}"]
    start_set(primary, replica)
    assert primary.info()["members"] == f"{primary.name},{replica.name}"
    replica.promote()
    primary.wait_to_equal(replica)


SILENT_DNS = """
import socket, sys
from pathlib import Path
from redis_port.resp import PONG
from replication.network import ip
from replication.node import Node
from support import process

folder = Path(sys.argv[1])
ip("link set lo up")
(folder / "resolv.conf").write_text("nameserver 127.0.0.1\\noptions timeout:30 attempts:5\\n")
assert process.run("mount", "--bind", folder / "resolv.conf", "/etc/resolv.conf").returncode == 0
server = socket.socket(type=socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
node = Node(folder / "node", "--replica-of", "primary.test:6379")
node.launch()
assert b"primary" in server.recv(512)
node.wait_for_log("listening")
print(node.redis("PING") == PONG, "look its name up" in node.log())
node.finish()
"""


def test_clients_do_not_wait_for_a_name_to_be_looked_up(tmp_path):
    done = process.run(*isolated("-c", SILENT_DNS, tmp_path))
    assert done.stdout.split() == ["True", "False"], done.stdout + done.stderr


def test_a_replica_gets_back_to_a_primary_that_is_full(make_set):
    primary, replica = start_set(*make_set(2, "-c", 8))
    replica.stop()
    clients = [primary.connect() for _ in range(8)]
    with Resp(primary.redis_address) as late:
        assert late.ask("PING") == Error("ERR max number of clients reached")
    replica.start()
    wait_until(lambda: clients[0].ask("inc 1") == "1", "a write")


@pytest.mark.parametrize("password", ["two words", "a\"b'c\\n $HOME %[x] #é"])
def test_haproxy_keeps_its_clients_on_a_primary_that_is_full(
        make_set, start_haproxy, reserve_port, password):
    nodes = make_set(3, "-c", 8)
    for node in nodes:
        (node.folder / "password").write_text(password)
        node.start()
    ports = {11800: reserve_port(), 11810: reserve_port()}
    for number, node in enumerate(nodes, 1):
        ports.update({11800 + number: node.port, 11810 + number: node.redis_address[1]})
    text = re.sub(r"118\d\d", lambda old: str(ports[int(old[0])]),
                  (EXAMPLE / "haproxy.cfg").read_text())
    nodes[1].wait_for_log("caught up")
    log = start_haproxy(text, MEMCOUNTER_PASSWORD=password)
    wait_until(lambda: all(f"redis/{name} is DOWN" in log.read_text() for name in ("two", "three")),
               "HAProxy's first checks")

    with contextlib.ExitStack() as cleanup:
        def connect(address):
            client = cleanup.enter_context(Resp(address))
            assert client.ask(["AUTH", password.encode().decode("latin-1")]) == OK
            return client

        def accepted():
            return int(re.search(r"total_connections_received:(\d+)", replica.ask("INFO"))[1])

        replica = connect(nodes[1].redis_address)  # it is checked as often as the primary
        clients = []
        while len(clients) < 8:
            client = connect(("127.0.0.1", ports[11810]))
            if client.ask("PING") == PONG:  # else a check had the last slot just then
                clients.append(client)
        before = accepted()
        wait_until(lambda: accepted() > before + 5, "some checks")
        assert [client.ask("INCR a") for client in clients] == list(range(1, 9))
    assert "redis/one is DOWN" not in log.read_text()
