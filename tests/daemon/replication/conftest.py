import contextlib
import itertools

import pytest

from replication.node import Node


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
def primary(make_node):
    return make_node().start()


@pytest.fixture
def replica(make_node, primary):
    """It has caught up, so the primary's replies wait for it."""
    node = make_node(of=primary).start()
    primary.wait_for_replicas(1)
    return node


@pytest.fixture
def sibling(make_node, primary, replica):
    """A second replica."""
    node = make_node(of=primary).start()
    primary.wait_for_replicas(2)
    return node
