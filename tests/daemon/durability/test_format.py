"""The files are what src/disk/format says, and those of format version 1 keep opening.

The files in format1/ are what write_sample() left. They must never be made again.
"""

from fractions import Fraction
from pathlib import Path

import pytest

from durability import decoder, files
from durability.rig import Call
from support.clock import START_MS

STORED = Path(__file__).parent / "format1"
NAMES = [files.DATA, files.journal(2), files.journal(3)]
TOP = (1 << 64) - 1

SAVED = {
    **{(1, i): i % 3 for i in range(300)},
    **{(2, size, i * 97 << 8 * size - 8): (i - 1) << 8 * size - 3
       for size in range(1, 9) for i in range(3)},
    (3,): -(1 << 63), (4, 0, 0): (1 << 63) - 1, (5, 1): 5, (5, 2, 1): -5, (TOP,) * 16: 16,
}
COUNTERS = {**{key: value for key, value in SAVED.items() if key[0] != 5 and key > (1, 2)},
            (1, 0): 0, (5,): 1, (6,): 2, (7, TOP): -TOP // 4, (8,): 1}
DEADLINES = {(1,): START_MS + 1_000_000, (8,): START_MS + 2_010_000}


def text(key):
    return "-".join(map(str, key))


def write_sample(daemon, rig, clock):
    """Leaves a data file that holds half a request, and two journals with every kind of change."""
    client = daemon.start().connect()
    client.run_all(f"set {text(key)} {value}" for key, value in SAVED.items())
    client.ask("expire 1 1000;expire 3 50;expire 5 10;del 1-1..9 1;inc 6;flush;inc 6")
    client.ask(f"del 1-1..9 1;keep 3;dec 7-{TOP} {-(-TOP // 4)}")
    with rig.failing(Call.RENAME):
        assert client.ask("flush") == "EIN"
    clock.advance(10)
    client.ask("inc 5;once 8 2000")
    rig.sync(client)
    daemon.kill_and_restart().kill()  # the start cuts off the reserved space
    return files.take(daemon)


@pytest.fixture(params=["stored", "fresh"])
def sample(request, make_rigged, rig, clock):
    if request.param == "fresh":
        return write_sample(make_rigged(), rig, clock)
    return {name: (STORED / name.replace("memcounter", "sample")).read_bytes() for name in NAMES}


def test_a_reader_written_from_the_specification_agrees(sample):
    assert list(sample) == NAMES
    store = decoder.Store(*sample.values())
    assert (store.counters, store.deadlines) == (COUNTERS, DEADLINES)
    assert store.kinds == {0, 1, 2, 3}


def test_that_reader_knows_fractions_and_marks(daemon):
    amounts = {0: "0.5", 1: "-0.000123", 2: "-7.000000000000000001", 3: "4"}
    for root, end in ((1, "flush"), (2, "get 1")):
        puts = "".join(f"put {root}-{level} {amount};" for level, amount in amounts.items())
        daemon.ask(f'{puts}put 3-"{root}x" 0.25;index {root} {root};{end}')
    daemon.kill()
    store = decoder.Store(*files.take(daemon).values())
    assert {store.texts(key): value for key, value in store.counters.items()} == {
        **{(root, level): Fraction(amount) for root in (1, 2) for level, amount in amounts.items()},
        (3, b"1x"): Fraction(1, 4), (3, b"2x"): Fraction(1, 4)}
    assert store.orders == {(1,): 1, (2,): 2}


def test_the_daemon_opens_them(sample, survivor, clock):
    clock.now_ms = START_MS
    client = files.put(survivor, sample).start().connect()
    assert client.counters() == {text(key): value for key, value in COUNTERS.items()}
    assert client.ask("ttl 1;ttl 3;ttl 5;ttl 8") == "1000;N;N;2010"


@pytest.mark.parametrize("names", [NAMES, NAMES[:1]], ids=["crashed", "data file alone"])
def test_nothing_is_added_to_files_of_version_1(survivor, clock, names):
    clock.now_ms = START_MS
    old = {name: (STORED / name.replace("memcounter", "sample")).read_bytes() for name in names}
    client = files.put(survivor, old).start().connect()
    client.ask("inc 9")
    assert {decoder.Header(content).version for content in files.take(survivor).values()} == {3}
    counters = client.counters()
    assert survivor.kill_and_restart().connect().counters() == counters
