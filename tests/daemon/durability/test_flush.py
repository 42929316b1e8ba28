"""Snapshots: flushes beside other clients, compaction, and the one at a clean stop."""

import os
import signal

import pytest

from durability import files
from durability.observe import has_reply, snapshot_process
from durability.power import Disk
from durability.rig import Call
from support import process
from support.wait import wait_until

COMPACT_SIZE = 64 << 20
LONG_KEY = "-".join([str(1 << 56)] * 16)


def in_backup(daemon, survivor):
    return files.recovered(survivor, {files.DATA: daemon.data_file.read_bytes()})


@pytest.mark.parametrize("journal", ["second", "always", "off"])
def test_the_file_holds_the_state_at_the_last_flush(make_daemon, survivor, journal):
    daemon = make_daemon("--journal", journal).start()
    request = "set 1-1;set 1-2;flush;del 1 1;once 2;inc 3 5;flush;inc 3;del 1 1;once 2;inc 4;flush"
    assert daemon.ask(request) == "0;0;2;1;1;5;3;6;1;F;S;S"
    at_flush = {"1-2": 0, "2": 1, "3": 5}
    assert in_backup(daemon, survivor) == at_flush
    whole = {"2": 1, "3": 6}
    assert daemon.kill_and_restart().connect().counters() == (
        at_flush if journal == "off" else whole)


def test_others_go_on_during_a_flush_and_overlapping_ones_are_each_right(make_rigged, survivor, rig,
                                                                         mode):
    daemon = make_rigged("--journal", mode).start()
    first, second, other = daemon.connect(), daemon.connect(), daemon.connect()
    with rig.holding(Call.RENAME):
        first.send("inc 1;flush\nget 1\n")
        rig.wait_until_held()
        second.send("inc 2;flush;inc 2\n")
        for n in range(1, 11):
            assert other.ask("inc 3;get 2") == f"{n};N"
        assert other.stats()["flush_running"] == 1
        assert not has_reply(first) and not has_reply(second)
    assert [first.read_line(), first.read_line()] == ["1;1", "1"]
    assert second.read_line() == "1;3;2"
    assert in_backup(daemon, survivor) == {"1": 1, "2": 1, "3": 10}
    assert daemon.kill_and_restart().ask("list *") == "1=1,2=2,3=10"


@pytest.mark.parametrize("call", [Call.GROW, Call.NAME, Call.RENAME, Call.FORK, Call.PAGES])
def test_a_failed_flush_leaves_the_old_file_and_the_other_commands(make_rigged, rig, call):
    daemon = make_rigged().start()
    client = daemon.connect()
    assert client.ask("inc 1 2") == "2"
    before = daemon.data_file.read_bytes()
    with rig.failing(call):
        assert client.ask("inc 1;flush;inc 1;flush") == "3;EIN;4;EIN"
    assert daemon.data_file.read_bytes() == before
    assert files.DATA + ".tmp" not in daemon.files()
    assert "flush failed: cannot" in daemon.log()
    stats = client.stats()
    assert (stats["flush_failures_total"], stats["last_flush_success"]) == (1, 0)
    assert daemon.kill_and_restart().ask("get 1;flush") == "4;1"
    assert len(files.take(daemon)) == 2


def test_a_killed_snapshot_process_is_a_failed_flush(make_rigged, rig):
    daemon = make_rigged().start()
    client = daemon.connect()
    with rig.holding(Call.RENAME):
        client.send("inc 1;flush\n")
        rig.wait_until_held()
        os.kill(snapshot_process(daemon), signal.SIGKILL)
        assert client.read_line() == "1;EIN"
    assert "the snapshot process died: Killed" in daemon.log()
    assert files.DATA + ".tmp" not in daemon.files()
    assert client.ask("flush") == "1"


def flush_with_a_fault_after_the_rename(daemon, rig, fault):
    client = daemon.start().connect()
    with rig.holding(Call.RENAME):
        client.send("inc 1;flush\n")
        rig.wait_until_held()
        rig.plan.holding = Call.SYNC
        wait_until(lambda: files.DATA + ".tmp" not in daemon.files(), "the rename")
        if fault == "kill":
            os.kill(snapshot_process(daemon), signal.SIGKILL)
        else:
            rig.fail_nth(Call.SYNC, 1)
    return client.read_line()


@pytest.mark.parametrize("fault", ["kill", "failed sync"])
def test_a_flush_that_has_replaced_the_file_has_succeeded(make_rigged, survivor, rig, mode, fault):
    daemon = make_rigged("--journal", mode)
    disk = Disk(daemon.data_dir)
    assert flush_with_a_fault_after_the_rename(daemon, rig, fault) == "1;1"
    assert "the old journal stays" in daemon.log()
    assert in_backup(daemon, survivor) == {"1": 1}
    daemon.kill()
    assert files.recovered(survivor, disk.followed(rig.trace).after_cut()) == {"1": 1}


def test_without_a_journal_such_a_flush_would_not_survive_a_power_cut(make_rigged, rig):
    daemon = make_rigged("--journal", "off")
    assert flush_with_a_fault_after_the_rename(daemon, rig, "failed sync") == "1;EIN"
    assert "was replaced, but a power cut could undo that" in daemon.log()


def test_a_stopped_snapshot_process_does_not_hold_up_a_stop(make_rigged, rig):
    daemon = make_rigged().start()
    client = daemon.connect()
    with rig.holding(Call.RENAME):
        client.send("inc 1;flush\n")
        rig.wait_until_held()
        child = snapshot_process(daemon)
        os.kill(child, signal.SIGSTOP)
        wait_until(lambda: process.status(child)["State"][0] == "T", "the child to stop")
    daemon.stop()
    assert client.read_line() == "1;1"


def test_a_stop_lets_a_flush_finish(make_rigged, rig):
    daemon = make_rigged().start()
    client = daemon.connect()
    with rig.holding(Call.RENAME):
        client.send("inc 1;flush;inc 1\n")
        rig.wait_until_held()
        daemon.process.terminate()
        daemon.wait_for_log("stopping")
    assert client.read_line() == "1;1;2"
    assert daemon.wait() == 0
    assert daemon.files() == [files.DATA]
    assert daemon.start().ask("get 1") == "2"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("journal", ["second", "always", "off"])
def test_a_clean_stop_leaves_one_file(make_daemon, journal, stop):
    daemon = make_daemon("--journal", journal).start()
    daemon.ask("inc 1;flush;inc 2;expire 2 1000")
    daemon.stop(stop)
    assert daemon.files() == [files.DATA]
    assert daemon.start().ask("list *;keep 2") == "1=1,2=1;1"


def test_journal_off_takes_in_a_journal_and_keeps_none(make_daemon):
    daemon = make_daemon().start()
    daemon.ask("inc 1;flush;inc 1")
    daemon.kill()
    daemon.options = ["--journal", "off"]
    assert daemon.start().ask("inc 1") == "3"
    assert list(files.take(daemon)) == [files.DATA]
    assert daemon.kill_and_restart().ask("get 1") == "2"


def outgrow_the_data(client, limit=COMPACT_SIZE):
    """Increments one counter until a snapshot has been tried. Returns the largest journal seen."""
    requests = [";".join([f"inc {LONG_KEY}"] * 200)] * 50
    largest = 0
    while not ((stats := client.stats())["flushes_total"] or stats["flush_running"]):
        largest = stats["journal_bytes"]
        assert largest <= limit
        client.pipeline(requests)
    wait_until(lambda: client.stats()["flushes_total"], "the compaction")
    return largest


def test_the_journal_compacts_itself(daemon, client):
    assert outgrow_the_data(client) > 0.9 * COMPACT_SIZE
    assert client.stats()["journal_bytes"] < 0.1 * COMPACT_SIZE
    assert list(files.take(daemon)) == [files.DATA, files.journal(2)]
    total = client.ask("sum *")
    assert daemon.kill_and_restart().ask("sum *") == total


def test_a_larger_store_gets_a_longer_journal(daemon, client):
    client.run_all((f"inc 5-{i << 40}-{i * 0x9e3779b97f4a7c15 % 2**64}" for i in range(400_000)),
                   1000)
    client.ask(f"inc {LONG_KEY}")
    limit = 16 * client.stats()["memory_bytes"]
    assert 1.1 * COMPACT_SIZE < limit < 4 * COMPACT_SIZE
    assert outgrow_the_data(client, limit) > 0.95 * limit


def test_a_failed_compaction_is_tried_again_later(make_rigged, rig):
    daemon = make_rigged()
    del daemon.env["MCR_RIG_TRACE"]
    client = daemon.start().connect()
    with rig.failing(Call.RENAME):
        outgrow_the_data(client)
    total = client.ask("inc 1;sum *")
    assert client.stats()["flushes_total"] == client.stats()["flush_failures_total"] == 1
    rig.let_pass(10)
    wait_until(lambda: client.stats()["flushes_total"] == 2, "another compaction")
    assert list(files.take(daemon)) == [files.DATA, files.journal(3)]
    assert daemon.kill_and_restart().ask("get 1;sum *") == total


def test_a_small_journal_that_would_be_slow_to_replay_compacts_itself(daemon, client):
    client.run_all((f"inc 5-{i}-{i % 2 * 200}" for i in range(200_000)), 1000)
    assert client.ask("flush") == "200000"

    def has_compacted():
        assert client.pipeline(["inc 5-199999-100;del 5-*-100"] * 500) == ["1;1"] * 500
        stats = client.stats()
        assert stats["journal_bytes"] < COMPACT_SIZE / 8
        return stats["flushes_total"] > 1

    wait_until(has_compacted, "a compaction")
