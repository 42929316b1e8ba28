"""A disk that fills up and gets room again."""

import resource

from durability import files
from durability.rig import Call


def fill(client):
    """Writes until that is refused. Returns how many requests went through."""
    request = ";".join(f"inc 1-{i}" for i in range(100))
    for done in range(10_000):
        if client.ask(request) == "EIN":
            assert client.ask("sum 1") == str(100 * done)
            return done
    raise AssertionError("the disk never filled up")


def test_writes_are_refused_and_resume_by_themselves(make_rigged, rig, mode):
    daemon = make_rigged("--journal", mode).start()
    client = daemon.connect()
    for _ in range(2):
        client.ask("del 1;" + "set 2;" * 100)
        with rig.failing(Call.GROW):
            total = 100 * fill(client)
            assert client.ask("flush;count 1") == "EIN;100"
        assert client.ask("inc 1-0;flush").endswith(";101")
    assert "no room for the journal" in daemon.log()
    assert "No space left on device" in daemon.log()
    assert daemon.kill_and_restart().ask("sum 1") == str(total + 1)


def test_a_limit_from_the_kernel_is_a_full_disk_too(daemon, client):
    _, hard = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (100_000, hard))
    total = 100 * fill(client)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (hard, hard))
    assert client.ask("inc 2") == "1"
    assert daemon.kill_and_restart().ask("sum 1;get 2") == f"{total};1"


def test_expired_keys_vanish_on_a_full_disk(make_rigged, rig, clock):
    daemon = make_rigged().start()
    client = daemon.connect()
    assert client.ask("inc 1-1;expire 1 5;once 2 5;inc 3") == "1;5;1;1"
    assert client.ask("flush") == "3"
    with rig.failing(Call.GROW):
        assert client.ask("inc 3") == "EIN"
        clock.advance(5)
        assert client.ask("get 1-1;ttl 2;list *") == "N;N;3=1"
    assert client.ask("inc 1") == "1"
    clock.advance(-5)
    assert daemon.kill_and_restart().ask("list *;ttl 1") == "1=1,3=1;N"


def test_failing_flushes_do_not_pile_up_reserved_space(make_rigged, rig):
    daemon = make_rigged().start()
    with rig.failing(Call.RENAME):
        assert daemon.connect().pipeline(["inc 1", "flush"] * 10)[-2:] == ["10", "EIN"]
    assert sum(map(len, files.take(daemon).values())) < 20_000
    assert daemon.kill_and_restart().ask("get 1") == "10"


def test_a_daemon_starts_on_a_full_disk(make_rigged, rig):
    daemon = make_rigged().start()
    daemon.ask("inc 1")
    daemon.stop()
    with rig.failing(Call.GROW):
        client = daemon.start().connect()
        assert client.pipeline(["inc 1", "get 1", "flush"]) == ["EIN", "1", "EIN"]
    assert client.ask("inc 1") == "2"
    daemon.kill()
    with rig.failing(Call.GROW):
        assert daemon.start().connect().pipeline(["inc 1", "get 1"]) == ["EIN", "2"]
    assert daemon.ask("inc 1") == "3"


def test_a_stop_on_a_full_disk_keeps_the_journal(make_rigged, rig):
    daemon = make_rigged().start()
    daemon.ask("inc 1")
    with rig.failing(Call.GROW):
        daemon.stop()
    assert "Nothing is lost" in daemon.log()
    assert daemon.files() == [files.DATA, files.journal(1)]
    assert daemon.start().ask("get 1") == "1"


def test_without_a_journal_that_stop_fails(make_rigged, rig):
    daemon = make_rigged("--journal", "off").start()
    daemon.ask("inc 1;flush;inc 1")
    with rig.failing(Call.GROW):
        daemon.process.terminate()
        assert daemon.wait() == 1
    assert "the counters were not saved" in daemon.log()
    assert daemon.start().ask("get 1") == "1"
