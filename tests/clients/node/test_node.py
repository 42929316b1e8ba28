"""Runs the tests that are written for Node."""

import os
from pathlib import Path

import pytest
from support import process


@pytest.mark.parametrize("name", sorted(p.name for p in Path(__file__).parent.glob("*.test.js")))
def test_node(daemon, name):
    result = process.run("node", Path(__file__).with_name(name),
                         env={**os.environ, "PORT": str(daemon.port)})
    failures = result.stdout.partition("not ok")[2][:2000]
    assert result.returncode == 0, failures or result.stdout[-4000:] + result.stderr
