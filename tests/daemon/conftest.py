"""Fixtures. Every daemon has its own folder and port, so tests can run in parallel."""

import contextlib
import itertools

import pytest

pytest.register_assert_rewrite("support")

from support import build  # noqa: E402
from support.clock import Clock  # noqa: E402
from support.daemon import Daemon  # noqa: E402
from support.ports import Port  # noqa: E402


@pytest.fixture
def make_daemon(tmp_path):
    """make_daemon(*options, binary=, env=, prefix=, host=) gives a Daemon, not yet started.

    When the test ends, it must stop cleanly with no sanitizer or assertion line in its log.
    """
    numbers = itertools.count()
    with contextlib.ExitStack() as cleanup:
        def make(*options, **settings):
            daemon = Daemon(tmp_path / f"d{next(numbers)}", *options, **settings)
            cleanup.callback(daemon.finish)
            return daemon

        yield make


@pytest.fixture
def daemon(make_daemon):
    """A running daemon with the default settings."""
    return make_daemon().start()


@pytest.fixture
def client(daemon):
    return daemon.connect()


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path / "clock")


@pytest.fixture
def timed_daemon(make_daemon, clock):
    """A running daemon whose wall clock is the `clock` fixture."""
    return make_daemon(binary=build.RIGGED, env=clock.env).start()


@pytest.fixture
def reserve_port():
    """reserve_port() gives the number of a loopback port that is the test's own."""
    with contextlib.ExitStack() as cleanup:
        def reserve():
            port = Port()
            cleanup.callback(port.release)
            return port.number

        yield reserve
