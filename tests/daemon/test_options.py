"""Each classic option has its effect, and a bad one is named."""

import os
import pwd
import re
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from support import build, process
from support.daemon import Daemon
from support.wait import wait_until


@pytest.fixture
def run(tmp_path):
    """Runs the daemon with options that make it exit at once, leaving no file behind."""
    yield lambda *options: process.run(build.DAEMON, *options, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def printed(result):
    assert result.returncode == 0
    return dict(line.split()[:2] for line in result.stdout.splitlines())


def listening(daemon):
    """The (host, port) of every TCP socket on which the daemon listens."""
    own = {os.readlink(fd) for fd in Path(f"/proc/{daemon.pid}/fd").iterdir()}
    found = []
    for family, table in (socket.AF_INET, "tcp"), (socket.AF_INET6, "tcp6"):
        for row in map(str.split, Path("/proc/net", table).read_text().splitlines()[1:]):
            if f"socket:[{row[9]}]" in own:
                *words, port = (int(part, 16) for part in re.findall(r"\w{4,8}", row[1]))
                packed = b"".join(word.to_bytes(4, sys.byteorder) for word in words)
                found.append((socket.inet_ntop(family, packed), port))
    return sorted(set(found))


@pytest.mark.parametrize("option", ["-h", "--help"])
def test_help(run, option):
    result = run(option)
    assert result.returncode == 0
    assert set(re.findall(r"^ +-(\w) ", result.stdout, re.M)) == set("cdhlmopPtuvV")


@pytest.mark.parametrize("option", ["-v", "--version"])
def test_version(run, option):
    version = re.search(r"AC_INIT\(.*?, \[(.*?)\]", (build.SOURCE / "configure.ac").read_text())[1]
    result = run(option)
    assert (result.returncode, result.stdout) == (0, f"memcounter {version}\n")


def test_t_prints_the_defaults(run):
    assert printed(run("-t")).items() >= {
        "-c": "1024", "-d": "no", "-l": "127.0.0.1", "-m": "1", "-o": "./memcounter.dat",
        "-p": "11711", "-P": "./memcounter.pid", "-u": "none", "--journal": "second"}.items()


def test_t_prints_what_was_given_and_starts_nothing(run):
    given = {"-c": "7", "-l": "::1", "-m": "9", "-o": "a.dat", "-p": "65535", "-P": "a.pid",
             "-u": "nobody", "--journal": "off"}
    result = run("-dVt", *(word for option in given.items() for word in option))
    assert printed(result).items() >= (given | {"-d": "yes", "-V": "yes"}).items()


@pytest.mark.parametrize("words", [
    ["-x"], ["--nonsense"], ["-p"], ["--journal"], ["stray"], ["-p", "0"], ["-p", "65536"],
    ["-p", "80x"], ["-p", "-1"], ["-c", "0"], ["-c", "9" * 30], ["-c", "1.5"], ["-m", "0"],
    ["-m", "1G"], ["-l", "localhost"], ["-l", "127.0.0.256"], ["-l", "127.0.0.1:80"],
    ["-u", "no-such-user"], ["--journal", "never"], ["-o", ""], ["-P", ""]], ids=" ".join)
def test_a_bad_option_is_named(run, words):
    result = run("-t", *words)
    assert (result.returncode, result.stdout) == (1, "")
    assert (words[-1] or words[0]) in result.stderr


def test_c_fixes_the_size_of_the_pool(make_daemon):
    daemon = make_daemon("-c", 3).start()
    clients = [daemon.connect() for _ in range(3)]
    assert [client.ask("inc 1") for client in clients] == ["1", "2", "3"]
    assert daemon.connect().read_to_end() == "EIN\n"
    daemon.wait_for_log("connections")

    clients.pop().close()
    wait_until(lambda: clients[0].stats()["connections"] == 2, "the slot to be free")
    assert daemon.ask("inc 1") == "4"


def test_only_loopback_is_listened_on_by_default(daemon):
    assert listening(daemon) == [("127.0.0.1", daemon.port)]


@pytest.mark.parametrize("host", ["127.0.0.2", "::1"])
def test_l_chooses_the_address(make_daemon, host):
    daemon = make_daemon("-l", host, host=host).start()
    assert listening(daemon) == [(host, daemon.port)]
    assert daemon.ask("inc 1") == "1"


def test_m_sets_memory_aside(make_daemon):
    def data_bytes(megabytes):
        return int(process.status(make_daemon("-m", megabytes).start().pid)["VmData"][0]) * 1024

    assert data_bytes(129) - data_bytes(1) > 120 << 20


def test_the_pool_grows_past_m(make_daemon):
    client = make_daemon("-m", 1).start().connect()
    client.run_all((f"set 1-{n << 40} {n << 40}" for n in range(300_000)), per_request=1000)
    assert client.stats()["memory_bytes"] > 1 << 20
    assert client.ask("count 1") == "300000"


def test_o_chooses_the_data_file(daemon):
    daemon.ask("set 1 1")
    daemon.stop()
    daemon.options = ["-o", daemon.data_dir / "other file"]
    assert daemon.start().ask("get 1;set 1 2") == "N;2"
    daemon.stop()
    assert daemon.files() == ["memcounter.dat", "other file"]
    daemon.options = []
    assert daemon.start().ask("get 1") == "1"


def test_the_default_files_are_in_the_working_directory(make_daemon):
    daemon = make_daemon()
    daemon.command = lambda: [build.DAEMON, "-p", str(daemon.port)]
    assert daemon.start().ask("inc 1;flush") == "1;1"
    assert {"memcounter.dat", "memcounter.pid"} <= {path.name for path in daemon.folder.iterdir()}


def test_the_pid_file_follows_the_process(daemon):
    assert daemon.pid_file.read_text() == f"{daemon.pid}\n"
    daemon.kill_and_restart()
    assert daemon.pid_file.read_text() == f"{daemon.pid}\n"
    daemon.stop()
    assert not daemon.pid_file.exists()


def test_u_runs_as_that_user():
    """Root becomes nobody. Anyone else can only name themselves."""
    is_root = os.geteuid() == 0
    user = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.geteuid())
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to others
        daemon = Daemon(Path(folder), "-u", user.pw_name,
                        prefix=["setpriv", "--groups", "1,2"] if is_root else [])
        try:
            for path in daemon.folder, daemon.data_dir:
                os.chown(path, user.pw_uid, -1)
            assert daemon.start().ask("inc 1;flush") == "1;1"
            status = process.status(daemon.pid)
            assert status["Uid"] == [str(user.pw_uid)] * 4
            assert {path.owner() for path in daemon.data_dir.iterdir()} == {user.pw_name}
            if is_root:
                assert status["Gid"] == [str(user.pw_gid)] * 4
                assert set(map(int, status["Groups"])) == \
                    set(os.getgrouplist(user.pw_name, user.pw_gid))
        finally:
            daemon.finish()


def test_capital_v_logs_more(make_daemon):
    def log_lines(*options):
        daemon = make_daemon(*options).start()
        daemon.ask("inc 1;flush")
        daemon.stop()
        return len(daemon.log().splitlines())

    assert log_lines("-V") > log_lines()
