"""`make install` and `make deb`, into scratch folders."""

import configparser
import os
import re
import shutil
import signal

import pytest

from service.outside import NO_LEAK_CHECK, children, succeed
from service.peers import fetch, fill
from support import build

UNIT = (build.SOURCE / "src/packaging/memcounter.service.in").read_text()


def make(*arguments):
    """With `all` taken as done, so that no program is replaced under other tests."""
    programs = [f"--old-file={path.name}" for path in (build.DAEMON, build.TOOL)]
    return succeed("make", "-C", build.BUILD, *programs, f"AM_MAKEFLAGS={' '.join(programs)}",
                   *arguments)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_install_brings_a_sound_unit_and_uninstall_removes_all(tmp_path):
    make("install", f"prefix={tmp_path}")
    unit = "lib/systemd/system/memcounter.service"
    assert files_under(tmp_path) >= {
        "bin/memcounter", "bin/memcounter-tool", "share/man/man1/memcounter.1",
        "share/man/man1/memcounter-tool.1", "share/memcounter/alerts.yml", unit}
    assert f"\nExecStart={tmp_path}/bin/memcounter " in (tmp_path / unit).read_text()
    assert succeed("systemd-analyze", "verify", tmp_path / unit,
                   env={**os.environ, "MANPATH": f"{tmp_path}/share/man"}) == ""
    succeed("systemd-analyze", "security", "--offline=yes", "--threshold=15", tmp_path / unit)
    make("uninstall", f"prefix={tmp_path}")
    assert files_under(tmp_path) == set()


def test_the_unit_never_gives_up_and_has_a_watchdog():
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read_string(UNIT)
    assert (unit["Unit"]["StartLimitIntervalSec"], unit["Service"]["Restart"]) == ("0", "always")
    assert int(unit["Service"]["WatchdogSec"]) > 0


def system_calls(names):
    calls = set()
    for name in names:
        if name.startswith("@"):
            listing = succeed("systemd-analyze", "syscall-filter", name)
            calls |= system_calls(re.findall(r"^ +(@?[\w-]+)$", listing, re.M))
        else:
            calls.add(name)
    return calls


def test_the_units_filter_allows_what_the_daemon_calls(make_full_daemon, tmp_path):
    allowed = set()
    for negated, names in re.findall(r"^SystemCallFilter=(~?)(.*)", UNIT, re.M):
        calls = system_calls(names.split())
        allowed = allowed - calls if negated else allowed | calls
    daemon = make_full_daemon(
        "-c", 2000, password="secret", env=NO_LEAK_CHECK,
        prefix=["prlimit", "--nofile=1024:", "strace", "-f", "-o", tmp_path / "trace"])
    traced, = children(daemon)
    try:
        client = daemon.connect(daemon.unix)
        assert client.ask("auth secret") == "1"
        fill(client, 100_000)
        assert client.ask("flush;top 5 1;del 5;flush") == "100000;5=100000;100000;0"
        assert daemon.connect(daemon.redis).ask("AUTH secret") == "+OK\r"
        assert fetch(daemon.metrics).status == 200
    finally:
        os.kill(traced, signal.SIGTERM)
    assert daemon.wait() == 0
    called = set(re.findall(r"^\d+ +(\w+)\(", (tmp_path / "trace").read_text(), re.M))
    assert {"fdatasync", "accept4"} < called
    assert called <= allowed
    assert {"setpriority", "sched_setscheduler", "sched_yield", "madvise", "fadvise64"} <= allowed
    assert not {"ptrace", "mount", "setuid"} & allowed


@pytest.mark.parametrize("program, pattern", [
    (build.DAEMON, r"^  (-[\w-]+)"), (build.TOOL, r"^  (\w+)")], ids=["daemon", "tool"])
def test_the_man_page_is_sound_and_complete(program, pattern):
    page = build.SOURCE / f"doc/{program.name}.1"
    assert succeed("mandoc", "-T", "lint", "-W", "warning", page) == ""
    listed = re.findall(pattern, succeed(program, "-h"), re.M)
    described = re.findall(r"^\.TP\n\.BI? ([\w-]+)", page.read_text().replace("\\-", "-"), re.M)
    assert listed == described


def test_the_package_installs_runs_upgrades_and_keeps_the_data(make_daemon, tmp_path):
    make("deb", f"DEB_FOLDER={tmp_path}")
    package, = tmp_path.glob("memcounter_*.deb")
    succeed("lintian", "--fail-on", "error", package)
    root = tmp_path / "root"
    for folder in ("dpkg/info", "dpkg/updates", "memcounter"):
        (root / "var/lib" / folder).mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", root / "var/lib/dpkg")  # to meet the dependencies

    def dpkg(*arguments):
        succeed("dpkg", f"--root={root}", f"--log={tmp_path}/dpkg.log", "--force-not-root",
                "--force-script-chrootless", *arguments,
                env={**os.environ, "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})

    dpkg("--install", package)
    enabled = root / "etc/systemd/system/multi-user.target.wants/memcounter.service"
    assert "\nExecStart=/usr/bin/memcounter " in (
        root / os.readlink(enabled).lstrip("/")).read_text()
    daemon = make_daemon("-o", root / "var/lib/memcounter/memcounter.dat",
                         binary=root / "usr/bin/memcounter").start()
    assert daemon.ask("set 1 7") == "7"
    settings = root / "etc/default/memcounter"
    assert {line[:1] for line in settings.read_text().splitlines()} == {"#", ""}
    assert set(re.findall(r" (--?[a-z][\w-]*)", settings.read_text())) < set(
        succeed(build.DAEMON, "-h").split())
    settings.write_text("MEMCOUNTER_OPTIONS=-V\n")
    dpkg("--install", package)
    assert settings.read_text() == "MEMCOUNTER_OPTIONS=-V\n"
    daemon.stop()
    dpkg("--remove", "memcounter")
    assert not daemon.binary.exists()
    dpkg("--purge", "memcounter")
    assert not enabled.is_symlink()
    dpkg("--install", package)
    assert daemon.start().ask("get 1") == "7"
