"""expire, ttl and keep, on a clock that the test moves."""

import pytest

from support import build
from support.client import pairs
from support.daemon import Daemon
from support.wait import wait_until

any_restart = pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])


@pytest.fixture
def daemon(timed_daemon):
    return timed_daemon


def test_the_real_clock_expires_a_counter(make_daemon):
    client = make_daemon().start().connect()
    assert client.ask("once 1 1;once 2 3600;ttl 1") == "1;1;1"
    wait_until(lambda: client.ask("get 1") == "N", "the counter to expire")
    assert 3400 < int(client.ask("ttl 2")) < 3600


def test_ttl_rounds_up_and_the_deadline_is_exact(client, clock):
    assert client.ask("inc 1;expire 1 2") == "1;2"
    for step, reply in [(0.001, "1;2"), (0.998, "1;2"), (0.001, "1;1"), (0.999, "1;1"),
                        (0.001, "N;N")]:
        clock.advance(step)
        assert client.ask("get 1;ttl 1") == reply


def test_nothing_moves_a_deadline(client, clock):
    client.ask("inc 1;expire 1 10")
    clock.advance(4)
    assert client.ask("inc 1;set 1 7;dec 1;expire 1 99;expire 1 1;ttl 1") == "2;7;6;6;6;6"


def test_there_must_be_something_to_expire(client):
    assert client.ask("expire 1 5;inc 1;ttl 1;expire 1-1 5;ttl 1-1;keep 1-1") == "N;1;N;N;N;N"


def test_keep_allows_a_new_deadline(client, clock):
    assert client.ask("once 1 5;once 2 5;keep 1;keep 2;expire 2 20") == "1;1;1;1;20"
    clock.advance(10)
    assert client.ask("get 1;ttl 2") == "1;10"


def test_no_command_sees_what_expired(client, clock):
    for command, reply in {
            "get 1-1-1": "N", "sum 1": "2", "count 1": "1", "list 1 1": "1-2=2", "top 1 2": "2=2",
            "group 1 2": "2=2", "del 1-1": "0", "del 1 1;get 1-2": "1;N", "ttl 1-1": "N",
            "keep 1-1;count 1-1": "N;0", "expire 1-1 9": "N", "atleast 1-1-1 1": "F",
            "below 1-1 1": "0", "once 1-1-1": "1", "inc 1-1-1": "1", "dec 1-1": "-1",
            "set 1-1-1-1 3": "3"}.items():
        client.ask("del *;set 1-1-1 5;set 1-2 2;expire 1-1 1")
        clock.advance(1)
        assert client.ask(command) == reply, command


def test_a_branch_takes_later_counters_and_longer_deadlines_with_it(client, clock):
    client.ask("inc 1-1;expire 1 10;inc 1-2;expire 1-2 99;inc 1-3;expire 1-3 5;keep 1-1")
    clock.advance(5)
    assert client.ask("inc 1-4;list 1;ttl 1-2") == "1;1-1=1,1-2=1,1-4=1;94"
    clock.advance(5)
    assert client.ask("count 1;inc 1-2;ttl 1-2;ttl 1") == "0;1;N;N"
    clock.advance(100)
    assert client.ask("get 1-2") == "1"


def test_a_branch_loses_its_deadline_with_its_last_counter(client, clock):
    client.ask("inc 1-1;expire 1 10;once 2-1 5;expire 2 10;once 3-1 5")
    assert client.ask("del 1-1;inc 1-1;ttl 1") == "1;1;N"
    clock.advance(5)
    assert client.pipeline(["inc 2-2", "ttl 2", "inc 3"]) == ["1", "N", "1"]
    clock.advance(5)
    assert client.ask("list *") == "1-1=1,2-2=1,3=1"


@any_restart
def test_deadlines_run_on_while_the_daemon_is_down(daemon, clock, end):
    daemon.ask("once 1 10;inc 2-1;expire 2 100;once 3 10;keep 3;once 4 4294967295")
    end(daemon)
    clock.advance(30)
    assert daemon.start().ask("list *;ttl 2;ttl 4") == "2-1=1,3=1,4=1;70;4294967265"


@any_restart
def test_a_key_that_expired_and_came_back_is_restored_as_the_new_one(daemon, clock, end):
    daemon.ask("set 1 50;expire 1 10;set 2-1 50;expire 2 10;flush")
    clock.advance(10)
    assert daemon.ask("inc 1;inc 2") == "1;1"
    end(daemon)
    clock.advance(1000)
    assert daemon.start().ask("list *;ttl 1;ttl 2") == "1=1,2=1;N;N"


def test_memory_comes_back_untouched(client, clock):
    empty = client.stats()["memory_bytes"]
    client.run_all(f"once 1-{level * 977} 5;inc 2-{level}" for level in range(20_000))
    client.ask("expire 2 5")
    full = client.stats()["memory_bytes"]
    clock.advance(5)
    wait_until(lambda: client.stats()["memory_bytes"] - empty < (full - empty) / 20, "the memory")
    wait_until(lambda: client.stats()["counters"] == 0, "the last counters to go")
    assert client.stats()["deadlines"] == 0


@pytest.mark.parametrize("command", ["inc 1-{day}-{id};expire 1-{day} 60", "once 1-{id} 60"])
def test_filling_and_expiring_day_after_day_keeps_the_size(daemon, client, clock, command):
    empty = daemon.resident_bytes()
    live, resident = [], []
    for day in range(10):
        ids = range(day * 40_000, (day + 1) * 40_000)
        client.run_all((command.format(day=day, id=n * 0x9E3779B97F4A7C15 % 2**64) for n in ids),
                       per_request=500)
        live.append(client.stats()["memory_bytes"])
        resident.append(daemon.resident_bytes() - empty)
        clock.advance(86400)
        wait_until(lambda: client.stats()["counters"] == 0, "the day to expire")
    assert max(live) < 1.2 * live[0]
    assert build.sanitized() or resident[-1] - resident[2] < 2 * live[0]


def test_a_steady_flow_of_deadlines_starves_no_query_on_a_busy_daemon(daemon, client, clock):
    client.run_all(f"inc 1-{level}" for level in range(100_000))
    client.run_all(f"once 8-{seconds} {seconds}" for seconds in range(1, 3000))
    askers = [daemon.connect() for _ in range(10)]
    client.send(("sum 1-0..99999;" * 50 + "get 3\n") * 150)
    for number in range(150):
        answered = client.read_line().split(";")[-1]
        clock.advance(1)
        if number < len(askers):
            askers[number].send("count 8;inc 3\n")
    assert answered == "10"


def test_removing_expired_keys_does_not_count_against_the_limit_on_scans(daemon, client, clock):
    client.run_all((f"inc 2-{level}-{level % 2 * 2}" for level in range(20_000)), 2000)
    client.run_all((f"inc 3-{i}-1;expire 3-{i} 10" for i in range(100_000)), 1000)
    client.ask("inc 3-100000-1")  # so that the branch cannot go in one step
    scans = "sum 2-*-1;" * 4999  # 20,000 counters short of the limit
    with daemon.frozen():
        clock.advance(10)
        client.send(f"count 3;{scans}inc 4\n")
    assert client.read_line().split(";") == ["1", *["0"] * 4999, "1"]


def test_slow_queries_do_not_hold_up_a_request_that_waits_for_a_mass_expiry(daemon, client, clock):
    client.run_all((f"inc 1-{level};once 8-{level} 10" for level in range(100_000)), 1000)
    client.send(("sum 1-0..99999;" * 400 + "get 3\n") * 20)
    client.read_line()
    clock.advance(10)
    daemon.connect().send("count 8;inc 3\n")
    client.send(("sum 1-0..99999;" * 400 + "get 3\n") * 20)
    assert [client.read_line() for _ in range(39)][-1].endswith(";1")


def ask_as_many_fall_due(daemon, clock, request):
    """Returns the reply, and whether most of a mass expiry was still to do when it ran."""
    client = daemon.connect()
    client.run_all((f"once 3-{i} 10" for i in range(1, 100_000)), 1000)
    with daemon.frozen():
        clock.advance(10)
        client.send(f"{request};stats\n")
    reply, stats = client.read_line().rsplit(";", 1)
    return reply, pairs(stats)["deadlines"] > 50_000


def test_a_mass_expiry_does_not_hold_up_a_branch_full_of_living_deadlines(daemon, client, clock):
    client.run_all(f"once 9-{i} 600" for i in range(5000))
    client.ask("expire 9 900")
    assert ask_as_many_fall_due(daemon, clock, "once 9-5000 5;ttl 9;list 9 1;get 3-7;once 3-8") == (
        "1;890;9-0=1;N;1", True)


def test_a_branch_dies_with_its_last_living_counter_amid_a_mass_expiry(daemon, client, clock):
    client.ask("inc 3-0-0")
    reply, _ = ask_as_many_fall_due(daemon, clock, "expire 3 99;del 3-0;below 3 1;inc 3-1;ttl 3")
    assert reply == "99;1;0;1;N"


@pytest.mark.parametrize("age", [0, 86400 * 365 * 20])
@pytest.mark.parametrize("lifetimes", [(1000, 10), (10, 1000), (4_000_000_000, 10)])
@pytest.mark.parametrize("count", [256, 257, 600])
def test_a_branch_lives_until_its_latest_deadline(daemon, client, clock, count, lifetimes, age):
    """At 257 counters the branch gets a node, which has to take over their latest deadline."""
    client.ask("once 2-0 4294967295")
    clock.advance(age)
    first, others = lifetimes
    client.run_all(f"once 1-{i} {others if i else first}" for i in range(count))
    with daemon.frozen():
        clock.advance(10)
        client.send("get 1;ttl 1\n")
    assert client.read_line() == "N;N"
    assert client.ask("count 1") == str(1 if first > 10 else count - 1)
