"""The way back to version 1.0.0, run as it stands on the operations page."""

import os
import re

from service.outside import manual_block
from support import build, process, released

# All that 1.0.0 needs to understand.
OLD_REQUEST = re.compile(r"(set \d+(-\d+)* -?|expire \d+(-\d+)* )\d+")


def run_block(containing, daemon, folder):
    script = manual_block("sh", containing).replace("11711", str(daemon.port))
    result = process.run("sh", "-c", script.replace("/var/lib/memcounter", str(daemon.data_dir)),
                         cwd=folder, env={"PATH": f"{build.BUILD}:{os.environ['PATH']}"})
    return result.stdout + result.stderr


def test_the_numeric_keys_go_back_with_their_deadlines(daemon, client, make_daemon, tmp_path):
    client.run_all(f"set {i % 7}-{i * 2**50} {(i - 2500) * 2**40}" for i in range(5000))
    client.ask("expire 3 1000")
    numeric = client.counters()
    client.ask(r'inc 3-"a\x3bset 9 9";inc "views"-1;expire "views" 500;see 8 1')
    daemon.stop()
    assert run_block(">numeric.dump", daemon, tmp_path) == ""
    assert all(map(OLD_REQUEST.fullmatch, (tmp_path / "numeric.dump").read_text().splitlines()))

    old = make_daemon(binary=released.daemon("1.0.0")).start()
    assert run_block("<numeric.dump", old, tmp_path) == ""
    assert old.connect().counters() == numeric
    assert 800 < int(old.ask("ttl 3")) <= 1000
