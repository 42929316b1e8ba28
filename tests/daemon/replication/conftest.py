import contextlib
import ctypes
import itertools
import time

import pytest

from durability.rig import share
from replication.node import Node, list_peers, start_set
from support import build


@pytest.fixture
def stop_clock():
    """Within `with stop_clock(node)`, no wait of that daemon runs out, however slow the test is."""
    @contextlib.contextmanager
    def stop(node):
        node.steady_clock.value = time.monotonic_ns() // 1000
        try:
            yield
        finally:
            node.steady_clock.value = -1

    return stop


def rig_steady_clock(node):
    path = node.folder / "steady"
    node.binary = build.RIGGED
    node.env["MCR_RIG_STEADY"] = str(path)
    node.steady_clock = share(path, ctypes.c_int64)
    node.steady_clock.value = -1


@pytest.fixture
def make_node(tmp_path, request):
    """As make_daemon, with a Redis port and a password. `of` makes it a replica."""
    numbers = itertools.count()
    with contextlib.ExitStack() as cleanup:
        def make(*options, of=None, **settings):
            role = ("--replica-of", of.name) if of else ()
            node = Node(tmp_path / f"node{next(numbers)}", *options, *role, **settings)
            if "stop_clock" in request.fixturenames:
                rig_steady_clock(node)
            cleanup.callback(node.finish)
            return node

        yield make


@pytest.fixture
def make_set(make_node):
    """make_set(size, *options) gives daemons that have each other as --peers, not yet started."""
    return lambda size, *options: list_peers(*(make_node(*options) for _ in range(size)))


@pytest.fixture
def members(make_set, request):
    """A running set of two, or of three for a test that asks for `sibling`."""
    return start_set(*make_set(3 if "sibling" in request.fixturenames else 2))


@pytest.fixture
def primary(members):
    return members[0]


@pytest.fixture
def replica(members):
    """It has caught up, and the primary's replies wait for it."""
    return members[1]


@pytest.fixture
def sibling(members):
    """A second replica."""
    return members[2]


@pytest.fixture
def loner(make_node):
    """A running primary that takes any replica, and waits for none."""
    return make_node("--replica-acks", 0).start()
