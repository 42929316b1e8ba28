"""A data folder as {name: bytes}, and the tool that works on it."""

from support import build, process

DATA = "memcounter.dat"


def journal(generation):
    return f"{DATA}.journal.{generation}"


def take(daemon):
    return daemon.file_contents()


def put(daemon, files):
    """Makes these its only files."""
    for path in daemon.data_dir.iterdir():
        path.unlink()
    for name, content in files.items():
        (daemon.data_dir / name).write_bytes(content)
    return daemon


def recovered(daemon, files):
    """The counters that a daemon finds in these files."""
    with put(daemon, files).start().connect() as client:
        counters = client.counters()
    daemon.kill()
    return counters


def flipped(content, offset):
    return content[:offset] + bytes([content[offset] ^ 1 << offset % 8]) + content[offset + 1:]


def tool(*arguments):
    return process.run(build.TOOL, *arguments)
