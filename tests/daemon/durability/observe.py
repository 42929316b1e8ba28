"""Looking at a daemon without disturbing it."""

import select
from pathlib import Path


def has_reply(client):
    return bool(select.select([client.socket], [], [], 0)[0])


def snapshot_process(daemon):
    """The id of its only child."""
    return int(Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children").read_text())
