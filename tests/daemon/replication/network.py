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
        self.name = f"host{number}"
        self.ip = f"10.0.0.{number}"
        self._holder = subprocess.Popen(["unshare", "--net", "sleep", "infinity"])
        namespace = f"/proc/{self._holder.pid}/ns/net"
        wait_until(lambda: os.readlink(namespace) != os.readlink("/proc/self/ns/net"), "a host")
        self.prefix = ["nsenter", f"--net={namespace}"]
        ip(f"link add {self.name} type veth peer name eth0 netns {self._holder.pid}",
           f"link set {self.name} master hub up")
        ip("link set lo up", f"address add {self.ip}/24 dev eth0", "link set eth0 up",
           prefix=self.prefix)


class Network:
    """The program that makes it must be `isolated`. It reaches every host, whatever is cut.

    A file in the folder takes the place of /etc/hosts, and has the hosts' names.
    """

    def __init__(self, folder):
        assert os.getpid() == 1, "this must have namespaces of its own"
        ip("link set lo up", f"link add hub address {NOBODY[:-2]}01 type bridge",
           f"address add {HUB}/24 dev hub", "link set hub up")
        self.hosts = []
        self._numbers = itertools.count(1)
        self._spare_numbers = itertools.cycle(range(101, 255))
        self._hosts_file = folder / "hosts"
        self._hosts_file.touch()
        assert process.run("mount", "--bind", self._hosts_file, "/etc/hosts").returncode == 0

    def _publish_names(self):
        """Lines keep their width, so that no reader meets an empty or a shifted file."""
        with open(self._hosts_file, "r+") as file:
            file.write("".join(f"{host.ip:16}{host.name}\n" for host in self.hosts))

    def add_host(self):
        self.hosts.append(Host(next(self._numbers)))
        self._publish_names()
        return self.hosts[-1]

    def move(self, host, to=None):
        """Gives it another IP address, by default one that nobody has had for long."""
        while not to:
            to = f"10.0.0.{next(self._spare_numbers)}"
            to = to if all(other.ip != to for other in self.hosts) else None
        ip(f"address del {host.ip}/24 dev eth0", f"address add {to}/24 dev eth0",
           prefix=host.prefix)
        host.ip = to
        self._publish_names()
        for prefix in (), *(other.prefix for other in self.hosts):
            ip(f"neighbour flush to {to}", prefix=prefix)

    def cut(self, side, other_side=None):
        """Packets between the two sides are lost in silence. By default the second is the rest."""
        other_side = other_side or [host for host in self.hosts if host not in side]
        for senders, receivers in (side, other_side), (other_side, side):
            for host in senders:
                ip(*(f"neighbour replace {other.ip} lladdr {NOBODY} nud permanent dev eth0"
                     for other in receivers), prefix=host.prefix)

    def heal(self):
        for host in self.hosts:
            ip("neighbour flush dev eth0 nud permanent", prefix=host.prefix)
