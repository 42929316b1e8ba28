"""Somebody removes, replaces or overwrites the files of a running daemon."""

import fcntl
import os
import shutil

import pytest

from durability import files
from durability.files import DATA, journal
from durability.observe import has_reply
from durability.rig import Call
from support.wait import in_parallel

MENDED = "the data is safe again"


def remove_the_journal(folder):
    (folder / journal(2)).unlink()


def empty_the_journal(folder):
    os.truncate(folder / journal(2), 0)


def overwrite_the_journal(folder):
    with open(folder / journal(2), "r+b") as file:
        file.write(bytes(os.fstat(file.fileno()).st_size))


def remove_the_data_file(folder):
    (folder / DATA).unlink()


def overwrite_the_data_file(folder):
    (folder / DATA).write_text("something else")


def remove_all(folder):
    for path in list(folder.iterdir()):
        path.unlink()


def replace_by_a_copy(folder):
    copy = shutil.copytree(folder, folder.with_name("copy"))
    folder.rename(folder.with_name("old"))
    copy.rename(folder)


def replace_by_an_empty_folder(folder):
    shutil.rmtree(folder)
    folder.mkdir()


MISHAPS = [remove_the_journal, empty_the_journal, overwrite_the_journal, remove_the_data_file,
           overwrite_the_data_file, remove_all, replace_by_a_copy, replace_by_an_empty_folder]


def started(daemon):
    """A client of a daemon that has one increment in its data file and one in its journal."""
    client = daemon.start().connect()
    assert client.pipeline(["inc 1;flush", "inc 1"]) == ["1;1", "2"]
    return client


@pytest.mark.parametrize("mishap", MISHAPS)
def test_the_daemon_says_so_and_makes_the_data_safe_again(make_daemon, mode, mishap):
    daemon = make_daemon("--journal", mode)
    client = started(daemon)
    with daemon.frozen():
        mishap(daemon.data_dir)
    assert client.ask("inc 1") == "3"
    daemon.wait_for_log(MENDED)
    assert str(daemon.data_dir) in daemon.log().partition("Writing all the data")[0].split("\n")[-1]
    assert client.ask("inc 1") == "4"
    assert daemon.kill_and_restart().ask("get 1") == "4"


@pytest.mark.parametrize("mishap", [remove_all, replace_by_a_copy])
@pytest.mark.parametrize("end", ["flush", "stop"])
def test_a_flush_or_a_stop_before_the_next_tick_mends_too(make_daemon, mishap, end):
    daemon = make_daemon()
    client = started(daemon)
    with daemon.frozen():
        mishap(daemon.data_dir)
        client.send("flush\n") if end == "flush" else daemon.process.terminate()
    if end == "flush":
        assert client.read_line() == "1"
        daemon.kill()
    else:
        assert daemon.wait() == 0
    assert daemon.start().ask("get 1") == "2"


def test_writers_wait_until_the_data_is_safe_while_reads_go_on(make_rigged, rig):
    daemon = make_rigged()
    client = started(daemon)
    with rig.holding(Call.RENAME):
        remove_the_journal(daemon.data_dir)
        rig.wait_until_held()
        client.send("inc 1\n")
        assert daemon.ask("get 1") == "2" and not has_reply(client)
    assert client.read_line() == "3"


def test_an_earlier_journal_is_missed_too(make_rigged, rig):
    daemon = make_rigged()
    client = started(daemon)
    with rig.failing(Call.RENAME):
        assert client.ask("flush") == "EIN"
    remove_the_journal(daemon.data_dir)
    daemon.wait_for_log(MENDED)
    assert daemon.kill_and_restart().ask("get 1") == "2"


def test_a_loss_during_a_snapshot(make_rigged, rig):
    daemon = make_rigged()
    client = started(daemon)
    with rig.holding(Call.RENAME):
        client.send("flush;inc 1\n")
        rig.wait_until_held()
        remove_all(daemon.data_dir)
        assert client.read_line() == "EIN;3"
    daemon.wait_for_log(MENDED)
    assert daemon.kill_and_restart().ask("get 1") == "3"


def test_writes_are_refused_while_the_folder_is_missing(make_daemon):
    daemon = make_daemon()
    client = started(daemon)
    shutil.rmtree(daemon.data_dir)
    daemon.wait_for_log("Writes are refused")
    assert client.pipeline(["inc 1", "flush", "get 1"]) == ["EIN", "EIN", "2"]
    daemon.data_dir.mkdir()
    daemon.wait_for_log(MENDED)
    assert client.ask("inc 1") == "3"
    assert daemon.kill_and_restart().ask("get 1") == "3"


def test_writes_are_refused_while_no_snapshot_can_be_written(make_rigged, rig):
    daemon = make_rigged()
    client = started(daemon)
    with rig.failing(Call.RENAME):
        remove_the_journal(daemon.data_dir)
        daemon.wait_for_log("Writes are refused")
    assert client.ask("inc 1") == "EIN"
    rig.let_pass(10)
    daemon.wait_for_log(MENDED)
    assert client.ask("inc 1") == "3"
    assert daemon.kill_and_restart().ask("get 1") == "3"


def test_another_stores_files_are_set_aside(make_daemon):
    daemon, other = make_daemon(), make_daemon().start()
    started(daemon)
    other.connect().pipeline(["inc 7;flush"] * 4 + ["inc 7"])
    other.kill()
    with daemon.frozen():
        shutil.rmtree(daemon.data_dir)
        other.data_dir.rename(daemon.data_dir)
    daemon.wait_for_log(MENDED)
    assert files.tool("dump", f"{daemon.data_file}.replaced.1").stdout == "set 7 5\n"
    assert daemon.kill_and_restart().ask("list *") == "1=2"


def test_a_folder_that_another_daemon_has_taken_is_left_alone(make_daemon):
    daemon = make_daemon()
    client = started(daemon)
    with daemon.frozen():
        replace_by_a_copy(daemon.data_dir)
        other = make_daemon("-o", daemon.data_file).start()
    daemon.wait_for_log("in use by another memcounter")
    assert client.pipeline(["inc 1", "flush"]) == ["EIN", "EIN"]
    assert other.ask("inc 1") == "3"
    daemon.process.terminate()
    assert daemon.wait() == 1
    assert other.kill_and_restart().ask("get 1") == "3"


def test_a_working_directory_that_is_replaced_by_a_copy(make_daemon):
    daemon = make_daemon("-o", DATA)
    daemon.folder = daemon.data_dir
    client = started(daemon)
    replace_by_a_copy(daemon.data_dir)
    daemon.wait_for_log(MENDED)
    assert client.ask("inc 1") == "3"
    assert daemon.kill_and_restart().ask("get 1") == "3"


def test_copying_and_linking_the_files_alarms_nobody(make_rigged, rig, tmp_path):
    daemon = make_rigged()
    client = started(daemon)
    shutil.copytree(daemon.data_dir, tmp_path / "copy")
    os.link(daemon.data_file, tmp_path / "link")
    daemon.data_file.chmod(0o640)
    assert client.ask("flush") == "1"
    daemon.stop()
    assert "Writing all the data" not in daemon.log()


def test_no_file_can_be_removed_to_let_a_second_writer_in(make_daemon, tmp_path):
    daemon = make_daemon()
    started(daemon)
    backup = shutil.copy(daemon.data_file, tmp_path / "backup")
    with daemon.frozen():
        remove_all(daemon.data_dir)
        assert "is in use" in make_daemon("-o", daemon.data_file).start_refused()
        assert "is in use" in files.tool("restore", backup, daemon.data_file).stderr


def test_of_daemons_that_start_together_one_runs_for_each_data_file(make_daemon, tmp_path):
    daemons = [make_daemon("-o", tmp_path / f"{number % 2}.dat") for number in range(6)]
    runs = in_parallel(6, lambda number: daemons[number].try_start())
    assert sum(runs[::2]) == sum(runs[1::2]) == 1


def test_the_lock_of_a_version_1_daemon_is_honoured(make_daemon):
    daemon = make_daemon()
    with open(f"{daemon.data_file}.lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1)
        assert "is in use" in daemon.start_refused()
    daemon.start()
