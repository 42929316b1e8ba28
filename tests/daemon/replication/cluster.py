"""Three daemons, three Sentinels and HAProxy, set up as the example's files say, with writers."""

import contextlib
import itertools
import os
import re
import subprocess
import threading
import time

from redis_port.resp import OK, Resp
from replication.network import HUB, Network
from replication.node import PASSWORD, Node, list_peers, start_set
from support import build
from support.client import Client
from support.wait import wait_until

EXAMPLE = build.SOURCE / "doc/examples/replicas"
SENTINEL = os.environ.get("SENTINEL", "redis-server")  # valkey-server does as well
NATIVE_PORT, REDIS_PORT, SENTINEL_PORT = 11711, 6379, 11821
PROXY = (HUB, 11800)


def listens(address):
    with contextlib.suppress(OSError), Client(address):
        return True
    return False


def despite_sentinel(read):
    """Sentinel closes a daemon's clients whenever it gives an order, so this may ask again."""
    for _ in range(3):
        with contextlib.suppress(ConnectionError):
            return read()
    return read()


class Member(Node):
    """A daemon on a host of its own, which is known by its name or else by its IP address."""

    def __init__(self, folder, host, by_name, *options):
        bound = "0.0.0.0" if by_name else host.ip
        super().__init__(folder, "-l", bound, *options, redis=(bound, REDIS_PORT),
                         prefix=host.prefix)
        self.host = host
        self.port = NATIVE_PORT
        self.known_as = host.name if by_name else host.ip
        self.name = f"{self.known_as}:{REDIS_PORT}"
        self.address = (self.known_as, NATIVE_PORT)
        self.redis_address = (self.known_as, REDIS_PORT)
        if by_name:
            self.options += ["--announce", self.name]

    def start(self):
        self.launch()
        wait_until(lambda: listens(self.redis_address) or not self.running, "the daemon to start")
        assert self.running, self.log()
        return self

    def info(self):
        return despite_sentinel(super().info)

    def stats(self):
        return despite_sentinel(super().stats)

    def contents(self):
        return despite_sentinel(super().contents)


class Sentinel:
    def __init__(self, folder, host, primary):
        self.host = host
        self.address = (host.ip, SENTINEL_PORT)
        text = (EXAMPLE / "sentinel.conf").read_text().replace("PASSWORD", PASSWORD)
        text = text.replace("127.0.0.1 11811", f"{primary} {REDIS_PORT}")
        text = text.replace("bind 127.0.0.1", f"bind {host.ip}\nprotected-mode no")
        # Shorter timers only make the tests quicker, and failovers more likely.
        text = re.sub(r"(down-after-milliseconds counters) \d+", r"\1 1000", text)
        text = re.sub(r"(failover-timeout counters) \d+", r"\1 3000", text)
        folder.mkdir()
        (folder / "sentinel.conf").write_text(text)
        subprocess.Popen([*host.prefix, SENTINEL, folder / "sentinel.conf", "--sentinel",
                          "--dir", folder, "--logfile", "log"])

    def ask(self, command):
        with Resp(self.address) as client:
            return client.ask(command)

    def primary_host(self):
        return self.ask("SENTINEL get-master-addr-by-name counters")[0]

    def list(self, what):
        """What it knows of the "replicas" or of the other "sentinels"."""
        return [dict(zip(row[::2], row[1::2])) for row in self.ask(f"SENTINEL {what} counters")]

    def is_ready(self, replicas):
        """Whether it knows of the others, and could fail over to any of that many replicas."""
        def listed(what):
            # Another Sentinel's last opinion stays in the flags, even after a failover.
            return [row for row in self.list(what)
                    if row["flags"] in ("slave", "sentinel", "sentinel,master_down") and
                    row.get("master-link-status", "ok") == "ok"]
        return (listens(self.address) and len(listed("sentinels")) == 2 and
                len(listed("replicas")) >= replicas)


class Writer(threading.Thread):
    """Counts up 2-NUMBER, and sends each request again until it gets an answer.

    It stays on its connection until that fails, then tries the next of its addresses.
    """

    def __init__(self, number, addresses):
        super().__init__(daemon=True)
        self.number = number
        self.done = 0
        self.fault = None
        self.wants_end = False  # it ends after an answer, so that no request is in doubt
        self._has_ended = False
        self._addresses = itertools.cycle(addresses)

    def run(self):
        while not self._has_ended:
            # Connecting can time out too: an address that was just given up answers nothing.
            with contextlib.suppress(OSError), Client(next(self._addresses), timeout=6) as client:
                if client.ask(f"auth {PASSWORD}") == "1":
                    self._write(client)
            time.sleep(0.02)

    def _write(self, client):
        while not self._has_ended:
            due = self.done + 1
            reply = client.ask(f"once 1-{self.number}-{due};inc 2-{self.number}")
            if reply in ("ERO", "EIN"):
                return
            if reply not in (f"1;{due}", "F;S"):
                self.fault = f"increment {due} of writer {self.number} answered {reply}"
            self.done = due
            self._has_ended = self.wants_end or self.fault
            time.sleep(0.003)


class Cluster:
    """`known_by` is "names" or "addresses" in --peers, or "options" for --replica-of.

    With "both", the daemons announce addresses and Sentinel is given a name.
    """

    def __init__(self, folder, size=3, known_by="names"):
        self.folder = folder
        self.network = Network(folder)
        self.nodes = [Member(folder / f"node{number + 1}", self.network.add_host(),
                             known_by == "names") for number in range(size)]
        if known_by == "options":
            for node in self.nodes:
                role = ("--replica-of", self.nodes[0].name) if node is not self.nodes[0] else ()
                node.options += ["--replica-acks", 1, *role]
        else:
            list_peers(*self.nodes)
        self.known_by = known_by
        self.sentinels = []
        self.writers = []
        self._proxy = None

    def start(self):
        start_set(*self.nodes)
        first = self.nodes[0].host.name if self.known_by == "both" else self.nodes[0].known_as
        self.sentinels = [Sentinel(self.folder / f"sentinel{number}", self.network.add_host(),
                                   first) for number in (1, 2, 3)]
        self._start_proxy()
        direct = [node.address for node in self.nodes]
        self.writers = [Writer(number, addresses)
                        for number, addresses in enumerate(([PROXY], [PROXY], direct, direct))]
        for writer in self.writers:
            writer.start()
        self.wait_until_whole()
        return self

    def _start_proxy(self):
        text = (EXAMPLE / "haproxy.cfg").read_text().replace("bind 127.0.0.1", f"bind {HUB}")
        for number in (1, 2, 3):
            host = self.nodes[number - 1].host.ip if number <= len(self.nodes) else "10.0.0.99"
            text = text.replace(f"127.0.0.1:1180{number}", f"{host}:{NATIVE_PORT}")
            text = text.replace(f"127.0.0.1:1181{number}", f"{host}:{REDIS_PORT}")
        (self.folder / "haproxy.cfg").write_text(text)
        with open(self.folder / "haproxy.log", "a") as log:
            self._proxy = subprocess.Popen(
                ["haproxy", "-db", "-f", self.folder / "haproxy.cfg"], stderr=log,
                env={**os.environ, "MEMCOUNTER_PASSWORD": PASSWORD})

    def reload_proxy(self):
        """HAProxy follows changing addresses only through a DNS server, and here is none."""
        self._proxy.kill()
        self._proxy.wait()
        self._start_proxy()

    def primary(self):
        """The daemon that the first Sentinel names. No cut leaves that one in the minority."""
        host = self.sentinels[0].primary_host()
        return next(node for node in self.nodes if host in (node.host.name, node.host.ip))

    def replicas(self):
        primary = self.primary()
        return [node for node in self.nodes if node is not primary]

    def wait_for_writes(self):
        """Until every writer has had some more answers."""
        goals = [writer.done + 10 for writer in self.writers]
        wait_until(lambda: any(writer.fault for writer in self.writers) or
                   all(writer.done >= goal for writer, goal in zip(self.writers, goals)), "writes")
        assert not any(writer.fault for writer in self.writers), [w.fault for w in self.writers]

    def wait_for_successor(self, old):
        wait_until(lambda: self.primary() is not old, "Sentinel to name another primary")

    def wait_until_whole(self, replicas=None):
        """Until the Sentinels agree on a primary that has its replicas, and could replace it."""
        replicas = len(self.nodes) - 1 if replicas is None else replicas

        def is_whole():
            return (all(sentinel.is_ready(replicas) for sentinel in self.sentinels) and
                    len({sentinel.primary_host() for sentinel in self.sentinels}) == 1 and
                    self.primary().running and self.primary().stats()["replicas"] >= replicas)
        wait_until(is_whole, "the cluster to be whole")
        self.wait_for_writes()

    def fail_over(self):
        old = self.primary()
        wait_until(lambda: self.sentinels[0].ask("SENTINEL failover counters") == OK, "a failover")
        self.wait_for_successor(old)

    def check(self):
        """Each acknowledged write is there exactly once, on every daemon. Returns how many."""
        self.wait_for_writes()
        for writer in self.writers:
            writer.wants_end = True
        wait_until(lambda: not any(writer.is_alive() for writer in self.writers), "the writers")
        assert not any(writer.fault for writer in self.writers), [w.fault for w in self.writers]
        expected = {}
        for writer in self.writers:
            expected[f"2-{writer.number}"] = writer.done
            expected.update({f"1-{writer.number}-{i + 1}": 1 for i in range(writer.done)})

        def have_converged():
            infos = [node.info() for node in self.nodes]
            return (len({info["master_repl_offset"] for info in infos}) == 1 and
                    sum(info["role"] == "master" for info in infos) == 1 and
                    all(info.get("master_link_status", "up") == "up" for info in infos))
        wait_until(have_converged, "the replicas to catch up")
        contents = [node.contents() for node in self.nodes]
        assert all(other == contents[0] for other in contents), "the daemons differ"
        written = {key: value for key, value in contents[0].items() if key[:2] in ("1-", "2-")}
        assert written == expected, f"wrong: {sorted(written.items() ^ expected.items())[:20]}"
        names = {node.name for node in self.nodes}
        known = {row["name"] for sentinel in self.sentinels for row in sentinel.list("replicas")}
        assert known <= names or self.known_by == "both", f"Sentinel knows of {known}"
        for node in self.nodes:
            node.finish()
        return sum(writer.done for writer in self.writers)

    def logs(self):
        """The ends of all logs, and what the daemons and Sentinels say now."""
        paths = sorted(self.folder.glob("*/log"))
        text = "".join(f"== {path.parent.name}\n{path.read_text()[-6000:]}" for path in paths)
        for node in self.nodes:
            with contextlib.suppress(OSError):
                text += f"== {node.name}: {node.info()}\n"
        for sentinel in self.sentinels:
            with contextlib.suppress(OSError):
                views = [(row["name"], row["flags"], row.get("master-link-status"))
                         for what in ("replicas", "sentinels") for row in sentinel.list(what)]
                text += f"== {sentinel.host.name}: {sentinel.primary_host()} {views}\n"
        return text
