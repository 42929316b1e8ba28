import contextlib

import pytest

from service.peers import Bystander
from service.prometheus import Prometheus


@pytest.fixture
def watch(make_daemon):
    """watch(daemon) starts a Bystander, which must be served until the test ends."""
    with contextlib.ExitStack() as cleanup:
        yield lambda daemon, **options: cleanup.enter_context(Bystander(daemon, **options))


@pytest.fixture
def make_full_daemon(make_daemon, reserve_port):
    """Like make_daemon, but started, with every kind of port: .unix, .redis and .metrics."""
    def make(*options, password=None, **settings):
        daemon = make_daemon(*options, **settings)
        daemon.unix = daemon.folder / "socket"
        daemon.redis = ("127.0.0.1", reserve_port())
        daemon.metrics = ("127.0.0.1", reserve_port())
        daemon.options += ["--socket", daemon.unix, "--redis", "%s:%d" % daemon.redis,
                           "--metrics", "%s:%d" % daemon.metrics]
        if password:
            (daemon.folder / "password").write_text(password + "\n")
            daemon.options += ["--password-file", daemon.folder / "password"]
        return daemon.start()

    return make


@pytest.fixture
def prometheus(reserve_port, tmp_path):
    """prometheus(daemon) starts a real Prometheus that scrapes a full daemon."""
    with contextlib.ExitStack() as cleanup:
        yield lambda daemon: cleanup.enter_context(contextlib.closing(
            Prometheus(tmp_path, ("127.0.0.1", reserve_port()), daemon.metrics)))
