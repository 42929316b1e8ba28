"""These tests use what tests/platforms/run has built, and need root."""

import contextlib

import pytest

from containers import Network


@pytest.fixture
def network(tmp_path):
    with contextlib.closing(Network(tmp_path)) as network:
        yield network
