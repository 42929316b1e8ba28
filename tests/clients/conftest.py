"""Fixtures: real daemons and proxies, and a caller for each client and transport."""

import contextlib
import itertools
import socket
import subprocess

import pytest
from callers import CALLERS
from relay import Relay
from support.daemon import Daemon
from support.ports import Port
from support.wait import wait_until


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def reserve_port(cleanup):
    def reserve():
        port = Port()
        cleanup.callback(port.release)
        return port.number

    return reserve


@pytest.fixture
def make_daemon(tmp_path, cleanup, reserve_port):
    """make_daemon(*options) starts a daemon, which has a `url` and a `redis_port`."""
    numbers = itertools.count()

    def make(*options, **settings):
        redis_port = reserve_port()
        daemon = Daemon(tmp_path / f"d{next(numbers)}", "--redis", f"127.0.0.1:{redis_port}",
                        *options, **settings)
        cleanup.callback(daemon.finish)
        daemon.url, daemon.redis_port = f"tcp://127.0.0.1:{daemon.port}", redis_port
        return daemon.start()

    return make


@pytest.fixture
def daemon(make_daemon):
    return make_daemon()


@pytest.fixture
def serve(tmp_path, cleanup):
    """serve(port, *command) runs a program until the test ends, and waits for it to listen."""
    def start(port, *command):
        program = subprocess.Popen([str(word) for word in command], cwd=tmp_path)
        cleanup.callback(program.wait)
        cleanup.callback(program.kill)

        def listens():
            assert program.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_until(listens, f"{command[0]} to listen")

    return start


@pytest.fixture
def make_sentinel(tmp_path, serve, reserve_port):
    """make_sentinel(daemon) gives the port of a Sentinel that knows it as `counters`."""
    def make(daemon):
        port = reserve_port()
        (tmp_path / "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {port}\n"
            f"sentinel monitor counters 127.0.0.1 {daemon.redis_port} 1\n")
        serve(port, "redis-server", "sentinel.conf", "--sentinel")
        return port

    return make


@pytest.fixture
def make_relay(cleanup):
    return lambda port: cleanup.enter_context(contextlib.closing(Relay(port)))


@pytest.fixture(params=CALLERS)
def connect(request, cleanup):
    """connect(address, **options) gives a caller of callers.py; the test runs with each."""
    return lambda address, **options: cleanup.enter_context(
        contextlib.closing(CALLERS[request.param](address, **options)))
