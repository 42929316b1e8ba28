"""Daemons with a Redis port, and other people's servers."""

import contextlib
import socket
import subprocess

import pytest

from redis_port.resp import Resp
from support import build
from support.wait import PATIENCE, wait_until

PASSWORD = "open sesame"


@pytest.fixture
def start_daemon(make_daemon, reserve_port):
    """As make_daemon, but the daemon is running and has a `redis_port`."""
    def start(*options, **settings):
        port = reserve_port()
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
