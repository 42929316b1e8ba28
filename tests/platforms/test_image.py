"""The image, and the commands that the examples for Compose and Kubernetes give it."""

import contextlib
import os
import signal
from pathlib import Path

import yaml

from containers import ROOT, UID
from redis_port.resp import OK, Resp
from service.peers import fetch
from support import build, process
from support.client import Client
from support.wait import PATIENCE, wait_until

EXAMPLES = build.SOURCE / "doc/examples"
PASSWORD = "5ec12e7"


def ask(host, request):
    with Client(host.wait_for_port(11711)) as client:
        assert client.ask(f"auth {PASSWORD}") == "1"
        return client.ask(request)


def test_it_refuses_to_start_without_a_password(network):
    host = network.add("daemon")
    for env in {}, {"MEMCOUNTER_PASSWORD": ""}:
        assert host.run_image(**env).process.wait(PATIENCE) == 1
        assert "set MEMCOUNTER_PASSWORD" in host.log()
    assert not host.is_healthy()

    with Client(host.run_image("--require-password", "off").wait_for_port(11711)) as client:
        assert client.ask("inc 1") == "1"
    assert "there is no password" in host.log()


def test_it_serves_stops_cleanly_and_keeps_its_data(network):
    host = network.add("daemon").run_image(MEMCOUNTER_PASSWORD=PASSWORD)
    assert ask(host, "inc 1 5") == "5"
    with Client((host.ip, 11711)) as stranger, Resp((host.ip, 6379)) as redis:
        assert stranger.ask("get 1") == "EAU"
        assert redis.pipeline([f"AUTH {PASSWORD}", "EVAL 'return 7' 0"]) == [OK, 7]
    assert host.is_healthy() and not host.listens_on(11712)
    status = process.status(host.pid)
    assert (status["NSpid"][-1], int(status["Uid"][1])) == ("1", UID) and UID != 0
    assert PASSWORD not in Path(f"/proc/{host.pid}/environ").read_text() + host.log()

    assert host.stop() == 0 and "saved 1 counter" in host.log()
    assert ask(host.run_image(MEMCOUNTER_PASSWORD=PASSWORD), "inc 1") == "6"
    host.stop(signal.SIGKILL)
    assert ask(host.run_image(MEMCOUNTER_PASSWORD=PASSWORD), "get 1") == "6"


def test_it_can_be_stopped_while_it_starts(network):
    host = network.add("daemon")
    os.mkfifo(host.volume / "password")
    host.run_image("--password-file", "password")
    with open(host.volume / "password", "w"):
        assert host.stop() == 128 + signal.SIGTERM


def test_it_has_no_compiler_and_no_sources():
    assert (ROOT / "usr/bin/memcounter-tool").exists()
    assert not any((ROOT / name).exists() for name in ("usr/bin/gcc", "usr/bin/make", "source"))


def test_the_command_of_the_compose_example(network):
    service = yaml.safe_load((EXAMPLES / "compose.yaml").read_text())["services"]["memcounter"]
    assert (EXAMPLES / service["build"]["context"] / service["build"]["dockerfile"]).exists()
    host = network.add("memcounter")
    host.run_image(*service["command"], **dict.fromkeys(service["environment"], PASSWORD))
    for mapping in service["ports"]:
        host.wait_for_port(int(mapping.split(":")[-1]))
    assert ask(host, "inc 1") == "1" and host.is_healthy()
    assert "\nmemcounter_counters 1\n" in fetch((host.ip, 11712)).text


def start_pod(host, name, stateful_set):
    container, = stateful_set["template"]["spec"]["containers"]
    env = {each["name"]: name if "fieldRef" in each["valueFrom"] else PASSWORD
           for each in container["env"]}
    if "command" in container:
        host.run_program(*container["command"], **env)
        host.wait_for_port(container["readinessProbe"]["tcpSocket"]["port"])
    else:
        host.run_image(*(word.replace("$(POD)", env["POD"]) for word in container["args"]), **env)
        probe = container["readinessProbe"]["httpGet"]
        assert fetch(host.wait_for_port(probe["port"]), probe["path"]).status == 200


def test_the_commands_of_the_kubernetes_example_survive_a_failover(network):
    pods = {}
    for manifest in yaml.safe_load_all((EXAMPLES / "kubernetes.yaml").read_text()):
        for index in range(manifest["spec"].get("replicas", 0)):
            name = f"{manifest['metadata']['name']}-{index}"
            pods[name] = network.add(f"{name}.{manifest['spec']['serviceName']}"), name, \
                manifest["spec"]
    for pod in pods.values():
        start_pod(*pod)

    def ask_sentinel(index, question):
        with Resp((pods[f"sentinel-{index}"][0].ip, 26379)) as sentinel:
            return sentinel.pipeline([f"AUTH {PASSWORD}", f"SENTINEL {question} counters"])[1]

    def on_primary(request):
        host = network.hosts[ask_sentinel(0, "get-master-addr-by-name")[0]]
        with contextlib.suppress(ConnectionError):
            return host.process.poll() is None and ask(host, request)

    wait_until(lambda: on_primary("set 1 7") == "7", "the first primary")
    wait_until(lambda: all(len(ask_sentinel(index, question)) == 2 for index in range(3)
                           for question in ("replicas", "sentinels")), "all to know each other")
    first = pods["memcounter-0"]
    first[0].stop(signal.SIGKILL)
    wait_until(lambda: on_primary("max 2 1;get 1") == "1;7", "another primary")
    start_pod(*first)
    wait_until(lambda: ask(first[0], "get 2") == "1", "the old primary to follow")
