"""The store's memory, under a limit on the address space and as the kernel sees it."""

import itertools
import random
import subprocess

import pytest

from support import build, process
from support.wait import wait_until

MB = 1 << 20

needs_plain_memory = pytest.mark.skipif(
    build.sanitized(), reason="AddressSanitizer maps terabytes, and swamps resident sizes")


def limit(megabytes):
    return ["prlimit", f"--as={megabytes * MB}"]


def peak_address_space(daemon):
    return int(process.status(daemon.pid)["VmPeak"][0]) * 1024


def requests(command, seed=1):
    """Each has 150 new keys of 16 levels. Only one level is drawn anew, which keeps the
    sending cheap, yet a counter takes over 100 bytes."""
    rng = random.Random(seed)
    tails = ["-".join(str(rng.getrandbits(64)) for _ in range(14)) for _ in range(150)]
    for number in itertools.count():
        yield ";".join(command.format(f"{number % 10}-{rng.getrandbits(64)}-{tail}")
                       for tail in tails)


def fill_up(client, command):
    """Returns how many counters were made before single writes were refused too."""
    source = requests(command)
    while client.ask(next(source)) != "EIN":
        pass
    for request in source:
        if any(client.ask(part) == "EIN" for part in request.split(";")):
            return int(client.ask("count *"))


def link_judy_symbolically(folder):
    """Calls within the library cannot be redirected then, as with the -Bsymbolic-functions of
    Ubuntu. The objects of the archive need their data bound in this way too."""
    subprocess.run(["cc", "-shared", "-o", folder / "libJudy.so.1", "-Wl,-Bsymbolic",
                    "-Wl,-soname,libJudy.so.1", "-Wl,--whole-archive", "-l:libJudy.a",
                    "-Wl,--no-whole-archive"], check=True)
    return {"LD_LIBRARY_PATH": str(folder)}


@needs_plain_memory
@pytest.mark.parametrize("command, symbolic", [("inc {}", False), ("once {} 9999", True)])
def test_a_full_daemon_refuses_writes_and_starts_again(make_daemon, tmp_path, command, symbolic):
    env = link_judy_symbolically(tmp_path) if symbolic else {}
    daemon = make_daemon(prefix=limit(120), env=env).start()
    client = daemon.connect()
    made = fill_up(client, command)
    assert client.stats()["memory_bytes"] > 40 * MB
    assert "under a limit of 120 MB (ulimit -v)" in daemon.log()
    assert daemon.kill_and_restart().ask("count *") == str(made)
    assert daemon.restart().ask("count *") == str(made)

    client = daemon.connect()
    assert "E" not in client.ask("del 0..4")
    wait_until(lambda: client.ask(next(requests(command, seed=2))) != "EIN", "room for writes")


@needs_plain_memory
def test_a_start_that_lacks_memory_names_the_limit(make_daemon):
    daemon = make_daemon().start()
    with daemon.connect() as client:
        for request in itertools.islice(requests("inc {}"), 1500):
            client.ask(request)
    daemon.stop()
    for megabytes in itertools.count(40, 2):
        daemon.prefix = limit(megabytes)
        if daemon.try_start():
            break
        assert daemon.wait() == 1
        assert f"under a limit of {megabytes} MB (ulimit -v)" in daemon.log()
    assert megabytes > 40


@needs_plain_memory
def test_long_names_fill_a_limited_daemon_up_to_a_refusal(make_daemon):
    daemon = make_daemon(prefix=limit(120)).start()
    client = daemon.connect()
    for made in itertools.count():
        key = "-".join(f'"{level:>8}{made:>1016}"' for level in range(16))
        if client.ask(f"inc {key}") == "EIN":
            break
    assert client.stats()["memory_bytes"] > 40 * MB
    assert daemon.kill_and_restart().ask("count *") == str(made)
    assert daemon.restart().ask("count *") == str(made)


@needs_plain_memory
@pytest.mark.parametrize("length", range(1024, 500, -46))
def test_a_start_takes_no_more_memory_than_the_names_need(make_daemon, length):
    """At some lengths, each block of names that grows leaves a hole that no later one fits."""
    daemon = make_daemon("--journal", "off").start()
    empty = peak_address_space(daemon)
    with daemon.connect() as client:
        for first in range(0, 30 * MB // length, 40):
            client.ask(";".join(f'inc "{first + i:>{length}}"' for i in range(40)))
    live = daemon.restart().connect().stats()["memory_bytes"]
    assert live > 25 * MB
    assert peak_address_space(daemon) - empty < 1.6 * live


def keys_in(band, count, rng, named):
    """The band is the last level, so that deleting one takes a part of every leaf."""
    for _ in range(count // 200):
        if named:
            yield ";".join(f'inc 1-"{rng.getrandbits(800):x}"-{band()}' for _ in range(200))
        else:
            tails = ("-".join(str(rng.getrandbits(64)) for _ in range(12)) for _ in range(200))
            yield ";".join(f"inc 1-{rng.getrandbits(64)}-{band()}-{tail}" for tail in tails)


@needs_plain_memory
@pytest.mark.parametrize("named, count", [(False, 400_000), (True, 250_000)])
def test_resident_memory_follows_the_counters(make_daemon, named, count):
    daemon = make_daemon("--journal", "off").start()
    client = daemon.connect()
    rng = random.Random(count)
    empty = daemon.resident_bytes()

    def add(amount):
        for request in keys_in(lambda: rng.randrange(10), amount, rng, named):
            assert "E" not in client.ask(request)

    add(count)
    for band in range(3):
        client.ask(f"del 1-*-{band}")
        add(count // 10)
        wait_until(lambda: daemon.resident_bytes() <= 1.5 * client.stats()["memory_bytes"],
                   "resident memory near the live bytes")

    full, kept = daemon.resident_bytes(), client.ask("list 1-*-9 1000")
    client.ask("del 1-*-0..8")
    wait_until(lambda: daemon.resident_bytes() - empty <= 0.25 * full, "memory to be given back")
    assert client.ask("list 1-*-9 1000") == kept
    key = kept.rpartition(",")[2].rpartition("=")[0]
    assert client.ask(f"inc {key}") == "2"
