"""What the data file holds once `flush` has answered."""

import shutil

import pytest

from support.wait import in_parallel


@pytest.fixture
def saved(make_daemon):
    """saved(daemon) gives the counters in a copy of its data file alone."""
    def read(daemon):
        reader = make_daemon()
        shutil.copy(daemon.data_file, reader.data_file)
        counters = reader.start().connect().counters()
        reader.stop()
        return counters

    return read


def test_counters_are_there_after_a_restart(daemon):
    assert daemon.ask("inc 1-123;inc 2-123;dec 3-123;dec 4-123;") == "1;1;-1;-1;"
    assert daemon.ask("flush") == "4"
    assert daemon.restart().ask("get 1-123;get 2-123;get 3-123;get 4-123;") == "1;1;-1;-1;"


def test_the_file_holds_the_state_at_the_last_flush_of_the_request(daemon, saved):
    assert daemon.ask("inc 1;flush;inc 1;inc 2;flush;inc 2;inc 3") == "1;1;2;1;2;2;1"
    assert saved(daemon) == {"1": 2, "2": 1}


def test_the_rest_of_the_request_survives_a_kill(daemon):
    assert daemon.ask("inc 1;flush;inc 1;inc 2") == "1;1;2;1"
    assert daemon.kill_and_restart().ask("list *") == "1=2,2=1"


def test_an_emptied_store_is_saved_empty(daemon, saved):
    assert daemon.connect().pipeline(["inc 1;flush", "del 1;flush"]) == ["1;1", "1;0"]
    assert saved(daemon) == {}


def test_a_skipped_flush_writes_nothing(daemon, saved):
    assert daemon.ask("inc 1;flush;inc 2;once 1;flush") == "1;1;1;F;S"
    assert saved(daemon) == {"1": 1}
    assert daemon.ask("once 1;flush") == "F;S"
    assert saved(daemon) == {"1": 1}


def test_requests_behind_a_flush_wait_their_turn(client):
    assert client.pipeline(f"inc {n}" if n % 2 else "flush" for n in range(40)) == \
        ["1" if n % 2 else str(n // 2) for n in range(40)]


def test_overlapping_flushes_each_run_whole(daemon):
    def work(number):
        client = daemon.connect()
        return [client.ask(f"inc 1;inc 2-{number}-{turn};flush;get 1") for turn in range(4)]

    replies = [reply for some in in_parallel(8, work) for reply in some]
    assert sorted(replies) == sorted(f"{n};1;{n + 1};{n}" for n in range(1, 33))


def test_a_flush_that_cannot_write_leaves_the_old_file_and_the_other_commands(daemon, saved):
    assert daemon.ask("inc 1;flush") == "1;1"
    before = daemon.data_file.read_bytes()
    obstacle = daemon.data_dir / "memcounter.dat.tmp"
    obstacle.mkdir()
    assert daemon.ask("inc 1;flush;inc 2;") == "2;EIN;1;"
    assert daemon.data_file.read_bytes() == before
    daemon.wait_for_log(obstacle.name)

    obstacle.rmdir()
    assert daemon.ask("flush") == "2"
    assert saved(daemon) == {"1": 2, "2": 1}
