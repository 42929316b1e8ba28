import contextlib
import itertools

import pytest

from replication.node import Node, list_peers, start_set


@pytest.fixture
def make_node(tmp_path):
    """As make_daemon, with a Redis port and a password. `of` makes it a replica."""
    numbers = itertools.count()
    with contextlib.ExitStack() as cleanup:
        def make(*options, of=None, **settings):
            role = ("--replica-of", of.name) if of else ()
            node = Node(tmp_path / f"node{next(numbers)}", *options, *role, **settings)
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
