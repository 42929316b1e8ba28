"""The cron line of the operations page, run as it stands there but for its paths and port."""

import re
from pathlib import Path

import pytest

from service.outside import manual_block, mode, succeed
from support import build, process


@pytest.fixture
def backups(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups"


def run_cron(daemon, backups, password_file=None):
    path, line = manual_block("crontab").splitlines()
    command = line.split(maxsplit=6)[6]
    assert len(command) < 998 and not re.search(r"(?<!\\)%|\\[^%]", command), "cron would alter it"
    if password_file:
        command = command.replace("echo 'flush;'", manual_block("sh", "awk").strip())
    for old, new in (("\\%", "%"), ("11711", daemon.port), ("/var/backups", backups),
                     ("/var/lib/memcounter", daemon.data_dir),
                     ("/etc/credstore/memcounter.password", password_file)):
        command = command.replace(old, str(new))
    return process.run("/bin/sh", "-c", command,
                       env={"PATH": f"{build.BUILD}:{path.removeprefix('PATH=')}"})


def test_it_silently_leaves_a_backup_that_restores(daemon, backups):
    assert daemon.ask("set 1 5") == "5"
    result = run_cron(daemon, backups)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    backup, = backups.glob("memcounter-???.dat")
    assert mode(backup) == 0o600
    assert daemon.ask("inc 1;inc 2") == "6;1"
    daemon.kill()
    succeed(build.TOOL, "restore", backup, daemon.data_file)
    assert daemon.start().ask("list *") == "1=5"


@pytest.mark.parametrize("mishap, cause", [
    (lambda daemon: Path(f"{daemon.data_file}.tmp").mkdir(), "flush failed: EIN"),
    (lambda daemon: daemon.stop(), "flush failed: no reply")], ids=["flush fails", "no daemon"])
def test_it_fails_loudly_and_keeps_the_old_backup(daemon, backups, mishap, cause):
    assert run_cron(daemon, backups).returncode == 0
    old = {path: path.read_bytes() for path in backups.iterdir()}
    assert daemon.ask("inc 1") == "1"
    mishap(daemon)
    result = run_cron(daemon, backups)
    assert result.returncode != 0 and cause in result.stderr
    assert {path: path.read_bytes() for path in backups.iterdir()} == old


def test_it_fails_loudly_when_the_copy_does(daemon, backups):
    (backups / "memcounter.new").symlink_to("/dev/full")
    result = run_cron(daemon, backups)
    assert result.returncode != 0 and "No space left" in result.stderr
    assert not list(backups.glob("*.dat"))


def test_with_a_password(make_full_daemon, backups):
    daemon = make_full_daemon(password=r"a\n%s $b")
    assert "flush failed: EAU" in run_cron(daemon, backups).stderr
    assert run_cron(daemon, backups, daemon.folder / "password").returncode == 0
    Path(f"{daemon.data_file}.tmp").mkdir()
    assert run_cron(daemon, backups, daemon.folder / "password").returncode != 0
