"""Promotion, demotion and refusal, with the orders given by hand."""

import shutil
import threading
import time

import pytest

from redis_port.resp import Error, OK, PONG
from replication.node import PASSWORD, list_peers, start_set
from replication.test_stream import fill, send_unconfirmed
from support import build, process
from support.wait import wait_until


def dump(path):
    done = process.run(build.TOOL, "dump", path)
    assert done.returncode == 0, done.stderr
    return done.stdout.replace(";", "\n").splitlines()


def test_a_handover_answers_every_write_and_needs_no_copy(primary, replica, sibling, stop_clock):
    replies = []

    def write():
        with primary.connect() as client:
            while not replies or replies[-1] != "ERO":
                replies.extend(client.pipeline(["inc 1"] * 10))

    writer = threading.Thread(target=write)
    writer.start()
    wait_until(lambda: len(replies) > 500, "some writes")
    with stop_clock(primary), stop_clock(replica):
        replica.promote()
        writer.join()
    applied = replies.index("ERO")
    assert replies[:applied] == [str(count + 1) for count in range(applied)]
    assert replica.ask("inc 1") == str(applied + 1)
    for node in primary, sibling:
        node.wait_to_equal(replica)
    assert replica.stats()["full_copies_sent_total"] == 0


def test_a_promoted_replica_takes_what_only_its_sibling_has(primary, replica, sibling):
    replica.stop()
    fill(primary, 20_000)
    primary.kill()
    replica.start().promote()
    assert replica.ask("count 1;inc 2") == "20000;1"
    sibling.wait_to_equal(replica)


def test_a_promotion_that_is_ordered_again_still_asks_the_others(
        primary, replica, sibling, stop_clock):
    replica.stop()
    assert primary.ask("inc 1") == "1"
    primary.kill()
    with sibling.frozen(), stop_clock(replica.start()), replica.connect_redis() as operator:
        assert operator.pipeline(["REPLICAOF NO ONE"] * 2) == [OK, OK]
        replica.wait_for_log("taking over")
        assert operator.ask("REPLICAOF NO ONE") == OK
    wait_until(lambda: replica.info()["accepts_writes"] == "1", "the new primary")
    assert replica.ask("inc 1") == "2"


def test_two_orders_at_once_leave_no_reply_held(primary, replica, stop_clock):
    orders = ["REPLICAOF NO ONE", ["REPLICAOF", *replica.redis_address]]
    with replica.frozen(), primary.connect_redis() as operator:
        with stop_clock(primary):
            writer = send_unconfirmed(primary, "inc 1")
            assert operator.pipeline(orders) == [OK, OK]
        assert writer.read_to_end() == ""
        assert primary.ask("get 2") == "N"


@pytest.mark.parametrize("stepped, seconds", [("primary", -3600), ("replica", 3600)])
def test_a_wrong_wall_clock_costs_no_lifetime_in_a_failover(make_node, clock, stepped, seconds):
    clock.now_ms = round(time.time()) * 1000
    rigged = {stepped: {"binary": build.RIGGED, "env": clock.env}}
    primary, replica = start_set(
        *list_peers(*(make_node(**rigged.get(role, {})) for role in ("primary", "replica"))))
    assert primary.ask("once 1 1000") == "1"
    clock.step(seconds)
    if stepped == "primary":
        primary.wait_for_log("the wall clock was set")
    assert primary.ask("inc 2") == "1"
    assert replica.ask("get 1") == "1"
    primary.kill()
    replica.promote()
    assert replica.ask("once 1 1000;inc 2") == "F;S"
    assert 800 < int(replica.ask("ttl 1")) <= 1001  # the time may have come a moment late
    assert replica.stats()["clock_steps_total"] == 0
    assert 800 < int(replica.restart().ask("ttl 1")) <= 1001


def test_a_replica_that_was_left_far_behind_takes_a_copy_before_it_leads(primary, replica, sibling):
    replica.stop()
    fill(primary, 1000)
    primary.kill()
    sibling.restart()
    replica.start().promote()
    wait_until(lambda: replica.ask("inc 2") == "1", "the new primary")
    assert replica.ask("count 1") == "1000"


def test_one_of_three_does_not_lead_alone_unless_told_twice(primary, replica, sibling):
    assert primary.ask("inc 1") == "1"
    replica.wait_to_equal(primary)
    primary.kill()
    sibling.kill()
    replica.promote()
    assert replica.ask("inc 1") == "EIN"
    replica.promote()
    assert replica.ask("inc 1") == "2"


def test_three_never_become_two_by_themselves(primary, replica, sibling):
    assert primary.ask("inc 1") == "1"
    primary.kill()
    replica.promote()
    assert replica.ask("inc 1") == "2"
    sibling.wait_to_equal(replica)
    replica.kill()
    sibling.promote()
    assert sibling.ask("inc 1") == "EIN"
    assert sibling.redis("INCR a").text.startswith("MASTERDOWN ")
    assert "loses any acknowledged writes that only they have" in sibling.log()
    primary.start()
    sibling.wait_to_lead()
    assert sibling.ask("inc 1") == "3"
    replica.start().wait_to_equal(sibling)


def test_a_demoted_primary_sets_aside_what_it_had_beyond(primary, replica, stop_clock):
    assert primary.ask("inc 1") == "1"
    with stop_clock(primary), replica.frozen():
        send_unconfirmed(primary, "inc 2 7")
        primary.kill()
        replica.process.kill()
    replica.wait()
    replica.start().promote()
    assert replica.ask("inc 3") == "1"
    primary.start().wait_to_equal(replica)
    assert primary.contents() == {"1": 1, "3": 1}
    aside, = primary.set_aside()
    assert dump(aside) == ["set 1 1", "set 2 7"]
    assert aside.name in primary.log()


def test_a_role_outlives_a_restart_and_wins_over_the_option(make_node):
    primary = make_node("--replica-acks", 1)
    primary, replica = start_set(primary, make_node(of=primary))
    replica.promote()
    primary.wait_to_equal(replica)
    for node in primary, replica:
        node.kill_and_restart()
    replica.wait_for_replicas(1)
    assert replica.ask("inc 1") == "1"
    assert primary.ask("inc 1") == "ERO"


def test_a_role_file_that_is_changed_or_removed_is_written_again(replica):
    role = replica.data_dir / "memcounter.dat.role"
    text = role.read_text()
    role.write_text(text.replace("synced 1", "synced 0"))
    wait_until(lambda: role.read_text() == text, "the role")
    role.unlink()
    wait_until(role.exists, "the role file")


def test_a_replica_refuses_an_empty_primary_which_then_fails_ping(primary, replica):
    assert primary.ask("inc 1") == "1"
    primary.kill()
    primary.wipe()
    primary.start()
    replica.wait_for_log("the primary is empty")
    assert isinstance(primary.redis("PING"), Error)
    assert primary.ask("inc 2") == primary.ask("get 1") == "EIN"
    assert "lost data" in back_up(primary, primary.folder / "backup").stderr
    assert replica.stats()["refuses_primary"] == 1 and replica.ask("get 1") == "1"
    replica.promote()
    primary.wait_to_equal(replica)
    assert primary.redis("PING") == PONG and primary.ask("get 1") == "1"


def test_a_former_primary_that_comes_back_empty_is_turned_at_once(primary, replica):
    assert primary.ask("inc 1") == "1"
    replica.promote()
    replica.wait_for_replicas(1)
    primary.kill()
    primary.wipe()
    primary.start().wait_to_equal(replica)
    assert primary.ask("get 1") == "1"


def test_sentinel_can_promote_a_replaced_primary_that_nobody_has_told(primary, replica, sibling):
    assert primary.ask("inc 1") == "1"
    primary.kill()
    replica.promote()
    assert replica.ask("inc 1") == "2"
    replica.kill()
    assert primary.start().ask("inc 1") == "EIN"
    with primary.connect_redis() as sentinel:
        assert sentinel.transaction(["SLAVEOF NO ONE"]) == [OK]
    assert primary.ask("inc 1") == "3"


def test_a_replica_refuses_another_store_and_does_it_no_harm(make_node, primary, replica):
    other = make_node("--replica-acks", 0).start()
    assert primary.ask("inc 1") == other.ask("inc 2") == "1"
    replica.follow(other)
    replica.wait_for_log("another store")
    replica.wait_to_equal(primary)
    assert other.ask("inc 2") == "2" and other.redis("PING") == PONG
    assert replica.contents() == {"1": 1}
    other.follow(primary)
    other.wait_for_log("another store")
    assert other.contents() == {"2": 2}


def test_a_replica_refuses_a_primary_that_went_back_even_if_it_has_written_more(
        make_node, loner, tmp_path):
    primary, replica = loner, make_node(of=loner).start()
    primary.wait_for_replicas(1)
    assert primary.ask("inc 1;flush") == "1;1"
    shutil.copy(primary.data_file, tmp_path / "backup")
    assert primary.ask("inc 1") == "2"
    replica.wait_to_equal(primary)
    replica.stop()
    primary.stop()
    primary.wipe()
    shutil.copy(tmp_path / "backup", primary.data_file)
    fill(primary.start(), 1000, 2)
    replica.start().wait_for_log("gone back in time")
    assert replica.contents() == {"1": 2}
    replica.promote()
    primary.wait_to_equal(replica)
    assert primary.ask("get 1") == "2"


def test_an_operator_can_take_all_daemons_back_to_a_backup(primary, replica, tmp_path):
    assert primary.ask("inc 1;flush") == "1;1"
    shutil.copy(primary.data_file, tmp_path / "backup")
    assert primary.ask("inc 1") == "2"
    primary.stop()
    assert process.run(build.TOOL, "restore", tmp_path / "backup",
                       primary.data_file).returncode == 0
    primary.start().wait_for_log("has lost data")
    primary.promote()
    replica.wait_to_equal(primary)
    assert replica.contents() == {"1": 1}
    assert dump(*replica.set_aside()) == ["set 1 2"]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("promoted", ["the loser", "the sibling"])
def test_a_daemon_that_has_lost_data_is_no_witness_in_a_promotion(
        primary, replica, sibling, tmp_path, promoted, restarts):
    assert primary.ask("inc 1;flush") == "1;1"
    shutil.copy(primary.data_file, tmp_path / "backup")
    sibling.wait_to_equal(primary)
    sibling.stop()
    assert primary.ask("inc 1") == "2"
    primary.stop()
    assert process.run(build.TOOL, "restore", tmp_path / "backup",
                       primary.data_file).returncode == 0
    primary.start().wait_for_log("has lost data")
    replica.stop()
    primary.follow(sibling)
    if restarts:
        primary.restart()
    sibling.start()

    candidate = primary if promoted == "the loser" else sibling
    candidate.promote()
    wait_until(lambda: candidate.stats()["lacks_replicas"], "the candidate to give up waiting")
    assert candidate.info()["accepts_writes"] == "0"
    replica.start()
    wait_until(lambda: candidate.info()["accepts_writes"] == "1", "the new primary")
    assert candidate.ask("get 1") == "2"


def test_a_copy_taken_within_a_request_can_seed_a_replica(make_node, primary, replica):
    assert primary.ask("inc 1-1;inc 1-2;del 1-1;flush;del 1-2;inc 2") == "1;1;1;1;1;1"
    seeded = make_node(of=primary)
    shutil.copy(primary.data_file, seeded.data_file)
    seeded.start().wait_to_equal(primary)
    assert seeded.stats()["full_copies_loaded_total"] == 0


def test_replicated_files_do_not_start_without_replication(primary, replica):
    replica.stop()
    replica.options = []
    assert "memcounter.dat.role" in replica.start_refused()


def test_role_and_the_hello_channel_are_as_sentinel_expects(primary, replica):
    replica.wait_to_equal(primary)
    host, port = replica.redis_address
    role, offset, replicas = primary.redis("ROLE")
    assert (role, replicas[0][:2]) == ("master", [host, str(port)])
    assert replica.redis("ROLE") == ["slave", *primary.redis_address, "connected", offset]
    with replica.connect_redis() as listener:
        channel = "__sentinel__:hello"
        assert listener.ask(["SUBSCRIBE", channel]) == ["subscribe", channel, 1]
        assert replica.redis(["PUBLISH", channel, "hi"]) == 1
        assert listener.read() == ["message", channel, "hi"]
        assert isinstance(replica.redis("SUBSCRIBE news"), Error)
        with replica.connect_redis() as sentinel:
            assert sentinel.transaction([
                "SLAVEOF NO ONE", "CONFIG REWRITE", "CLIENT KILL TYPE pubsub"]) == [OK, OK, 1]
        assert listener.read_to_end() == ""


def back_up(node, path):
    return process.run(build.TOOL, "backup", node.name, path, node.folder / "password")


def test_a_backup_comes_from_a_primary_or_a_replica(make_node, primary, replica, tmp_path):
    fill(primary, 20_000)
    assert primary.ask('inc "a"-1;expire "a" 1000') == "1;1000"
    for number, node in enumerate((primary, replica)):
        done = back_up(node, tmp_path / f"backup{number}")
        assert done.returncode == 0 and "20001 counters" in done.stdout, done.stderr
    alone = make_node()
    assert process.run(build.TOOL, "restore", tmp_path / "backup1", alone.data_file).returncode == 0
    assert alone.start().contents() == primary.contents()
    assert alone.ask("inc 2") == "1"


def test_a_backup_is_one_instant_of_a_daemon_with_no_journal(make_node, tmp_path):
    node = make_node("--journal", "off").start()
    with node.connect() as client:
        writer = threading.Thread(target=client.pipeline, args=(["inc 1;inc 2"] * 100_000,))
        writer.start()
        wait_until(lambda: node.ask("get 1") != "N", "the first write")
        assert back_up(node, tmp_path / "backup").returncode == 0
        writer.join()
    first, second = dump(tmp_path / "backup")
    assert first.split()[2] == second.split()[2]


def test_a_backup_that_fails_leaves_no_file_and_replaces_none(make_node, primary, tmp_path):
    folder = tmp_path / "backups"
    folder.mkdir()
    assert "no copy" in back_up(make_node(of=make_node()).start(), folder / "new").stderr
    (primary.folder / "password").write_text("not-" + PASSWORD)
    assert "WRONGPASS" in back_up(primary, folder / "new").stderr
    assert list(folder.iterdir()) == []
    (folder / "old").write_text("kept")
    assert "exists" in back_up(primary, folder / "old").stderr
    assert (folder / "old").read_text() == "kept"
