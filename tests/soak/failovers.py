"""Puts one cluster through failure after failure, under writers. It needs namespaces of its own.

Usage: failovers.py SECONDS SEED
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from replication.chaos import cause_chaos
from replication.cluster import Cluster
from replication.failures import FAILURES

ONCE_ONLY = ("fill_a_replicas_disk", "kill_during_a_full_copy")


def main(seconds: float, seed: int) -> None:
    draw = random.Random(seed)
    names = [name for name in FAILURES if name not in ONCE_ONLY]
    with tempfile.TemporaryDirectory(prefix="memcounter-soak-", ignore_cleanup_errors=True) as path:
        cluster = Cluster(Path(path))
        survived: list[str] = []
        try:
            cluster.start()
            end = time.monotonic() + seconds
            while not survived or time.monotonic() < end:
                cluster.wait_until_whole()
                if draw.random() < 0.5:
                    cause_chaos(cluster, draw, survived)
                else:
                    survived.append(draw.choice(names))
                    FAILURES[survived[-1]](cluster)
            writes = cluster.check()
        except BaseException:
            print(cluster.logs(), "after", *survived)
            raise
    print(f"{len(survived)} failures in a cluster: all {writes} acknowledged writes are there once")


main(float(sys.argv[1]), int(sys.argv[2]))
