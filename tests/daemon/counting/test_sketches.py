"""see, uniques and sketch. The estimator itself is in tests/unit/test_sketch.c."""

import random

import pytest

from support.client import pairs


def see(client, key, members):
    client.run_all((f"see {key} {member}" for member in members), per_request=1000)


def test_any_slice_is_estimated_as_one_sketch_of_its_members_would_be(client):
    rng = random.Random(0)
    members = {(day, country): {rng.randrange(200_000) for _ in range(size)}
               for day, size in enumerate([1, 30, 300, 3000, 60_000]) for country in ("UA", "PL")}
    for (day, country), seen in members.items():
        see(client, f'"v"-{day}-"{country}"', seen)

    def expected(wanted):
        union = set().union(*(seen for key, seen in members.items() if wanted(*key)))
        client.ask("del 9")
        see(client, 9, (f'"{member}"' for member in union))
        estimate = int(client.ask("uniques 9"))
        assert estimate == pytest.approx(len(union), rel=0.03)
        return estimate

    assert int(client.ask('uniques "v"')) == expected(lambda day, country: True)
    assert int(client.ask('uniques "v"-1..3-"U"*')) == expected(
        lambda day, country: 1 <= day <= 3 and country == "UA")
    assert pairs(client.ask('uniques "v" 2')) == {
        str(wanted): expected(lambda day, _: day == wanted) for wanted in range(5)}
    assert list(pairs(client.ask('uniques "v" 3')).items()) == [
        (f'"{wanted}"', expected(lambda _, country: country == wanted)) for wanted in ("PL", "UA")]
    assert client.ask('uniques "v" 4;uniques "v"-*-*-*') == "N;0"


@pytest.mark.parametrize("members", [3, 50_000])
def test_totals_ignore_the_insides_and_uniques_ignores_counters(client, members):
    see(client, "1-1", range(members))
    client.ask("set 1-2-7-7 5;set 1-3 6")
    assert client.ask("sum 1;group 1 2;top 1 4;distinct 1 2;rank 1 2 1;rank 1 2 2") == (
        "11;2=5,3=6;7=5;2;N;2")
    assert client.ask("below 1-* 12") == "11"
    assert client.ask("uniques 1-2..3;uniques 1-2..3 2;sketch 1-2") == "0;N;N"
    assert client.ask("uniques 1") == client.ask("uniques 1-1")


def test_only_a_sketch_or_nothing_can_see(timed_daemon, clock):
    client = timed_daemon.connect()
    client.ask("inc 1;inc 2-1;once 3-1 5")
    assert client.ask("see 1 7;see 1-1 7;see 2 7;see 3 7;count *") == "I;I;I;I;3"
    clock.advance(5)
    assert client.ask("see 3 7;inc 3") == "1;I"
    assert client.ask(f"see {'-'.join('4' * 14)} 7;see {'-'.join('5' * 15)} 7") == "1;I"


def test_a_sketch_is_a_branch_that_survives_expires_and_can_be_copied(timed_daemon, clock):
    client = timed_daemon.connect()
    see(client, 1, range(5000))
    estimate = client.ask("uniques 1")
    client.run_all(f'set 2-"\\x00hll"-{index} {word}'
                   for index, word in pairs(client.ask("sketch 1")).items())
    client.ask("expire 1 10")
    assert timed_daemon.kill_and_restart().ask("uniques * 1") == f"1={estimate},2={estimate}"
    clock.advance(10)
    assert timed_daemon.restart().ask("uniques 1;uniques 2") == f"0;{estimate}"


def test_the_sizes_of_small_and_full_sketches(make_daemon):
    def bytes_each(sketches, members):
        client = make_daemon().start().connect()
        client.ask("see 0 0")
        before = client.stats()["memory_bytes"]
        for sketch in range(sketches):
            see(client, f"1-{sketch}", range(sketch * members, (sketch + 1) * members))
        return (client.stats()["memory_bytes"] - before) / sketches

    assert bytes_each(2000, 20) <= 12 * 20
    assert bytes_each(4, 40_000) <= 21_000
