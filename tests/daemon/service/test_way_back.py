"""The ways back to earlier releases, run as the operations page has them, on the real programs."""

import os

import pytest

from service.outside import manual_block
from support import build, process, released


def run_block(containing, daemon, folder, dump="numeric.dump"):
    script = manual_block("sh", containing).replace("11711", str(daemon.port))
    script = script.replace("<numeric.dump", f"<{dump}")
    result = process.run("sh", "-c", script.replace("/var/lib/memcounter", str(daemon.data_dir)),
                         cwd=folder, env={"PATH": f"{build.BUILD}:{os.environ['PATH']}"})
    return result.stdout + result.stderr


@pytest.mark.parametrize("version, dump", [("1.0.0", "numeric.dump"), ("2.0.0", "whole.dump")])
def test_what_an_old_release_can_hold_goes_back_with_its_deadlines(
        daemon, client, make_daemon, tmp_path, version, dump):
    client.run_all(f"set {i % 7}-{i * 2**50} {(i - 2500) * 2**40}" for i in range(5000))
    client.ask("expire 3 1000")
    numeric = client.counters()
    client.ask(r'inc 3-"a\x3bset 9 9";inc "views"-1;expire "views" 500;see 8 1')
    assert client.ask("add 10 0.5;index 2") == "0.5;1"
    daemon.stop()
    assert run_block(">numeric.dump", daemon, tmp_path) == ""

    old = make_daemon(binary=released.daemon(version)).start()
    assert run_block("<numeric.dump", old, tmp_path, dump) == ""
    loaded = old.connect().counters()
    assert {key: value for key, value in loaded.items() if '"' not in key} == numeric
    assert 800 < int(old.ask("ttl 3")) <= 1000
    if version == "2.0.0":
        assert old.ask(r'get 3-"a\x3bset 9 9";get "views"-1;uniques 8') == "1;1;1"
