"""What can happen to a cluster. Each of these leaves all its daemons running and connected.

Usage, within network.isolated: -m replication.failures NAME FOLDER DAEMONS KNOWN-BY
"""

import shutil
import signal
import sys
from pathlib import Path

from replication.cluster import REDIS_PORT, Cluster
from support import build, process
from support.wait import wait_until


def kill_the_primary(cluster):
    old = cluster.primary()
    old.kill()
    cluster.wait_for_successor(old)
    cluster.wait_for_writes()
    old.start()


def kill_each_replica(cluster):
    for replica in cluster.replicas():
        replica.kill()
        cluster.wait_for_writes()
        replica.start()
        cluster.wait_until_whole()


def restart_the_primary_at_once(cluster):
    cluster.primary().kill_and_restart()


def fail_over_on_request(cluster):
    cluster.fail_over()


def pause_the_primary(cluster):
    old = cluster.primary()
    old.process.send_signal(signal.SIGSTOP)
    cluster.wait_for_successor(old)
    wait_until(lambda: cluster.primary().info()["accepts_writes"] == "1", "the new primary")
    before = cluster.writers[0].done
    wait_until(lambda: cluster.writers[0].done > before + 10, "writes through the proxy")
    old.process.send_signal(signal.SIGCONT)


def cut(cluster, *nodes, sentinels=1):
    """Cuts these daemons and the last Sentinels off from the rest."""
    cluster.network.cut([one.host for one in (*nodes, *cluster.sentinels[3 - sentinels:])])


def cut_off_the_primary(cluster):
    old = cluster.primary()
    cut(cluster, old)
    cluster.wait_for_successor(old)
    cluster.wait_for_writes()
    cluster.network.heal()


def cut_off_a_replica(cluster):
    primary = cluster.primary()
    cut(cluster, cluster.replicas()[0])
    wait_until(lambda: primary.stats()["replicas"] < 2, "the replica to be missed")
    cluster.wait_for_writes()
    cluster.network.heal()


def cut_off_the_primary_with_a_replica(cluster):
    """Sentinel promotes the one replica that it sees, while the other two go on taking writes."""
    old = cluster.primary()
    cut(cluster, old, cluster.replicas()[0])
    cluster.wait_for_successor(old)
    cluster.wait_for_writes()
    cluster.network.heal()
    wait_until(lambda: old.info()["role"] == "slave", "the old primary to hand over")


def cut_off_both_replicas(cluster):
    """Most Sentinels stay with the primary, so nobody may take writes."""
    primary = cluster.primary()
    cut(cluster, *cluster.replicas())
    wait_until(lambda: primary.stats()["lacks_replicas"], "the primary to miss its replicas")
    assert primary.ask("inc 3") == "EIN"
    cluster.network.heal()


def cut_off_the_sentinels(cluster):
    cluster.network.cut([sentinel.host for sentinel in cluster.sentinels])
    wait_until(lambda: "odown" in cluster.sentinels[0].ask("INFO sentinel"), "Sentinel to notice")
    cluster.wait_for_writes()
    cluster.network.heal()


def bring_the_primary_back_empty(cluster):
    """It is back before Sentinel has missed it."""
    old = cluster.primary()
    old.kill()
    old.wipe()
    old.start()
    cluster.wait_for_successor(old)


def bring_a_replica_back_empty(cluster):
    replica = cluster.replicas()[0]
    replica.kill()
    replica.wipe()
    replica.start()


def move(cluster, *nodes):
    for node in nodes:
        node.kill()
    for node in nodes:
        cluster.network.move(node.host)
    for node in nodes:
        node.start()
    cluster.reload_proxy()


def move_the_primary(cluster):
    move(cluster, cluster.primary())


def move_a_replica(cluster):
    move(cluster, cluster.replicas()[0])


def fail_over_and_move_all(cluster):
    kill_the_primary(cluster)
    cluster.wait_until_whole()
    move(cluster, *cluster.nodes)


def tell_the_primary_to_follow_itself(cluster):
    """Sentinel does that when it knows a daemon by two addresses."""
    primary = cluster.primary()
    with primary.connect_redis() as sentinel:
        sentinel.transaction([["SLAVEOF", primary.host.ip, REDIS_PORT], "CLIENT KILL TYPE normal"])
    primary.wait_for_log("which is this daemon itself")
    cluster.wait_for_writes()


def swap_two_addresses(cluster):
    """As when containers restart: Sentinel may then reach one daemon under the other's name."""
    first, second = cluster.primary(), cluster.replicas()[0]
    ips = first.host.ip, second.host.ip
    first.kill()
    second.kill()
    cluster.network.move(first.host)
    cluster.network.move(second.host, ips[0])
    cluster.network.move(first.host, ips[1])
    first.start()
    second.start()
    cluster.reload_proxy()


def promote_by_hand_behind_a_cut(cluster):
    """Sentinel undoes a promotion that it did not make, and sends both replicas back."""
    old, (promoted, _) = cluster.primary(), cluster.replicas()
    cluster.network.cut([old.host], [promoted.host])
    promoted.promote()
    wait_until(lambda: promoted.ask("inc 4").isdigit(), "a write on the promoted replica")
    count = promoted.ask("inc 4")
    wait_until(lambda: promoted.info()["role"] == "slave", "Sentinel to undo the promotion")
    cluster.network.heal()
    cluster.wait_until_whole()
    assert cluster.primary().ask("get 4") == count


def bring_the_primary_back_from_a_backup(cluster):
    old = cluster.primary()
    backup = cluster.folder / "backup.dat"
    assert old.ask("flush").isdigit()
    shutil.copy(old.data_file, backup)
    cluster.wait_for_writes()
    old.kill()
    assert process.run(build.TOOL, "restore", backup, old.data_file).returncode == 0
    old.start()
    cluster.wait_for_successor(old)


def fill_a_replicas_disk(cluster):
    """The primary then dies, and the replica that is full must not be the one that is promoted."""
    full = cluster.replicas()[0]
    full.stop()
    files = full.file_contents()
    assert process.run("mount", "-t", "tmpfs", "-o", "size=16m", "-", full.data_dir).returncode == 0
    for name, content in files.items():
        (full.data_dir / name).write_bytes(content)
    full.start()
    cluster.wait_until_whole()
    process.run("dd", "if=/dev/zero", f"of={full.data_dir}/litter", "bs=4k")
    with cluster.primary().connect() as client:
        client.run_all(f"set 3-{key * 7919} {key << 30}" for key in range(50_000))
    wait_until(lambda: full.info()["slave_priority"] == "0", "the replica's disk to be full")
    cluster.wait_for_writes()
    (full.data_dir / "litter").unlink()


def kill_during_a_full_copy(cluster):
    """First the replica that takes the copy is killed, then the primary that gives it."""
    primary, replica = cluster.primary(), cluster.replicas()[0]
    with primary.connect() as client:
        client.run_all(f"set 3-{key * 0x9E3779B97F4A7C15 % 2**64} 1" for key in range(30_000))
    slow = ["tc", "qdisc", "add", "dev", replica.host.name, "root"]
    assert process.run(*slow, *"tbf rate 1mbit burst 16k latency 50ms".split()).returncode == 0
    replica.kill()
    replica.wipe()
    copy = replica.data_dir / "memcounter.dat.copy"
    for victim in replica, primary:
        copies = primary.stats()["full_copies_sent_total"]
        replica.start()
        wait_until(lambda: primary.stats()["full_copies_sent_total"] > copies and copy.exists(),
                   "a full copy to begin")
        victim.kill()
    assert process.run(*slow[:2], "del", *slow[3:]).returncode == 0
    primary.start()


def fail_over_twice(cluster):
    for _ in range(2):
        cluster.wait_until_whole()
        kill_the_primary(cluster)


FAILURES = {failure.__name__: failure for failure in (
    kill_the_primary, kill_each_replica, restart_the_primary_at_once, fail_over_on_request,
    pause_the_primary, cut_off_the_primary, cut_off_a_replica, cut_off_the_primary_with_a_replica,
    cut_off_both_replicas, cut_off_the_sentinels, bring_the_primary_back_empty,
    bring_the_primary_back_from_a_backup, fill_a_replicas_disk, kill_during_a_full_copy,
    fail_over_twice, bring_a_replica_back_empty, move_the_primary, move_a_replica,
    fail_over_and_move_all, swap_two_addresses, promote_by_hand_behind_a_cut,
    tell_the_primary_to_follow_itself)}


def main(name, folder, size, known_by):
    cluster = Cluster(Path(folder), int(size), known_by)
    try:
        FAILURES[name](cluster.start())
        print(f"{cluster.check()} acknowledged writes are there, once each")
    except BaseException:
        print(cluster.logs())
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
