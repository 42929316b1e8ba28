"""A long del or a mass expiry takes effect at once, with the deadlines and names of its keys."""

import select

import pytest

from support.client import pairs
from support.wait import wait_until

VISITORS, BANNERS = 30_000, 10
KEYS = VISITORS * BANNERS


@pytest.fixture
def daemon(timed_daemon):
    """Keys 5-VISITOR-BANNER, each with a deadline."""
    timed_daemon.connect().run_all(
        (f"once 5-{visitor}-{banner} 1000" for visitor in range(VISITORS)
         for banner in range(BANNERS)), per_request=2000)
    return timed_daemon


def send_together(daemon, *requests):
    """Each request on its own connection, read by the daemon in this order in one pass."""
    clients = [daemon.connect() for _ in requests]
    assert {client.ask("echo 1") for client in clients} == {"1"}
    with daemon.frozen():
        for client, request in zip(clients, requests):
            client.send(request + "\n")
    return clients


@pytest.mark.parametrize("rest, again", [
    ("list 2", "list 2"), ('del 2 2;inc 2-"new"', 'get 2-"new"')])
def test_a_name_made_after_a_long_del_has_one_place(make_daemon, rest, again):
    client = make_daemon().start().connect()
    client.ask('inc 2-"first"')
    client.run_all((f'inc 1-{level}-"n{level}"' for level in range(50_000)), per_request=2000)
    client.ask('inc 2-"n30000"')
    answers = client.ask(f'del 1-*-""*;inc 2-"new";{rest}').split(";")
    assert answers[:2] == ["50000", "1"] and answers[-1] == client.ask(again)


def test_nothing_sees_a_removal_half_done(daemon, client):
    remover = daemon.connect()
    remover.send("del 5-*-1..9\n")
    is_done = False
    while not is_done:
        assert client.ask("get 5-0-1;get 5-29999-9;count 5-29000..29999") in (
            "1;1;10000", "N;N;1000")
        is_done = select.select([remover.socket], [], [], 0)[0]
    assert client.ask("get 5-29999-9;ttl 5-29999-9;count 5") == f"N;N;{VISITORS}"


@pytest.mark.parametrize("request_, reply, left", [
    ("del 5-*-1..9;inc 5-29999-9;inc 5-29999-0;ttl 5-29999-9", "270000;1;2;N", 30_001),
    ("del 5-*-5..9;del 5-*-1..6;count 5;inc 6", "150000;120000;30000;1", 30_001),
    ("del 5-*-9 20000;del 5-*-8..9 35000;list 5-*-9 1", "20000;35000;5-27500-9=1", 245_000),
    ("expire 5-29999 50;del 5-*-0..9;inc 5-29999-10;ttl 5-29999", "50;300000;1;N", 1),
    ("del 5-*-1..9;flush;inc 5-7-7", "270000;30000;1", 30_001)])
def test_the_rest_of_the_request_follows_it_and_a_kill_keeps_all(daemon, request_, reply, left):
    assert daemon.ask(request_) == reply
    assert daemon.kill_and_restart().ask("count *") == str(left)


@pytest.mark.parametrize("request_, reply, left", [
    ("del 5-*-1..9", "270000", 30_000),
    ("del 5-*-1..9 100000", "100000", 200_000),
    ("del 5-*-5..9;del 5-*-1..6", "150000;120000", 30_000),
    ("del 5-*-1..9;flush", "270000;30000", 30_000),
    ("del 5-*-1..9 100000;flush", "100000;200000", 200_000)])
def test_once_it_has_answered_nothing_counts_its_keys(daemon, client, request_, reply, left):
    assert daemon.ask(request_) == reply
    assert client.stats()["counters"] == client.stats()["deadlines"] == left
    assert daemon.kill_and_restart().ask("count *") == str(left)


@pytest.mark.parametrize("rest, answers, left", [
    ("inc 5-29999-8", "1", 30_001),
    ("below 5-29999-8 1;once 5-29999-8;ttl 5-29999-8;atleast 5-29999-7 1;inc 6", "0;1;N;F;S",
     30_001),
    ("inc 5-29999-8-1;del 5-29999-8;inc 5-29999-8", "1;1;1", 30_001),
    ("group 5-29999 3;inc 6", "0=1;1", 30_001),
    ("below 5-29999-* 2;inc 5-29999-8;list 5-29999;inc 6", "1;1;5-29999-0=1,5-29999-8=1;1", 30_002),
    ('inc 6-"a";list 6', '1;6-"a"=1', 30_001),
    ('inc 6-"a";del 6 1', "1;1", 30_000),
    ("flush;inc 6", "30000;1", 30_001),
    ("inc 5-29999-8;flush;inc 5-29999-7;del 5-29998;flush", "1;30001;1;1;30001", 30_001)])
def test_any_command_may_follow_a_long_del(daemon, client, rest, answers, left):
    assert client.ask(f"del 5-*-1..9;{rest}") == f"270000;{answers}"
    assert client.ask("count *") == daemon.kill_and_restart().ask("count *") == str(left)


def test_a_long_del_with_a_limit_ends_between_two_keys(daemon, client):
    assert client.ask("del 5-*-1..9 100000;inc 5-11111-1;inc 5-11111-2") == "100000;1;2"
    assert client.ask("count *") == daemon.kill_and_restart().ask("count *") == "200001"


@pytest.mark.parametrize("survivor, ttl", [("", "N"), ("5-29999-20", "5000")])
def test_a_branch_keeps_its_deadline_only_if_a_counter_outlives_a_long_del(
        daemon, client, survivor, ttl):
    client.ask("expire 5 5000" + (f";inc {survivor}" if survivor else ""))
    assert client.ask("del 5-*-0..9;inc 5-7-7;ttl 5") == f"{KEYS};1;{ttl}"
    assert daemon.kill_and_restart().ask("ttl 5;count 5") == f"{ttl};{2 if survivor else 1}"


def test_a_snapshot_in_mid_removal_has_it_whole(daemon, client):
    remover, flusher = send_together(daemon, "del 5-*-1..9", "get 6\nflush")
    assert remover.read_line() == "270000" and flusher.read_line() == "N"
    assert flusher.read_line() == str(VISITORS)
    assert daemon.kill_and_restart().ask("count *") == str(VISITORS)


def test_a_branch_that_a_removal_empties_loses_its_deadline_before_a_new_key_comes(daemon, client):
    client.ask("expire 5-29998 50;expire 5-29999 50;inc 5-29999-20")
    remover = daemon.connect()
    assert remover.ask("del 5-*-0..9") == str(KEYS)
    assert client.ask("inc 5-29998-10;inc 5-29999-10;ttl 5-29998;ttl 5-29999") == "1;1;N;50"
    assert daemon.kill_and_restart().ask("ttl 5-29998;ttl 5-29999;count 5") == "N;50;3"


def test_a_removed_name_is_not_taken_for_the_next_one(make_daemon):
    daemon = make_daemon().start()
    client = daemon.connect()
    client.ask('inc 1-0-"old"')
    client.run_all((f"inc 1-{level}-1" for level in range(1, 1_000_000)), per_request=3000)
    assert client.ask('del 1-*-"old";inc 1-999999-"new";inc 1-0-"new"') == "1;1;1"
    wait_until(lambda: client.stats()["names"] == 1, "the removal to end")
    assert client.ask('count 1-*-"new"') == daemon.kill_and_restart().ask('count 1-*-"new"') == "2"


@pytest.mark.parametrize("survivor, ttl", [(None, "N"), ("5-0-0", "4000"), ("5-29999-9", "4000")])
def test_a_branch_keeps_its_deadline_only_if_a_counter_outlives_a_mass_expiry(
        daemon, client, clock, survivor, ttl):
    client.ask("expire 5 5000" + (f";keep {survivor}" if survivor else ""))
    clock.advance(1000)
    assert client.ask("inc 5-7-7;ttl 5") == f"1;{ttl}"
    assert daemon.kill_and_restart().ask("ttl 5;count 5") == f"{ttl};{2 if survivor else 1}"


@pytest.mark.parametrize("key, count", [("5-29999-9", "2"), ("5-29999-10", "1")])
def test_a_key_at_or_beside_a_survivor_does_not_wait_for_its_branchs_mass_expiry(
        daemon, client, clock, key, count):
    client.ask("expire 5 5000;keep 5-29999-9;del 5-29999-0..8")
    with daemon.frozen():
        clock.advance(1000)
        client.send(f"inc {key};ttl 5-29999;stats\n")
    *answers, stats = client.read_line().split(";")
    assert answers == [count, "N"] and pairs(stats)["counters"] > KEYS / 2
    assert daemon.kill_and_restart().ask("ttl 5") == "4000"
