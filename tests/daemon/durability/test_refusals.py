"""A daemon never starts on wrong data, and always starts after a mere crash."""

import random
import re
import shutil

import pytest

from durability import decoder, files
from durability.files import DATA, journal
from durability.rig import Call
from support import build, process
from support.wait import wait_until


@pytest.fixture
def crashed(make_rigged, rig):
    """Files whose journal has two synced frames and then two in its tail; each adds 1 to key 2."""
    daemon = make_rigged().start()
    client = daemon.connect()
    client.ask("inc 1-1;expire 1 100;flush")
    for _ in range(2):
        client.ask("inc 2")
    rig.sync(client)
    for _ in range(2):
        client.ask("inc 2")
    daemon.kill()
    return files.take(daemon)


@pytest.fixture
def chained(make_rigged, rig):
    """Files with three journals, all synced, as failed flushes leave them."""
    daemon = make_rigged().start()
    client = daemon.connect()
    with rig.failing(Call.RENAME):
        assert client.pipeline(["inc 1", "flush"] * 2 + ["inc 1"])[-2:] == ["EIN", "3"]
    rig.sync(client)
    daemon.kill()
    return files.take(daemon)


def refusal(daemon, content, culprit):
    """The message, which must name the file and say what to do."""
    said = files.put(daemon, content).start_refused()
    assert daemon.file_contents() == content
    assert str(daemon.data_dir / culprit) in said and "restore" in said
    return said


def frame_ends(content):
    return [end for _, _, end in decoder.journal_frames(content)]


def test_every_flipped_byte_of_a_data_file(crashed, survivor):
    header = decoder.Header(crashed[DATA])
    for offset in [*range(header.SIZE), *range(header.size, len(crashed[DATA]))]:
        said = refusal(survivor, {**crashed, DATA: files.flipped(crashed[DATA], offset)}, DATA)
        assert "damaged" in said or (8 <= offset < 16 and "newer" in said)


def test_every_cut_of_a_data_file(crashed, survivor):
    for length in range(len(crashed[DATA])):
        said = refusal(survivor, {DATA: crashed[DATA][:length]}, DATA)
        assert ("cut short" if length else "is empty") in said


def test_a_data_file_that_goes_on(crashed, survivor):
    assert "after its end" in refusal(survivor, {DATA: crashed[DATA] + b"\n"}, DATA)


def test_a_file_that_is_not_ours(survivor):
    assert "not a memcounter data file" in refusal(survivor, {DATA: b"1-1 5\n" * 20}, DATA)


@pytest.mark.parametrize("name", [DATA, journal(2)])
def test_a_newer_version(crashed, survivor, name):
    said = refusal(survivor, {**crashed, name: decoder.with_version(crashed[name], 4)}, name)
    assert "format version 4" in said and "Upgrade" in said


def test_every_flipped_byte_in_the_synced_part_of_a_journal(crashed, survivor):
    content = crashed[journal(2)]
    synced = decoder.noted_sync(content)
    assert synced == frame_ends(content)[-3]
    for offset in [*range(decoder.Header.SIZE), *range(decoder.START, synced)]:
        for damaged in content, content[:synced]:
            said = refusal(survivor, {**crashed, journal(2): files.flipped(damaged, offset)},
                           journal(2))
            assert "damaged" in said


def test_frames_vouch_for_a_sync_without_the_note(crashed, survivor):
    content = files.flipped(crashed[journal(2)], decoder.NOTE)
    assert files.recovered(survivor, {**crashed, journal(2): content})["2"] == 4
    content = files.flipped(content, frame_ends(content)[-3] - 1)
    assert "synced part" in refusal(survivor, {**crashed, journal(2): content}, journal(2))


@pytest.mark.parametrize("name", [journal(1), journal(2)])
def test_cuts_in_the_synced_part_of_a_journal(chained, survivor, name):
    for length in [*range(0, decoder.START, 36), *range(decoder.START, *frame_ends(chained[name]))]:
        assert "cut short" in refusal(survivor, {**chained, name: chained[name][:length]}, name)


def test_cuts_in_the_synced_part_of_the_only_journal(chained, survivor):
    content = chained[journal(1)]
    for length in range(0, decoder.START, 36):
        damaged = {DATA: chained[DATA], journal(1): content[:length]}
        assert "cut short" in refusal(survivor, damaged, journal(1))


def test_every_flip_and_cut_in_the_tail_ends_the_replay_there(crashed, survivor):
    content = crashed[journal(2)]
    synced, third, fourth = frame_ends(content)[-3:]
    for offset in range(synced, fourth):
        for damaged in files.flipped(content, offset), content[:offset]:
            found = files.recovered(survivor, {**crashed, journal(2): damaged})
            assert found == {"1-1": 1, "2": 2 if offset < third else 3}


def test_rubbish_after_the_last_frame(crashed, survivor):
    content = crashed[journal(2)]
    content = content[:frame_ends(content)[-1]] + random.Random(0).randbytes(300_000)
    assert files.recovered(survivor, {**crashed, journal(2): content})["2"] == 4


def test_a_frame_beyond_a_hole_never_comes_back(crashed, survivor):
    content = files.flipped(crashed[journal(2)], frame_ends(crashed[journal(2)])[-3])
    assert files.put(survivor, {**crashed, journal(2): content}).start().ask("set 2 9") == "9"
    assert survivor.kill_and_restart().ask("get 2") == "9"


@pytest.mark.parametrize("missing, culprit, words", [
    (DATA, DATA, "is missing"),
    (journal(1), journal(2), "between them is missing"),
    (journal(2), journal(3), "between them is missing"),
])
def test_a_missing_file(chained, survivor, missing, culprit, words):
    del chained[missing]
    assert words in refusal(survivor, chained, culprit)


def after_a_new_store(daemon, rig):
    return 1


def after_a_flush(daemon, rig):
    daemon.ask("flush")
    return 2


def after_a_clean_restart(daemon, rig):
    daemon.restart()
    return 2


def after_a_failed_flush(daemon, rig):
    with rig.failing(Call.RENAME):
        assert daemon.ask("flush") == "EIN"
    wait_until(lambda: not daemon.connect().stats()["flush_running"], "the new journal's sync")
    return 2


def after_a_restore(daemon, rig):
    daemon.stop()
    assert files.tool("restore", daemon.data_file, daemon.data_file).returncode == 0
    daemon.start()
    return 1


@pytest.mark.parametrize("history", [after_a_new_store, after_a_flush, after_a_clean_restart,
                                     after_a_failed_flush, after_a_restore])
def test_a_missing_last_journal_is_no_clean_stop(make_rigged, rig, history):
    daemon = make_rigged().start()
    daemon.ask("inc 1")
    lost = journal(history(daemon, rig))
    daemon.ask("inc 1")
    daemon.kill()
    (daemon.data_dir / lost).unlink()
    said = refusal(daemon, files.take(daemon), lost)
    assert said.endswith(files.tool("check", daemon.data_file).stderr.split(": ", 1)[1])
    report = files.tool("salvage", daemon.data_file, daemon.folder / "salvaged").stdout
    assert f"{lost} is missing" in report

    advice, = re.findall(r'"memcounter-tool (.*)"', said)
    assert files.tool(*advice.split()).returncode == 0
    assert daemon.start().ask("get 1") == ("N" if history is after_a_new_store else "1")


@pytest.mark.parametrize("where", ["data/backup.dat", DATA])
def test_a_backup_needs_no_journal(daemon, client, make_daemon, where):
    client.ask("inc 1;flush;inc 1")
    backup = shutil.copy(daemon.data_file, daemon.folder / where)
    assert files.tool("check", backup).returncode == 0
    other = make_daemon("-o", backup).start()
    assert other.ask("get 1") == "1" and "is a copy of a running" in other.log()


@pytest.mark.parametrize("option", ["second", "off"])
def test_the_journal_of_another_data_file(crashed, chained, survivor, option):
    survivor.options = ["--journal", option]
    assert "another data file" in refusal(survivor, {**chained, DATA: crashed[DATA]}, journal(1))


def test_a_backup_copied_over_the_data_file(crashed, survivor):
    files.put(survivor, crashed).start().ask("flush;inc 2")
    survivor.kill()
    mixed = {**files.take(survivor), DATA: crashed[DATA]}
    assert "older data file" in refusal(survivor, mixed, journal(3))


def test_a_data_file_from_a_copy_that_went_its_own_way(crashed, survivor):
    ends = []
    for _ in range(2):
        files.put(survivor, crashed).start().ask("flush;inc 2")
        survivor.kill()
        ends.append(files.take(survivor))
    assert "another data file" in refusal(survivor, {**ends[0], DATA: ends[1][DATA]}, journal(3))


@pytest.mark.parametrize("through_link", [False, True])
def test_a_second_daemon(daemon, client, reserve_port, through_link):
    client.ask("inc 1")
    path = daemon.folder / "link"
    path.symlink_to(daemon.data_file)
    names = daemon.files()
    second = process.run(build.DAEMON, "-p", reserve_port(), "-P", daemon.folder / "second.pid",
                         "-o", path if through_link else daemon.data_file)
    assert second.returncode == 1 and f"{daemon.data_file} is in use" in second.stderr
    assert daemon.files() == names
    assert client.ask("inc 1") == "2"
    assert daemon.kill_and_restart().ask("get 1") == "2"
