"""When the journal is synced, and what happens while a sync is slow or after it has failed."""

import pytest

from durability import files
from durability.observe import has_reply, snapshot_process
from durability.power import Disk
from durability.rig import Call
from support import process
from support.wait import wait_until


def test_a_write_is_synced_within_a_second_of_silence(make_rigged, survivor, rig):
    daemon = make_rigged()
    disk = Disk(daemon.data_dir)
    assert daemon.start().ask("inc 1") == "1"
    with rig.holding(Call.SYNC):
        rig.let_pass(0.9)
        rig.wait_until_held()
    rig.sync(daemon.connect())
    daemon.kill()
    assert files.recovered(survivor, disk.followed(rig.trace).after_cut()) == {"1": 1}


def test_a_write_is_synced_while_the_loop_is_stuck(make_rigged, survivor, rig):
    daemon = make_rigged()
    disk = Disk(daemon.data_dir)
    client = daemon.start().connect()
    assert client.ask("inc 1") == "1"
    syncs = rig.trace.read_bytes().count(b"0 synced ")
    with rig.holding(Call.WRITE):
        client.send("inc 2\n")
        rig.wait_until_held()
        rig.let_pass(0.5)
        wait_until(lambda: rig.trace.read_bytes().count(b"0 synced ") > syncs, "a sync")
        daemon.kill()
    assert files.recovered(survivor, disk.followed(rig.trace).after_cut()) == {"1": 1}


def test_writers_wait_for_a_disk_that_is_behind_while_reads_go_on(make_rigged, rig):
    daemon = make_rigged().start()
    writer, reader = daemon.connect(), daemon.connect()
    with rig.holding(Call.SYNC):
        assert writer.ask("inc 1") == "1"
        rig.let_pass(1)
        rig.wait_until_held()
        assert writer.ask("inc 1") == "2"
        rig.let_pass(0.3)
        writer.send("inc 1\nget 1\n")
        for _ in range(20):
            assert reader.ask("get 1;sum *") == "2;2"
        assert reader.stats()["journal_sync_lag_milliseconds"] == 1300
        assert not has_reply(writer)
    assert [writer.read_line(), writer.read_line()] == ["3", "3"]


def test_a_kill_during_a_slow_sync_loses_nothing(make_rigged, rig):
    daemon = make_rigged().start()
    with rig.holding(Call.SYNC):
        daemon.ask("inc 1")
        rig.let_pass(1)
        rig.wait_until_held()
        assert daemon.ask("inc 1") == "2"
        daemon.kill()
    assert daemon.start().ask("get 1") == "2"


@pytest.mark.parametrize("journal, call", [("second", Call.WRITE), ("always", Call.SYNC)])
def test_not_even_a_read_shows_a_change_before_the_journal(make_rigged, rig, journal, call):
    daemon = make_rigged("--journal", journal).start()
    writer, reader = daemon.connect(), daemon.connect()
    assert writer.ask("echo 1") == reader.ask("echo 1") == "1"
    with rig.holding(call):
        # Both arrive in one pass, the write first, so the read is sure to see it.
        with daemon.frozen():
            writer.send("inc 1\n")
            reader.send("get 1\n")
        rig.wait_until_held()
        assert not has_reply(writer) and not has_reply(reader)
    assert writer.read_line() == reader.read_line() == "1"


def test_one_write_and_sync_serve_a_whole_pass(make_rigged, rig):
    daemon = make_rigged("--journal", "always").start()
    clients = [daemon.connect() for _ in range(20)]
    assert {client.ask("echo 1") for client in clients} == {"1"}
    with rig.holding(Call.SYNC):
        clients[0].send("inc 1\n")
        rig.wait_until_held()
        rig.trace.write_bytes(b"")
        for client in clients[1:]:
            client.send("inc 1\n")
    assert sorted(int(client.read_line()) for client in clients) == list(range(1, 21))
    assert rig.trace.read_bytes().count(b"0 syncing ") == 1


def fail_a_sync(daemon, rig, request):
    client = daemon.connect()
    client.ask("echo 1")
    with rig.failing(Call.SYNC):
        client.send(request + "\n")
        wait_until(lambda: rig.let_pass(1) or not daemon.running, "the daemon to stop")
    assert daemon.wait() == 1
    assert f"cannot sync {daemon.data_file}.journal." in daemon.log()
    assert "Input/output error" in daemon.log()
    return client.read_to_end()


def test_a_failed_sync_is_fatal(make_rigged, rig, mode):
    daemon = make_rigged("--journal", mode).start()
    assert fail_a_sync(daemon, rig, "inc 1") == ("" if mode == "always" else "1\n")


@pytest.mark.parametrize("last", ["inc 1", "inc 1;flush"])
def test_the_next_start_does_not_trust_what_a_failed_sync_covered(make_rigged, survivor, rig, mode,
                                                                  last):
    """Those bytes still read back from memory, but no later sync would write them."""
    daemon = make_rigged("--journal", mode)
    disk = Disk(daemon.data_dir)
    daemon.start().ask("inc 1")
    fail_a_sync(daemon, rig, last)
    client = daemon.start().connect()
    assert client.ask("inc 1") == "3"
    rig.sync(client)
    daemon.kill()
    assert files.recovered(survivor, disk.followed(rig.trace).after_cut()) == {"1": 3}


def test_a_snapshot_process_dies_with_its_daemon(make_rigged, rig):
    daemon = make_rigged().start()
    with rig.holding(Call.RENAME):
        daemon.connect().send("inc 1;flush\n")
        rig.wait_until_held()
        child = snapshot_process(daemon)
        daemon.kill()
        wait_until(lambda: not process.is_alive(child), "the snapshot process to die")
    assert daemon.start().ask("get 1") == "1"
    assert files.DATA + ".tmp" not in daemon.files()
