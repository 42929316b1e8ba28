"""Files of format version 2 keep opening, whole.

The files in format2/ are what write_sample() left with release 2.0.0. Never make them again.
"""

from pathlib import Path

import pytest

from durability import decoder, files
from support import build, process

STORED = Path(__file__).parent / "format2"
NAMES = [files.DATA, files.journal(2)]
LONG = 10**9  # seconds

SAVED = {
    '"views"-20261024-"/a"': 5, '"views"-20261024-"/b"': -7, '"views"-20261025-"/a"': 2**63 - 1,
    '"post"-42-":"': 9, '"user"-1-":"-"likes"': 3, '"odd"-"\\x00\\x22"-""': -2**63, "1-23": 4,
    '"gone"-"/x/1"': 1, '"gone"-"/x/2"': 1, '"gone"-"/y"': 1,
}
COUNTERS = {**{key: value for key, value in SAVED.items() if "/x/" not in key},
            **{f"5-{row}-0": 1 for row in range(500)},
            '"post"-42-":"': 10, '"new"-"name"': 6, '"once"-"id"': 1}


def write_sample(daemon):
    """The journal has a long removal that was left pending, and one of a span of names."""
    client = daemon.start().connect()
    client.run_all(f"set {key} {value}" for key, value in SAVED.items())
    client.run_all(f"inc 5-{row}-{column}" for row in range(500) for column in range(250))
    client.run_all(f'see "visitors" {member}' for member in range(50))
    client.ask(f'expire "views"-20261024 {LONG};rate "bucket" 10 {LONG} 3;flush')
    client.ask('del 5-*-1..249;inc "post"-42-":";inc "new"-"name" 6;del "gone"-"/x/"*')
    client.ask(f'once "once"-"id" {LONG};see "visitors" "last";rate "bucket" 10 {LONG} 2')
    daemon.kill_and_restart().kill()  # the start cuts off the reserved space
    return files.take(daemon)


@pytest.fixture
def sample(clock):
    found = {name: (STORED / name.replace("memcounter", "sample")).read_bytes() for name in NAMES}
    assert {decoder.Header(content).version for content in found.values()} == {2}
    clock.now_ms = decoder.Header(found[files.DATA]).first + 100_000
    return found


def check(client):
    counters = {key: value for key, value in client.counters().items()
                if not key.startswith(('"visitors"', '"bucket"'))}
    assert counters == COUNTERS
    assert client.ask(f'uniques "visitors";rate "bucket" 10 {LONG} 0;ttl "views"') == "51;5;N"
    for key in ('"views"-20261024', '"once"-"id"'):
        assert LONG - 101 <= int(client.ask(f"ttl {key}")) <= LONG - 90


def test_the_daemon_opens_them_and_carries_on_in_version_3(sample, survivor):
    check(files.put(survivor, sample).start().connect())
    assert {decoder.Header(content).version for content in files.take(survivor).values()} == {3}
    assert decoder.Store(*files.take(survivor).values()).flags == 1  # numeric keys stay on
    check(survivor.kill_and_restart().connect())


def test_their_dump_rebuilds_them(sample, survivor, make_rigged, clock):
    files.put(survivor, sample)
    dump = process.run(build.BUILD / "memcounter-tool-rigged", "dump", survivor.data_file,
                       env=clock.env).stdout
    client = make_rigged().start().connect()
    client.pipeline(dump.splitlines())
    check(client)
