"""Token buckets, on a clock that the test moves."""

import random
from fractions import Fraction

import pytest

from model import buckets
from support.wait import in_parallel, wait_until

MONTH = 30 * 86_400


@pytest.fixture
def daemon(timed_daemon):
    return timed_daemon


@pytest.mark.parametrize("limit, seconds", [
    (1, 1), (3, 7), (7, 3), (100, 60), (99_991, 1), (100_000, 86_400), (10**10, 900),
    (100_000, 4_294_967_295 // 100), (10**8, MONTH), (10**8 + 7, 12 * MONTH), (2**62 - 1, MONTH)])
def test_a_bucket_is_exact_and_does_not_drift(client, clock, limit, seconds):
    rng = random.Random(limit)
    tokens = Fraction(limit)
    for _ in range(1500):
        step = rng.choice([0, 1, rng.randrange(seconds * 20), rng.randrange(seconds * 400)])
        clock.advance(step / 1000)
        tokens = min(tokens + Fraction(step * limit, seconds * 1000), limit)
        cost = rng.choice([1, max(int(tokens), 1), int(tokens) + 1, rng.randint(1, limit)])
        reply = client.ask(f"rate 1 {limit} {seconds} {cost}")
        assert reply == (str(int(tokens - cost)) if cost <= tokens else "F")
        tokens -= cost if cost <= tokens else 0


def test_concurrent_clients_share_exactly_the_tokens(daemon):
    replies = sum(in_parallel(8, lambda _: daemon.connect().pipeline(["rate 1 1000 60"] * 400)), [])
    assert sorted(int(reply) for reply in replies if reply != "F") == list(range(1000))


def test_a_full_bucket_takes_no_memory_and_a_failure_changes_nothing(client, clock):
    assert client.ask('rate "k" 4 60 0;rate "k" 4 60 5;inc 2') == "4;F;S"
    assert client.stats()["counters"] == 0
    assert client.ask('rate "k" 4 60 2;ttl "k"') == "2;30"
    before = client.ask('buckets *;ttl "k"')
    assert client.ask('rate "k" 4 60 3') == "F" and client.ask('buckets *;ttl "k"') == before
    clock.advance(30)
    wait_until(lambda: client.stats()["counters"] == 0, "the bucket to go")


@pytest.mark.parametrize("before, after, left, wait", [
    ("10 60 4", "100 60", 96, 3), ("10 60 4", "5 60", 1, 48), ("1000 60 900", "3 60", 0, 60),
    ("3 86400 3", "3 1", 0, 1), ("3 1 3", "3 86400", 0, 1), ("7 86400 7", "9 2", 2, 2),
    ("1000 86400 900", "3 60", 0, 120), ("86400 86400 5000", "1 1", 0, 2),
    (f"100000000 {MONTH} 99999999", f"200000000 {MONTH}", 100000001, MONTH // 2)])
def test_new_settings_keep_the_debt_and_lock_nobody_out(client, clock, before, after, left, wait):
    client.ask(f"rate 1 {before}")
    assert client.ask(f"rate 1 {after} 0") == str(left)
    assert client.ask(f"rate 1 {after} {left + 1}") == "F"
    clock.advance(wait)
    assert client.ask(f"rate 1 {after} 0") == after.split()[0]


@pytest.mark.parametrize("limits", [(7, 9), (10, 20), (3, 1000)])
@pytest.mark.parametrize("pause", [1, 9, 25])
def test_changing_the_limit_back_and_forth_gains_no_tokens(client, clock, limits, pause):
    admitted = 0
    for _ in range(600 // pause):
        replies = client.pipeline(
            f"rate 1 {limit} 60" for _ in range(3) for limit in limits
            for _ in range(max(limits) // 20 + 4))
        admitted += len(replies) - replies.count("F")
        clock.advance(pause)
    assert 8 * min(limits) <= admitted <= 11 * max(limits)


def test_other_counters_are_no_buckets(client):
    assert client.ask("set 1 5;inc 2-1;rate 1 9 9;get 1") == "5;1;I;S"
    assert [client.ask(f"rate {key} 9 9") for key in ("2", "1-1")] == ["I", "I"]
    assert client.ask("get 1") == "5"
    for count in (0, 1, -1, 4096, 2**25 - 1, -2**62):
        assert client.ask(f"set 3 {count};expire 3 50;rate 3 9 9") == f"{count};50;I"
        assert client.ask("get 3") == str(count)


def test_any_state_gives_an_answer_within_the_limit(client):
    rng = random.Random(0)
    answers = []
    for _ in range(2000):
        packed = buckets.pack(rng.getrandbits(rng.randint(1, 20)) + 1,
                              rng.getrandbits(rng.randint(1, 36)) + 1)
        taken, span = (rng.getrandbits(rng.randint(1, bits)) + 1 for bits in (62, 53))
        state = rng.choice([packed, f"{taken}.{span:018}"])
        limit = rng.getrandbits(rng.randint(1, 62)) + 1
        seconds = rng.getrandbits(rng.randint(1, 31)) + 1
        reply = client.ask(f"del 1;bucket 1 {state};expire 1 50;rate 1 {limit} {seconds}")
        answers.append(reply.split(";")[3])
        assert answers[-1] == "F" or 0 <= int(answers[-1]) < limit
    assert sum(map(str.isdigit, answers)) > 1000 and "F" in answers


def test_a_bucket_survives_a_kill(daemon, clock):
    assert daemon.ask("rate 1 10 100 7") == "3"
    clock.advance(20)
    assert daemon.kill_and_restart().ask("rate 1 10 100") == "4"


def test_a_monthly_quota_lasts_to_its_last_token_across_a_kill_and_a_stop(daemon, clock):
    quota = f"rate 1-1 100000000 {MONTH}"
    assert daemon.ask(f"inc 1-2 5;{quota} 99000000") == "5;1000000"
    clock.advance(MONTH // 100)
    assert daemon.kill_and_restart().ask(f"{quota} 1999999") == "1"
    assert daemon.restart().ask(f"sum 1;list 1;get 1-1;inc 1-1;{quota};{quota}") == \
        "5;1-1=0,1-2=5;N;I;0;F"
