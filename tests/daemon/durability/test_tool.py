"""memcounter-tool."""

import itertools
import os
import pty
import random
import subprocess

import pytest

from durability import decoder, files
from durability.files import DATA, journal, tool
from durability.power import Disk
from durability.rig import RIGGED_TOOL, Call
from support import process

OLD, BACKED_UP = {"1": 3, "2": 1}, {"1": 1}
ASIDE = DATA + ".replaced.1"


@pytest.fixture
def backup(daemon, client, tmp_path):
    """The path of a backup of BACKED_UP. The daemon was killed holding OLD, part in a journal."""
    path = tmp_path / "backup"
    client.ask("inc 1;flush")
    path.write_bytes(daemon.data_file.read_bytes())
    client.ask("inc 1;flush;inc 1;once 2 1000")
    daemon.kill()
    return path


@pytest.fixture
def many(daemon, client):
    """Counters that fill many frames of the stopped daemon's data file."""
    rng = random.Random(0)
    counters = {f"{i // 100}-{i}": rng.getrandbits(63) - (1 << 62) for i in range(20_000)}
    client.run_all(f"set {key} {value}" for key, value in counters.items())
    daemon.stop()
    return counters


def succeeds(*arguments):
    result = tool(*arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def fails(*arguments):
    result = tool(*arguments)
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr


@pytest.mark.parametrize("arguments", [[], ["check"], ["mend", "x"], ["restore", "x"]])
def test_usage(arguments):
    result = tool(*arguments)
    assert result.returncode == 2 and result.stderr == succeeds("--help")


def test_check(daemon, backup):
    before = daemon.file_contents()
    assert "2 counters and 1 deadlines, with 1 journal\n" in succeeds("check", daemon.data_file)
    assert daemon.file_contents() == before
    assert "does not exist" in fails("check", backup.with_name("nothing"))


@pytest.mark.parametrize("action", ["check", "dump"])
@pytest.mark.parametrize("name", [DATA, journal(3)])
def test_damage_gets_the_daemons_message(daemon, backup, action, name):
    content = files.take(daemon)
    files.put(daemon, {**content, name: files.flipped(content[name], 30)})
    assert fails(action, daemon.data_file).split(": ", 1)[1] in daemon.start_refused()


def test_a_dump_rebuilds_the_data_through_nc(daemon, many, make_daemon):
    deepest = "-".join([str((1 << 64) - 1)] * 16)
    daemon.start().ask(f"del 3;set {deepest} {-(1 << 63)};expire {deepest} 4294967295")
    dump = succeeds("dump", daemon.data_file)
    copy = make_daemon().start()
    replies = process.run("nc", "-N", *copy.address, input=dump).stdout
    assert replies.count("\n") == dump.count("\n") > 1 and "E" not in replies
    assert copy.connect().counters() == daemon.connect().counters()
    assert int(copy.ask(f"ttl {deepest}")) > 4294967000


def test_a_dump_has_the_time_left_and_nothing_expired(timed_daemon, clock):
    timed_daemon.ask("inc 1-1;expire 1 100;once 2 5;once 3 100;keep 3;once 4-1 5;flush")
    timed_daemon.ask("inc 4-2;expire 4 60;expire 1-1 50")
    timed_daemon.kill()
    clock.advance(10.5)
    dump = process.run(RIGGED_TOOL, "dump", timed_daemon.data_file, env=clock.env).stdout
    assert dump == "set 1-1 1;set 3 1;set 4-2 1;expire 1 90;expire 4 50;expire 1-1 40\n"


def test_a_dump_that_cannot_be_written_fails(daemon, backup):
    with open("/dev/full", "w") as full:
        result = subprocess.run([RIGGED_TOOL, "dump", daemon.data_file], stdout=full,
                                stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "No space left" in result.stderr


def test_restore_sets_the_old_files_aside(daemon, backup):
    assert ASIDE in succeeds("restore", backup, daemon.data_file)
    assert daemon.files() == [DATA, ASIDE, ASIDE + ".journal.3"]
    assert daemon.start().ask("list *;inc 9") == "1=1;1"
    daemon.kill()
    assert DATA + ".replaced.2" in succeeds("restore", backup, daemon.data_file)
    assert succeeds("dump", daemon.data_file) == "set 1 1\n"
    assert succeeds("dump", daemon.data_dir / ASIDE).startswith("set 1 3;set 2 1;expire 2 ")


def test_restoring_what_was_set_aside_brings_back_its_journal_too(daemon, backup):
    succeeds("restore", backup, daemon.data_file)
    succeeds("restore", daemon.data_dir / ASIDE, daemon.data_file)
    assert daemon.start().connect().counters() == OLD


def test_a_journal_of_the_backups_own_generation_cannot_undo_it(daemon, backup):
    backup.write_bytes(daemon.data_file.read_bytes())
    succeeds("restore", backup, daemon.data_file)
    assert daemon.start().ask("list *") == "1=2"


@pytest.mark.parametrize("content", [None, b"damaged"])
def test_restore_over_a_lost_data_file(daemon, backup, content):
    daemon.data_file.unlink()
    if content:
        daemon.data_file.write_bytes(content)
    succeeds("restore", backup, daemon.data_file)
    assert daemon.start().connect().counters() == BACKED_UP


def test_restore_refuses_a_bad_backup_and_a_running_daemon(daemon, backup):
    before = files.take(daemon)
    bad = backup.with_name("bad")
    assert "does not exist" in fails("restore", bad, daemon.data_file)
    bad.write_bytes(backup.read_bytes()[:-1])
    assert f"{bad} is cut short" in fails("restore", bad, daemon.data_file)
    assert files.take(daemon) == before
    daemon.start()
    assert "in use" in fails("restore", backup, daemon.data_file)
    assert daemon.connect().counters() == OLD


def check_interrupted(image, before, survivor, backup):
    """The old state, the new one or a refusal; the old files together; and a retry that works."""
    started = files.put(survivor, image).try_start()
    found = survivor.connect().counters() if started else None
    survivor.kill() if started else survivor.wait()
    assert found in (OLD, BACKED_UP, None)
    if found != OLD:
        assert {name: image.get(name.replace(DATA, ASIDE)) for name in before} == before
    succeeds("restore", backup, survivor.data_file)
    assert files.recovered(survivor, files.take(survivor)) == BACKED_UP
    return found


def restore_rigged(rig, backup, daemon):
    return process.run(RIGGED_TOOL, "restore", backup, daemon.data_file, env=rig.env)


def test_a_power_cut_at_every_step_of_a_restore(daemon, backup, make_daemon, rig):
    before = files.take(daemon)
    disk = Disk(files.put(daemon, before).data_dir)
    assert restore_rigged(rig, backup, daemon).returncode == 0
    rng = random.Random(0)
    images = {tuple(image.items()) for _ in disk.follow(rig.trace)
              for image in disk.outcomes(rng, tries=4)}
    survivor = make_daemon()
    found = [check_interrupted(dict(image), before, survivor, backup) for image in images]
    assert OLD in found and BACKED_UP in found and None in found
    assert disk.after_cut() == files.take(daemon)


def test_the_nth_call_of_a_restore_fails(daemon, backup, rig):
    before = files.take(daemon)
    for n in itertools.count(1):
        files.put(daemon, before)
        rig.fail_nth(Call.IO | Call.ALLOCATION, n)
        result = restore_rigged(rig, backup, daemon)
        assert result.returncode == bool(result.stderr)
        assert DATA + ".tmp" not in daemon.files()
        found = check_interrupted(files.take(daemon), before, daemon, backup)
        if result.returncode == 0:
            # The store goes on after a failed malloc, if it can.
            assert rig.plan.failed in (0, Call.MALLOC) and found == BACKED_UP
        else:
            assert rig.plan.failed
        if not rig.plan.failed:
            break
    assert n > 10 and found == BACKED_UP


def salvaged(daemon, content, survivor):
    """(the report, the counters)"""
    files.put(daemon, content)
    report = succeeds("salvage", daemon.data_file, files.put(survivor, {}).data_file)
    assert daemon.file_contents() == content
    assert survivor.files() == [DATA]
    return report, files.recovered(survivor, files.take(survivor))


def test_salvage_of_sound_files_and_onto_an_existing_one(daemon, backup, make_daemon):
    survivor = make_daemon()
    report, found = salvaged(daemon, files.take(daemon), survivor)
    assert found == OLD and "nothing was lost" in report
    assert "exists" in fails("salvage", daemon.data_file, backup)
    assert "exists" in fails("salvage", daemon.data_file, daemon.data_file)


def test_salvage_loses_only_the_damaged_frame(daemon, many, survivor):
    content = daemon.data_file.read_bytes()
    report, found = salvaged(daemon, {DATA: files.flipped(content, len(content) // 2)}, survivor)
    keys = list(many)
    lost = [i for i, key in enumerate(keys) if key not in found]
    assert found.items() <= many.items()
    assert len(lost) == lost[-1] - lost[0] + 1 < 3000
    assert f"after {keys[lost[0] - 1]}, are lost" in report
    assert f"{len(found)} of its 20000 counters" in report


def test_salvage_of_a_cut_file_and_of_a_lost_header(daemon, many, survivor):
    content = daemon.data_file.read_bytes()
    report, found = salvaged(daemon, {DATA: content[:len(content) // 2]}, survivor)
    assert list(found.items()) == list(many.items())[:len(found)] and len(found) > 7000
    assert f"after {next(reversed(found))} is lost" in report
    report, found = salvaged(daemon, {DATA: bytes(50) + content[50:]}, survivor)
    assert found == many and "nothing was lost" not in report


def test_salvage_goes_on_past_damage_in_a_journal(make_rigged, rig, survivor):
    daemon = make_rigged().start()
    client = daemon.connect()
    for request in "inc 1-1;inc 2;flush", "del 1;inc 3", "inc 1;inc 4":
        client.ask(request)
    rig.sync(client)
    daemon.kill()
    content = files.take(daemon)
    start, end, _ = (frame[2] for frame in decoder.journal_frames(content[journal(2)]))
    damaged = {**content, journal(2): files.flipped(content[journal(2)], end - 1)}
    report, found = salvaged(daemon, damaged, survivor)
    assert found == {"1": 1, "2": 1, "4": 1}
    assert f"from byte {start} to {end} are lost" in report

    everything = {"1": 1, "2": 1, "3": 1, "4": 1}
    damaged = {**content, journal(2): files.flipped(content[journal(2)], 20)}
    assert salvaged(daemon, damaged, survivor)[1] == everything
    report, found = salvaged(daemon, {journal(2): content[journal(2)]}, survivor)
    assert found == everything and "is missing" in report


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_long_run_shows_progress_only_on_a_terminal(daemon, many, rig, on_terminal):
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    with subprocess.Popen([RIGGED_TOOL, "dump", daemon.data_file], env=rig.env,
                          stdout=subprocess.PIPE, stderr=theirs) as dump:
        assert dump.stdout.read(4) == b"set "  # the rest does not fit in the pipe
        rig.let_pass(1)
        assert b"%" not in dump.stdout.read()
    os.write(theirs, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert dump.returncode == 0
    assert shown.endswith(b"% dumped\r\033[Kend") if on_terminal else shown == b"end"
