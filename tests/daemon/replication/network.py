"""Hosts in network namespaces, joined by a bridge. It needs no privileges."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

from support import process
from support.wait import wait_until

HUB = "10.0.0.100"
NOBODY = "02:00:00:00:00:ff"
SYSTEM_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"


def isolated(*arguments):
    """The command that runs Python with a network of its own. All that it starts ends with it."""
    return ["env", f"PATH={SYSTEM_PATH}", f"PYTHONPATH={Path(__file__).parents[1]}",
            "unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child",
            "--mount-proc", sys.executable, "-B", *arguments]


def ip(*commands, prefix=()):
    done = process.run(*prefix, "ip", "-batch", "-", input="\n".join(commands))
    assert done.returncode == 0, done.stderr


class Host:
    def __init__(self, number):
        self.ip = f"10.0.0.{number}"
        self._holder = subprocess.Popen(["unshare", "--net", "sleep", "infinity"])
        namespace = f"/proc/{self._holder.pid}/ns/net"
        wait_until(lambda: os.readlink(namespace) != os.readlink("/proc/self/ns/net"), "a host")
        self.prefix = ["nsenter", f"--net={namespace}"]
        ip(f"link add host{number} type veth peer name eth0 netns {self._holder.pid}",
           f"link set host{number} master hub up")
        ip("link set lo up", f"address add {self.ip}/24 dev eth0", "link set eth0 up",
           prefix=self.prefix)


class Network:
    """The program that makes it must be `isolated`. It reaches every host, whatever is cut."""

    def __init__(self):
        assert os.getpid() == 1, "this must have namespaces of its own"
        ip("link set lo up", f"link add hub address {NOBODY[:-2]}01 type bridge",
           f"address add {HUB}/24 dev hub", "link set hub up")
        self.hosts = []
        self._numbers = itertools.count(1)

    def add_host(self):
        self.hosts.append(Host(next(self._numbers)))
        return self.hosts[-1]

    def cut(self, side):
        """Packets between these hosts and the others are lost in silence."""
        for host in self.hosts:
            ip(*(f"neighbour replace {other.ip} lladdr {NOBODY} nud permanent dev eth0"
                 for other in self.hosts if (host in side) != (other in side)), prefix=host.prefix)

    def heal(self):
        for host in self.hosts:
            ip("neighbour flush dev eth0 nud permanent", prefix=host.prefix)
