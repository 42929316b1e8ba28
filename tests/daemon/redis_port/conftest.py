"""Daemons with a Redis port, and other people's servers."""

import contextlib
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from redis_port.resp import Resp
from support import build, process
from support.wait import PATIENCE, wait_until

PASSWORD = "open sesame"
CLIENTS = Path(__file__).with_name("clients")


def output_of(*command, **options):
    result = process.run(*command, **options)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout


@pytest.fixture
def numeric_keys():
    """In a test that uses this, a Redis key such as 1-123 is that native key."""


@pytest.fixture
def start_daemon(make_daemon, reserve_port, request):
    """As make_daemon, but the daemon is running and has a `redis_port`."""
    def start(*options, **settings):
        port = reserve_port()
        if "numeric_keys" in request.fixturenames:
            options = ("--redis-numeric-keys", "on", *options)
        daemon = make_daemon("--redis", f"127.0.0.1:{port}", *options, **settings)
        daemon.redis_port = port
        return daemon.start()

    return start


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()


@pytest.fixture
def timed_daemon(start_daemon, clock):
    return start_daemon(binary=build.RIGGED, env=clock.env)


@pytest.fixture
def locked_daemon(start_daemon, tmp_path):
    """A daemon that asks for PASSWORD."""
    (tmp_path / "password").write_text(PASSWORD + "\n")
    return start_daemon("--password-file", tmp_path / "password")


@pytest.fixture
def connect():
    """connect(port) gives a RESP client, which is closed when the test ends."""
    with contextlib.ExitStack() as cleanup:
        yield lambda port: cleanup.enter_context(Resp(("127.0.0.1", port)))


@pytest.fixture
def resp(daemon, connect):
    return connect(daemon.redis_port)


@pytest.fixture
def start_server(tmp_path):
    """start_server(port, *command) runs a server until the test ends."""
    with contextlib.ExitStack() as cleanup:
        def start(port, *command):
            log_file = tmp_path / f"server-{port}.log"
            with open(log_file, "wb") as log:
                server = subprocess.Popen([str(word) for word in command], cwd=tmp_path,
                                          stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            cleanup.callback(server.wait, PATIENCE)
            cleanup.callback(server.kill)

            def listens():
                assert server.poll() is None, log_file.read_text()
                with socket.socket() as probe:
                    return probe.connect_ex(("127.0.0.1", port)) == 0

            wait_until(listens, f"{command[0]} to listen")

        yield start


@pytest.fixture
def redis_port(start_server, reserve_port):
    """The port of a real Redis."""
    port = reserve_port()
    start_server(port, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
    return port


@pytest.fixture(scope="session")
def node_clients(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    for file in CLIENTS.iterdir():
        shutil.copyfile(file, folder / file.name)
    result = process.run("npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit",
                         "--no-fund", "--no-update-notifier", cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder
