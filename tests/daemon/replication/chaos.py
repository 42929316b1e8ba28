"""Faults that come at random and overlap, where those of failures.py come one at a time."""

import contextlib
import signal
import time


def cause_chaos(cluster, draw, log):
    """A burst of faults, which it names in `log`. Then it mends everything.

    At most one disk is lost in a burst, since two may hold the only copies of a write.
    """
    hosts = cluster.network.hosts
    may_wipe = True
    for _ in range(draw.randint(2, 6)):
        node = draw.choice([cluster.primary(), *cluster.nodes])
        fault = draw.choice(("kill", "restart", "wipe", "move", "pause", "cut", "heal", "promote"))
        log.append(f"{fault}:{node.host.name}")
        if fault in ("kill", "restart", "wipe", "move") and node.running:
            node.kill()
        if fault == "wipe" and may_wipe:
            node.wipe()
            may_wipe = False
        if fault == "move":
            cluster.network.heal()
            cluster.network.move(node.host)
        if fault in ("restart", "wipe", "move"):
            node.start()
        if fault == "pause" and node.running:
            node.process.send_signal(signal.SIGSTOP)
            time.sleep(draw.uniform(0, 3))
            node.process.send_signal(signal.SIGCONT)
        if fault == "cut":
            others = [host for host in hosts if host is not node.host]
            cluster.network.cut([node.host], draw.sample(others, draw.randint(1, len(others))))
        if fault == "heal":
            cluster.network.heal()
        if fault == "promote" and node.running:
            with contextlib.suppress(ConnectionError), node.connect_redis() as client:
                # In a transaction it is never the order to give writes up.
                client.transaction(["REPLICAOF NO ONE"])
        time.sleep(draw.choice((0, 0.05, 0.5, 2.5)))
    cluster.network.heal()
    for node in cluster.nodes:
        if not node.running:
            node.start()
    cluster.reload_proxy()
