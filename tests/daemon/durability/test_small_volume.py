"""A real file system of a few megabytes, mounted in a namespace of the test's own."""

import contextlib
import subprocess
from pathlib import Path

import pytest

from support.wait import wait_until

MB = 1 << 20
REQUESTS = [";".join(["inc " + "-".join([str(1 << 56)] * 16)] * 200)] * 5
BYTES = 5 * 200 * 16 * 9  # at least, in the journal


@pytest.fixture
def volume(tmp_path):
    """The path of an empty volume of 12 MB. Ask for it before any daemon that uses it."""
    script = 'mount -t tmpfs -o size=12m,mode=777 small "$0" && echo $$ && exec cat'
    (tmp_path / "volume").mkdir()
    with subprocess.Popen(["unshare", "--map-root-user", "--mount", "sh", "-c", script,
                           tmp_path / "volume"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        yield Path(f"/proc/{int(holder.stdout.readline())}/root{tmp_path}/volume")


def write(client, megabytes):
    """Returns how many increments were made. None may be refused."""
    rounds = int(megabytes * MB / BYTES)
    for _ in range(rounds):
        assert "EIN" not in client.pipeline(REQUESTS)
    return rounds * 1000


def fill_up(volume):
    with contextlib.suppress(OSError), open(volume / "neighbour", "wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_the_journal_never_fills_the_volume(volume, make_daemon):
    daemon = make_daemon("-o", volume / "data").start()
    total = write(daemon.connect(), 40)
    assert daemon.kill_and_restart().ask("sum *") == str(total)


@pytest.mark.parametrize("crashed", [False, True])
def test_on_a_volume_that_others_fill_the_journal_makes_room(volume, make_daemon, crashed):
    daemon = make_daemon("-o", volume / "data").start()
    total = write(daemon.connect(), 3)
    if crashed:
        daemon.kill()
        fill_up(volume)
        daemon.start()
    else:
        with daemon.frozen():
            fill_up(volume)
    client = daemon.connect()
    wait_until(lambda: client.stats()["journal_bytes"] < MB, "a compaction")
    total += write(client, 0.5)
    assert client.ask("flush") == "1"
    assert daemon.kill_and_restart().ask("sum *") == str(total)
