"""Every I/O call and every allocation fails in turn, in a daemon's life from start to stop."""

import itertools
import random

import pytest

from durability import files
from durability.power import Disk
from durability.rig import Call

# Request n makes the counters n-1 and n-2.
REQUESTS = {
    1: "inc 1-1;inc 1-2;expire 1 100",
    2: "inc 2-1;flush;inc 2-2;flush",
    3: "inc 3-1;inc 3-2;top * 1",
}

KEYS = 185  # of the longest, in one request


def live(daemon):
    """Returns {request: reply} for those that were sent; None is no reply."""
    replies = {}
    if not daemon.try_start():
        return replies
    try:
        with daemon.connect() as client:
            for number, request in REQUESTS.items():
                replies[number] = None
                replies[number] = client.ask(request)
    except ConnectionError:
        pass
    daemon.process.terminate()
    return replies


def check(found, replies, safe):
    """Each request is there whole or not at all, as its reply said."""
    assert found.pop("0") == 2
    for number, reply in replies.items():
        parts = [found.pop(f"{number}-{part}", 0) for part in (1, 2)]
        assert parts in ([0, 0], [1, 1])
        if reply == "EIN":
            assert parts == [0, 0]
        elif reply and number <= safe:
            assert parts == [1, 1]
    assert not found


@pytest.mark.parametrize("journal, calls", [
    *((journal, Call.IO) for journal in ("second", "always", "off")),
    ("second", Call.ALLOCATION),
])
def test_the_nth_call_fails(make_rigged, survivor, rig, journal, calls):
    daemon = make_rigged().start()
    daemon.ask("inc 0;flush;inc 0")
    daemon.kill()
    before = files.take(daemon)
    daemon.options = ["--journal", journal]
    failed = Call(0)
    for n in itertools.count(1):
        disk = Disk(files.put(daemon, before).data_dir)
        rig.trace.write_bytes(b"")
        rig.fail_nth(calls, n)
        replies = live(daemon)
        status = daemon.wait()
        rig.reset()
        assert status in (0, 1), daemon.log()
        if status == 1:
            assert any(cause in daemon.log().lower() for cause in ("error", "space", "memory"))

        flushed = 2 if "E" not in (replies.get(2) or "E") else 0
        after_kill = len(REQUESTS) if status == 0 or journal != "off" else flushed
        after_cut = len(REQUESTS) if status == 0 or journal == "always" else flushed
        found = files.recovered(survivor, files.take(daemon))
        if "out of memory with" in daemon.log() and status == 1 and replies:
            assert f"{max(replies)}-1" not in found
        check(found, replies, after_kill)
        image = disk.followed(rig.trace).after_cut(0.3, random.Random(n))
        check(files.recovered(survivor, image), replies, after_cut)

        if not rig.plan.failed:
            break
        failed |= rig.plan.failed
    assert status == 0 and all("E" not in reply for reply in replies.values())
    assert failed | Call.WRITE | Call.BLOCK == calls | Call.WRITE | Call.BLOCK, "never reached"


@pytest.mark.parametrize("call", [Call.RESERVE, Call.MALLOC])
def test_no_memory_refuses_the_whole_request(make_rigged, rig, call):
    daemon = make_rigged().start()
    client = daemon.connect()
    client.ask("inc 1")
    with rig.failing(call):  # the gets make the reply too big for a spare buffer
        assert client.ask("inc 1;inc 2;del 1" + ";get 1" * 200) == "EIN"
    assert "out of memory" in daemon.log()
    assert client.ask("inc 3;list *") == "1;1=1,3=1"
    assert daemon.kill_and_restart().ask("list *") == "1=1,3=1"


def deep_keys_in_dense_leaves(client):
    """Each key lands in a leaf of its own, and widens every column of it."""
    for start in range(0, 250_000, 5000):
        client.ask(";".join(f"inc {n}" for n in range(start, start + 5000) if n % 256))
    tail = f"-{2**64 - 1}" * 15
    return ([f"{n}{tail}" for n in range(start, start + 256 * KEYS, 256)]
            for start in itertools.count(0, 256 * KEYS))


def random_keys(depth):
    def batches(_client):
        rng = random.Random(depth)
        while True:
            yield ["-".join(str(rng.getrandbits(64)) for _ in range(depth)) for _ in range(KEYS)]
    return batches


@pytest.mark.parametrize("batches", [deep_keys_in_dense_leaves, random_keys(1), random_keys(16)])
@pytest.mark.parametrize("command", ["inc {}", "once {} 99"])
def test_reservations_cover_what_requests_need(make_rigged, rig, batches, command):
    """With no more pages to be had, the store fills up to a refusal and never to an exit."""
    daemon = make_rigged()
    del daemon.env["MCR_RIG_TRACE"]
    client = daemon.start().connect()
    requests = (";".join(map(command.format, keys)) for keys in batches(client))
    made = int(client.ask("count *"))
    # A failed guard makes the daemon reserve for such a request, and use none of it.
    assert client.ask("atleast 999999999 1;" + next(requests)).startswith("F")
    with rig.failing(Call.PAGES):
        while client.ask(next(requests)) != "EIN":
            made += KEYS
        assert client.ask("count *") == str(made)
    assert client.ask("inc 999999999;count *") == f"1;{made + 1}"
    assert daemon.kill_and_restart().ask("count *") == str(made + 1)
