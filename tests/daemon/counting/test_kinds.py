"""A counter, a bucket and a sketch are never taken for one another."""

import random

import pytest

from support import build, process, released
from support.client import pairs

MARK = r'"\x00hll"'


@pytest.mark.parametrize("path", [MARK, f"{MARK}-2048", f'{MARK}-"a"', f"{MARK}-1-1"])
def test_no_name_escapes_a_budget(client, path):
    charge = f'below "u"-* 71;inc "u"-{path} 30'
    assert client.pipeline([charge] * 4) == ["0;30", "30;60", "60;90", "F;S"]
    assert client.ask('sum "u";group "u" 1;uniques "u"') == '90;"u"=90;0'


@pytest.mark.parametrize("write", ["inc {} 30", "set {} 30", "add {} 193", "put {} 193",
                                   "max {} 193", "once {}", "rate {} 5 5", "below {} 5"])
def test_the_place_of_a_sketchs_word_takes_no_counter(client, write):
    assert client.ask(write.format(f'"u"-{MARK}-5')) == "I"
    assert client.ask("count *") == "0"


def test_rate_overwrites_no_counter(client):
    draw = random.Random(0)
    values = [draw.getrandbits(draw.randint(26, 63)) for _ in range(2000)]
    replies = client.pipeline(f"set {key} {value};expire {key} {draw.choice((600, 2592000))};"
                              f"rate {key} 1000 60"
                              for key, value in enumerate(values))
    assert {reply.rpartition(";")[2] for reply in replies} == {"I"}
    assert list(client.counters().values()) == values


@pytest.mark.parametrize("restart", [lambda daemon: daemon, lambda daemon: daemon.restart(),
                                     lambda daemon: daemon.kill_and_restart()])
def test_a_bucket_is_in_no_total_and_takes_no_write(timed_daemon, restart):
    timed_daemon.ask("add 1-1 0.5;rate 1-2 10 60 3;inc 1-3 4")
    client = restart(timed_daemon).connect()
    assert client.ask("sum 1;group 1 2;top 1 2;distinct 1 2;rank 1 2 2;below 1-* 5;list 1") == \
        "4.5;1=0.5,3=4;3=4,1=0.5;2;N;4.5;1-1=0.5,1-2=0,1-3=4"
    assert client.ask("get 1-2;inc 1-2;set 1-2 1;add 1-2 1;max 1-2 1;see 1-2 1;once 1-2") == \
        "N;I;I;I;I;I;I"
    assert client.ask("rate 1-2 10 60") == "6"


def load(dump, daemon):
    replies = daemon.connect().pipeline(dump.splitlines())
    assert replies and all(reply == reply.lower() for reply in replies)
    return daemon


@pytest.fixture
def old(make_daemon):
    """A daemon of 2.0.0 with two buckets, a sketch, and a counter that looks like a bucket."""
    daemon = make_daemon(binary=released.daemon("2.0.0")).start()
    client = daemon.connect()
    client.ask("rate 1-1 10 864000 3;rate 1-2 10 864000 3;set 2 5000000000;expire 2 2592000")
    client.run_all(f"see 3 {member}" for member in range(5000))
    daemon.uniques = client.ask("uniques 3")
    return daemon


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_what_2_0_0_stored_goes_on_working(old, end):
    getattr(old, end)()
    old.binary = build.DAEMON
    client = old.start().restart().connect()
    assert client.ask("rate 1-1 10 864000;rate 1-2 20 864000;sum 1") == "6;16;0"
    assert client.ask("uniques 3;sum *;rate 2 1000 60") == f"{old.uniques};5000000000;I"


def test_a_dump_of_2_0_0_loads(old, daemon):
    old.stop()
    load(process.run(released.tool("2.0.0"), "dump", old.data_file).stdout, daemon)
    assert daemon.ask("rate 1-1 10 864000;rate 1-2 10 864000;uniques 3;sum *") == \
        f"6;6;{old.uniques};5000000000"


def test_a_dump_keeps_the_kinds(make_daemon, daemon, client):
    client.ask("rate 1 10 864000 3;inc 2 7;see 3 1;see 3 2;rate 4 100000000 2592000 99000000")
    before = pairs(client.ask("buckets *"))
    daemon.stop()
    copy = load(process.run(build.TOOL, "dump", daemon.data_file).stdout, make_daemon().start())
    assert list(before) == ["1", "4"] and pairs(copy.ask("buckets *")) == before
    assert copy.ask("sum *;uniques *;rate 1 10 864000") == "7;2;6"
