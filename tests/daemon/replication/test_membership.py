"""Who belongs to a set, who founds it, and whose word counts after a restart."""

import shutil

import pytest

from durability.power import Disk
from durability.rig import Rig
from redis_port.resp import Error, OK, PONG
from replication.node import list_peers, start_set
from support import build, process
from support.wait import wait_until


def members_of(node):
    return set(node.info()["members"].split(","))


def names(*nodes):
    return {node.name for node in nodes}


def send_as_sentinel(node, command):
    with node.connect_redis() as sentinel:
        return sentinel.transaction([command])[0]


def test_a_daemon_with_no_option_takes_no_replica_and_says_what_to_add(make_node):
    alone = make_node().start()
    replica = make_node(of=alone).start()
    for node in alone, replica:
        node.wait_for_log("takes no new replica. Start every daemon of the set with --peers")
    assert alone.ask("inc 1") == "1" and replica.ask("get 1") == "EIN"
    assert alone.stats()["full_copies_sent_total"] == 0


def test_the_first_founds_the_set_once_all_have_answered(make_set):
    first, second, third = make_set(3)
    second.start()
    assert first.start().redis("INCR a").text.startswith("LOADING ")
    first.wait_for_log(f"waiting to hear whether {third.name} has data")
    assert first.redis("PING") == PONG and second.ask("inc 1") == "ERO"
    third.start()
    first.wait_for_replicas(2)
    assert first.ask("inc 1") == "1"
    assert members_of(first) == names(first, second, third)


def test_a_daemon_that_ran_alone_founds_the_set_wherever_it_is_listed(make_node):
    nodes = [make_node() for _ in range(3)]
    assert nodes[2].start().ask("inc 1") == "1"
    nodes[2].stop()
    list_peers(*nodes)
    start_set(*reversed(nodes))
    assert nodes[2].ask("inc 1") == "2"
    nodes[0].wait_to_equal(nodes[2])


def test_a_member_with_counters_of_its_own_keeps_them(make_node):
    nodes = [make_node() for _ in range(3)]
    for number, node in enumerate(nodes[:2]):
        assert node.start().ask(f"inc {number}") == "1"
        node.stop()
    for node in list_peers(*nodes):
        node.start()
    nodes[1].wait_for_log("another store")
    nodes[2].wait_to_equal(nodes[0])
    assert nodes[1].contents() == {"1": 1} and nodes[1].set_aside() == []


def test_a_whole_set_comes_back_from_the_newest_of_its_backups(members, sibling, tmp_path):
    for count in 1, 2:
        assert members[0].ask("inc 1;flush") == f"{count};1"
        shutil.copy(members[0].data_file, tmp_path / f"backup{count}")
    for node in members:
        node.kill()
        node.wipe()
    for count in 1, 2:
        done = process.run(build.TOOL, "restore", tmp_path / f"backup{count}",
                           members[count - 1].data_file)
        assert done.returncode == 0
    start_set(members[1], members[0], sibling)
    assert members[1].ask("inc 1") == "3"


@pytest.mark.parametrize("position", [0, 1])
def test_a_primary_that_comes_back_empty_acknowledges_nothing(members, position):
    """Its replica cannot tell it anything at first."""
    primary, replica = members[position], members[1 - position]
    primary.promote()
    primary.wait_for_replicas(1)
    assert primary.ask("once 1") == "1"
    with replica.frozen():
        primary.kill()
        primary.wipe()
        assert primary.start().ask("once 1") in ("EIN", "ERO")
        assert primary.ask("get 1") == "EIN"
    wait_until(lambda: isinstance(primary.redis("PING"), Error), "PING to fail")
    replica.promote()
    primary.wait_to_equal(replica)
    assert replica.ask("once 1") == "F" and primary.redis("PING") == PONG


def test_a_member_that_comes_back_empty_does_not_revive_a_replaced_primary(
        primary, replica, sibling):
    primary.kill()
    sibling.promote()
    assert sibling.ask("inc 1") == "1"
    sibling.kill()
    replica.kill()
    replica.wipe()
    primary.start()
    replica.start().wait_for_log(f"must first hear from {sibling.name}")
    assert primary.ask("inc 2") == "EIN"
    sibling.start().wait_for_replicas(2)
    primary.wait_to_equal(sibling)
    assert sibling.contents() == {"1": 1}


def test_a_replaced_primary_that_gets_its_replicas_back_takes_what_they_did(
        primary, replica, sibling):
    primary.kill()
    replica.promote()
    assert replica.ask("inc 1") == "1"
    for node in replica, sibling:
        node.follow(primary)
    primary.start().wait_for_replicas(2)
    assert primary.ask("inc 1") == "2"


def test_a_primary_that_learns_that_it_was_replaced_answers_no_reads(primary, replica, sibling):
    primary.kill()
    replica.promote()
    assert replica.ask("inc 1") == "1"
    replica.kill()
    assert primary.start().ask("get 1") == "EIN"
    assert "REPLICAOF" not in primary.log()


def test_an_order_to_go_on_alone_first_takes_what_it_can_reach(primary, replica, sibling):
    primary.kill()
    replica.promote()
    assert replica.ask("inc 1") == "1"
    replica.kill()
    primary.start().promote()
    primary.wait_for_replicas(1)
    assert primary.ask("inc 1") == "2"
    assert members_of(primary) == names(primary, sibling)
    replica.start().wait_to_equal(primary)
    wait_until(lambda: members_of(primary) == names(primary, replica, sibling), "the third member")


def test_an_order_to_a_healthy_primary_changes_nothing(primary, replica, sibling):
    sibling.stop()
    before = primary.info()["term"]
    primary.promote()
    assert primary.ask("inc 1") == "1"
    assert primary.info()["term"] == before and len(members_of(primary)) == 3


def test_without_the_list_an_order_takes_a_replica_out(make_node):
    primary = make_node("--replica-acks", 1)
    _, kept, gone = start_set(primary, make_node(of=primary), make_node(of=primary))
    gone.stop()
    primary.wait_for_replicas(1)
    primary.promote()
    wait_until(lambda: members_of(primary) == names(primary, kept), "the replica to be forgotten")


def test_of_two_only_the_replica_may_go_on_alone(primary, replica):
    primary.kill()
    replica.promote()
    assert replica.ask("inc 1") == "1"
    replica.kill()
    primary.start().follow(replica)
    assert send_as_sentinel(primary, "SLAVEOF NO ONE") == OK
    assert primary.ask("inc 1") == "EIN"
    replica.start()
    primary.follow(replica)
    replica.wait_for_replicas(1)
    assert replica.ask("inc 1") == "2"


DEFAULT_ACKS = pytest.mark.parametrize("acks", [(), ("--replica-acks", 1)], ids=["unset", "1"])


@DEFAULT_ACKS
def test_a_list_of_two_lets_the_promoted_replica_go_on_alone(make_set, acks):
    primary, replica = start_set(*make_set(2, *acks))
    primary.kill()
    replica.promote()
    replica.wait_to_lead()
    assert replica.ask("inc 1") == "1" and replica.stats()["replica_acks"] == 0
    primary.start()
    replica.wait_for_replicas(1)
    assert replica.stats()["replica_acks"] == 1


@DEFAULT_ACKS
def test_two_with_no_list_never_go_on_alone(make_node, acks):
    primary = make_node("--replica-acks", 1)
    _, replica = start_set(primary, make_node(*acks, of=primary))
    primary.kill()
    replica.promote()
    assert replica.ask("inc 1") == "EIN"
    assert replica.restart().stats()["replica_acks"] == 1
    primary.start()
    replica.wait_for_replicas(1)
    assert replica.ask("inc 1") == "1"


def test_a_power_cut_does_not_make_a_primary_forget_its_first_replica(make_node, tmp_path):
    rig = Rig(tmp_path)
    primary = make_node("--replica-acks", 1, binary=build.RIGGED, env=rig.env)
    disk = Disk(primary.data_dir)
    replica = make_node(of=primary.start()).start()
    wait_until(lambda: rig.let_pass(0.001) or primary.stats()["replicas"], "the replica to count")
    assert primary.ask("inc 1") == "1"
    primary.kill()
    replica.stop()
    primary.wipe()
    for name, content in disk.followed(rig.trace).after_cut().items():
        (primary.data_dir / name).write_bytes(content)
    primary.lose_power()
    primary.binary = build.DAEMON
    primary.start().wait_for_log("taking over")
    replica.start()
    primary.wait_for_replicas(1)
    assert primary.ask("inc 1") == "2"


def test_a_copy_of_an_earlier_set_does_not_bring_the_primary_down(make_node, primary, replica):
    assert primary.ask("inc 1") == "1"
    guest = make_node(of=primary).start()
    guest.wait_to_equal(primary)
    for node in guest, primary, replica:
        node.stop()
    for node in primary, replica:
        node.wipe()
    start_set(primary, replica)
    assert primary.ask("inc 2") == "1"
    guest.start().wait_for_log("another store")
    assert primary.redis("PING") == PONG and primary.ask("inc 2") == "2"
    assert guest.contents() == {"1": 1}


def test_five_members_can_lose_two(make_set):
    nodes = start_set(*make_set(5))
    assert nodes[0].stats()["replica_acks"] == 2 and nodes[0].ask("inc 1") == "1"
    nodes[0].kill()
    nodes[1].kill()
    nodes[4].promote()
    assert nodes[4].ask("inc 1") == "2"


def test_a_replica_that_has_lost_power_is_no_witness_until_it_has_caught_up(
        primary, replica, sibling):
    sibling.stop()
    assert primary.ask("inc 1") == "1"
    primary.kill()
    replica.lose_power()
    replica.start().restart()
    sibling.start().promote()
    assert sibling.ask("inc 1") == "EIN"
    primary.start()
    sibling.wait_for_replicas(2)
    assert sibling.ask("inc 1") == "2"
    replica.wait_to_equal(sibling)
    sibling.kill()
    replica.promote()
    assert replica.ask("inc 1") == "3"


def test_a_primary_that_has_lost_power_needs_every_replica(primary, replica, sibling):
    replica.stop()
    primary.lose_power()
    assert primary.start().ask("inc 1") == "EIN"
    replica.start()
    primary.wait_for_replicas(2)
    assert primary.ask("inc 1") == "1"


@pytest.mark.parametrize("end, options", [
    ("stop", ()), ("kill", ()), ("lose_power", ("--journal", "always"))])
def test_a_primary_whose_files_are_whole_needs_only_one(make_set, end, options):
    primary, replica, _ = start_set(*make_set(3, *options))
    replica.stop()
    getattr(primary, end)()
    primary.start().wait_for_replicas(1)
    assert primary.ask("inc 1") == "1"


def test_a_replica_that_is_not_listed_gets_a_copy_and_does_not_count(make_node, primary, replica):
    assert primary.ask("inc 1") == "1"
    guest = make_node(of=primary).start()
    guest.wait_to_equal(primary)
    replica.stop()
    assert primary.ask("inc 1") == "EIN"
    assert guest.info()["slave_priority"] == "0"


@pytest.mark.parametrize("change", ["grow", "replace", "shrink"])
def test_the_members_follow_a_new_list(make_node, primary, replica, sibling, change):
    assert primary.ask("inc 1") == "1"
    kept = [primary, replica, sibling] if change == "grow" else [primary, replica]
    added = [] if change == "shrink" else [make_node()]
    if sibling not in kept:
        sibling.stop()
    list_peers(*added, *kept)
    for node in reversed(kept):
        node.restart()
    for node in added:
        node.start().wait_to_equal(primary)
    wait_until(lambda: members_of(replica) == names(*kept, *added), "the new members")
    primary.kill()
    replica.promote()
    assert replica.ask("inc 1") == "2"


def test_a_daemon_keeps_its_id_for_as_long_as_its_files(primary, replica):
    first = replica.info()["member_id"]
    assert replica.kill_and_restart().info()["member_id"] == first != primary.info()["member_id"]
    replica.kill()
    replica.wipe()
    assert replica.start().info()["member_id"] != first


@pytest.mark.parametrize("command", [
    "REPLICAOF NO ONE", "SLAVEOF 127.0.0.1 1", "FAILOVER ABORT", "REPLICATE",
    "SUBSCRIBE __sentinel__:hello", "PUBLISH __sentinel__:hello hi"])
def test_a_reader_has_no_say_in_replication(make_node, tmp_path, command):
    (tmp_path / "readers").write_text("only-looking")
    node = make_node("--read-password-file", tmp_path / "readers").start()
    with node.connect_redis() as reader:
        assert reader.ask("AUTH only-looking") == OK
        assert reader.ask(command).text.startswith("NOPERM ")
        assert reader.ask("ROLE")[0] == "master"
