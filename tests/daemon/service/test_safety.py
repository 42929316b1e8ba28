"""Safe defaults: addresses, file modes, the Unix socket and -u."""

import os
import pwd
import re
import tempfile
from pathlib import Path

import pytest

from durability.rig import Call, Rig
from service.outside import AS_ROOT, NO_LEAK_CHECK, mode, succeed
from support import build, process
from support.client import Client
from support.wait import wait_until

NOBODY = pwd.getpwnam("nobody")


def test_loopback_needs_no_warning(make_full_daemon):
    assert "anyone" not in make_full_daemon().log()


def log_of_a_start(folder, *options):
    """In a network of its own, where listening on every address exposes nothing."""
    return succeed("unshare", "--map-root-user", "--net", "sh", "-ec",
                   '"$@" -d -V; kill "$(cat memcounter.pid)"', "sh", build.DAEMON, *options,
                   cwd=folder)


@pytest.mark.parametrize("address, shown", [("0.0.0.0", "0.0.0.0"), ("::", "[::]")])
def test_the_log_says_what_listening_beyond_loopback_means(tmp_path, address, shown):
    assert f"{shown}:11711 is beyond loopback and there is no password: anyone" in log_of_a_start(
        tmp_path, "-l", address)


def test_with_a_password_only_the_metrics_are_open(tmp_path):
    (tmp_path / "password").write_text("secret")
    log = log_of_a_start(tmp_path, "-l", "0.0.0.0", "--password-file", "password",
                         "--redis", "0.0.0.0:6379", "--metrics", "0.0.0.0:9000")
    assert re.findall("anyone.*", log) == ["anyone who can reach 0.0.0.0:9000 can read the metrics"]


def test_the_redis_port_is_not_exposed_by_accident():
    result = process.run(build.DAEMON, "-t", "--redis", "0.0.0.0:6379")
    assert result.returncode == 1 and "without a password" in result.stderr
    succeed(build.DAEMON, "-t", "--redis", "0.0.0.0:6379", "-l", "0.0.0.0")


def test_files_are_closed_to_others_whatever_the_umask(make_full_daemon):
    daemon = make_full_daemon(prefix=["sh", "-c", 'umask 0; exec "$@"', "sh"])
    assert daemon.ask("inc 1;flush;inc 1") == "1;1;2"
    assert len(daemon.files()) == 2
    assert {mode(path) for path in (daemon.unix, *daemon.data_dir.iterdir())} == {0o600}
    assert mode(daemon.pid_file) == 0o644


def test_the_socket_serves_the_same_counters_and_goes_at_a_stop(make_full_daemon):
    daemon = make_full_daemon()
    assert daemon.connect(daemon.unix).ask("inc 1 5") == "5"
    assert daemon.ask("inc 1") == "6"
    assert daemon.kill_and_restart().connect(daemon.unix).ask("get 1") == "6"
    daemon.stop()
    assert not daemon.unix.exists()


def test_during_the_last_save_clients_are_refused_at_once(make_full_daemon, tmp_path):
    rig = Rig(tmp_path)
    daemon = make_full_daemon(binary=build.RIGGED, env=rig.env)
    with rig.holding(Call.RENAME):
        daemon.process.terminate()
        rig.wait_until_held()
        assert not daemon.unix.exists()
        for address in (daemon.address, daemon.redis, daemon.metrics):
            with pytest.raises(ConnectionRefusedError):
                daemon.connect(address)
    assert daemon.wait() == 0


def test_a_socket_in_use_is_not_taken_over(make_full_daemon, make_daemon):
    first = make_full_daemon()
    assert first.ask("inc 1") == "1"
    assert f"cannot listen on {first.unix}" in make_daemon("--socket", first.unix).start_refused()
    assert first.connect(first.unix).ask("get 1") == "1"


def test_a_file_at_the_sockets_path_is_kept(make_daemon, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert "cannot listen on" in make_daemon("--socket", tmp_path / "notes").start_refused()
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.fixture
def home():
    """A folder that belongs to nobody, who cannot reach tmp_path."""
    folder = Path(tempfile.mkdtemp(prefix="memcounter-test-"))
    folder.chmod(0o755)
    succeed(*AS_ROOT, "chown", "nobody", folder)
    yield folder
    succeed(*AS_ROOT, "rm", "-r", folder)


def start_as_nobody(home, port, *options):
    return process.run(*AS_ROOT, build.DAEMON, "-d", "-u", "nobody", "-p", port,
                       "-o", home / "data", "-P", home / "pid", *options,
                       env={**os.environ, **NO_LEAK_CHECK})


def test_u_drops_privileges_for_good(home, reserve_port, tmp_path):
    port = reserve_port()
    (tmp_path / "password").write_text("secret")
    (tmp_path / "password").chmod(0o600)
    result = start_as_nobody(home, port, "--socket", home / "socket",
                             "--password-file", tmp_path / "password")
    assert result.returncode == 0, result.stderr
    pid = int((home / "pid").read_text())
    try:
        with Client(("127.0.0.1", port)) as client:
            assert client.pipeline(["auth secret", "inc 1;flush"]) == ["1", "1;1"]
        for thread in os.listdir(f"/proc/{pid}/task"):
            status = process.status(thread)
            assert status["Uid"] == [str(NOBODY.pw_uid)] * 4
            assert status["Gid"] == [str(NOBODY.pw_gid)] * 4
            assert set(map(int, status["Groups"])) == set(os.getgrouplist("nobody", NOBODY.pw_gid))
            assert int(status["CapPrm"][0], 16) == 0
        assert {path.owner() for path in home.iterdir() if path.name != "pid"} == {"nobody"}
    finally:
        succeed(*AS_ROOT, "kill", pid)
        wait_until(lambda: not process.is_alive(pid), "the daemon to stop")
    assert os.listdir(home) == ["data"]


def test_u_takes_effect_before_the_data_is_read(home, reserve_port, daemon):
    daemon.stop()
    succeed(*AS_ROOT, "install", "-m", "600", daemon.data_file, home / "data")
    result = start_as_nobody(home, reserve_port())
    assert result.returncode == 1
    assert re.search(f"{home}/data.*Permission denied", result.stderr)
    assert os.listdir(home) == ["data"]
