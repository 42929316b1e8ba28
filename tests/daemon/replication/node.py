"""A daemon with a Redis port, as a primary or a replica."""

import re
import shutil

from redis_port.resp import OK, Resp
from support.client import Client, pairs
from support.daemon import Daemon
from support.ports import Port
from support.wait import wait_until

PASSWORD = "open-sesame"
ANY_BOOT = 2**64 - 1


def list_peers(*nodes):
    """Gives each of them all of them as --peers, in place of any earlier list."""
    for node in nodes:
        node.options += ["--peers", ",".join(peer.name for peer in nodes)]
    return nodes


def start_set(*nodes):
    """Returns when the first is the primary, and all the others have caught up."""
    for node in nodes:
        node.start()
    nodes[0].wait_for_replicas(len(nodes) - 1)
    return nodes


class Node(Daemon):
    def __init__(self, folder, *options, redis=None, **settings):
        """Without `redis`, the address of its Redis port, it takes one on loopback."""
        super().__init__(folder, **settings)
        self._redis_port = None if redis else Port()
        self.redis_address = redis or ("127.0.0.1", self._redis_port.number)
        self.name = "%s:%d" % self.redis_address
        (folder / "password").write_text(PASSWORD)
        self.options = ["--redis", self.name, "--password-file", folder / "password", *options]

    def connect(self, address=None):
        client = super().connect(address)
        assert client.ask(f"auth {PASSWORD}") == "1"
        return client

    def ask(self, request):
        with Client(self.address) as client:
            assert client.ask(f"auth {PASSWORD}") == "1"
            return client.ask(request)

    def connect_redis(self):
        client = Resp(self.redis_address)
        assert client.ask(["AUTH", PASSWORD]) == OK
        return client

    def redis(self, command):
        with self.connect_redis() as client:
            return client.ask(command)

    def info(self):
        lines = self.redis("INFO replication").split("\r\n")
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def stats(self):
        return pairs(self.ask("stats"))

    def contents(self):
        with self.connect() as client:
            return client.counters()

    def follow(self, primary):
        assert self.redis(["REPLICAOF", *primary.redis_address]) == OK

    def promote(self):
        assert self.redis("REPLICAOF NO ONE") == OK

    def wait_for_replicas(self, count):
        """Until that many have caught up, and count."""
        wait_until(lambda: self.stats()["replicas"] == count and
                   self.info()["accepts_writes"] == "1", f"{count} replicas of {self.name}")

    def wait_to_lead(self):
        wait_until(lambda: self.info()["accepts_writes"] == "1", f"{self.name} to take writes")

    def wait_to_equal(self, primary):
        """The primary must be getting no writes."""
        def has_caught_up():
            own = self.info()
            return (own.get("master_link_status") == "up" and
                    "{master_host}:{master_port}".format(**own) == primary.name and
                    own["slave_repl_offset"] == primary.info()["master_repl_offset"])
        wait_until(has_caught_up, f"{self.name} to catch up with {primary.name}")
        assert self.contents() == primary.contents()

    def wipe(self):
        shutil.rmtree(self.data_dir)
        self.data_dir.mkdir()

    def lose_power(self):
        """Kills it, so that its next start seems to be on another boot of the machine."""
        self.kill()
        role = self.data_dir / "memcounter.dat.role"
        role.write_text(re.sub(rf"boot (?!{ANY_BOOT})\d+", "boot 1", role.read_text()))

    def set_aside(self):
        """The data files that a full copy has replaced."""
        return sorted(path for path in self.data_dir.glob("*.replaced.*")
                      if path.suffix[1:].isdigit() and ".journal" not in path.name)

    def finish(self):
        try:
            super().finish()
        finally:
            if self._redis_port:
                self._redis_port.release()
