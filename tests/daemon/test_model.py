"""Seeded random requests get the same replies from a daemon as from the model.

MEMCOUNTER_SEEDS=N runs N times as many seeds.
"""

import os

import pytest

from model.levels import Name, spell
from model.requests import (EVERY_COMMAND, EVERYDAY, INDEXES, MONEY, NAMED_SHAPES, SHAPES,
                            any_named_shape, any_shape, awkward_key, crowded_key,
                            crowded_named_key, key_among_sketches)
from model.trial import Trial
from support.wait import wait_until

ALL_SHAPES = SHAPES | NAMED_SHAPES
FEW_KEYS = [crowded_key, crowded_named_key, awkward_key]
TIMELESS = EVERYDAY | {"once": 0, "expire": 0, "del": 0}
DEADLINES = {"inc": 8, "get": 2, "once": 5, "expire": 9, "ttl": 6, "keep": 2, "count": 2, "del": 1}


def seeds(count):
    return pytest.mark.parametrize("seed", range(count * int(os.getenv("MEMCOUNTER_SEEDS", 1))))


@pytest.fixture
def begin(timed_daemon, clock, seed):
    return lambda new_key: Trial(timed_daemon, clock, seed, new_key)


def fill(trial, count, order=list):
    keys = order(trial.requests.fresh() for _ in range(count))
    wide = trial.random.random() < 0.5
    trial.send_commands(f"inc {spell(key)} {trial.requests.value() if wide else 1}" for key in keys)


def thin_out(trial, share):
    keys = trial.random.sample(list(trial.model.values), int(share * len(trial.model.values)))
    trial.send_commands(f"del {spell(key)}" for key in keys)


@seeds(2)
def test_the_commands_that_need_no_names_on_a_few_keys(begin):
    begin(crowded_key).wander(rounds=80, requests_per_round=25)


@seeds(2)
@pytest.mark.parametrize("new_key", [*FEW_KEYS, key_among_sketches])
def test_every_command_on_a_few_keys(begin, new_key):
    begin(new_key).wander(rounds=60, requests_per_round=25, weights=EVERY_COMMAND)


@seeds(2)
@pytest.mark.parametrize("new_key", [crowded_key, crowded_named_key])
def test_decimals_on_a_few_keys(begin, new_key):
    trial = begin(new_key)
    trial.wander(rounds=40, requests_per_round=25, weights=MONEY)
    trial.send_drawn(lambda: trial.requests.damaged(MONEY), 1500)


@seeds(1)
@pytest.mark.parametrize("shape", ["dense", "grid", "ragged", "paths"])
def test_decimals_among_thousands_of_whole_counters(begin, shape):
    trial = begin(ALL_SHAPES[shape])
    fill(trial, 1500)
    for count in (10, 2000):
        trial.wander(rounds=8, requests_per_round=10, weights=MONEY | {"del": 0, "expire": 0})
        trial.send_commands(f"add {spell(trial.requests.fresh())} {trial.requests.amount()}"
                            for _ in range(count))
    trial.wander(rounds=8, requests_per_round=10, weights=MONEY)


@seeds(2)
@pytest.mark.parametrize("new_key", [crowded_key, crowded_named_key])
def test_a_mark_lasts_as_long_as_its_branch(begin, new_key):
    begin(new_key).wander(rounds=60, requests_per_round=15, weights=INDEXES)


@seeds(1)
@pytest.mark.parametrize("order", [1, 2], ids=["index", "sorted set"])
@pytest.mark.parametrize("forms", [(int,), (Name,), (int, Name)], ids=["numbers", "names", "both"])
def test_an_index_changes_no_answer(begin, forms, order):
    def member(random):
        number = random.randrange(1500)
        return 4, number if random.choice(forms) is int else Name(
            f"{number:020x}" if number % 2 else f"player/{number}" * 2)

    trial = begin(member)
    draw = trial.requests
    draw.makes_fractions = True
    for count in (200, 300, 1500, 300, 30, 900):
        trial.send_commands(
            f"add {spell(draw.fresh())} {trial.random.choice((1, 1, draw.amount()))}"
            for _ in range(count))
        trial.send([f"index 4 {order}"])
        for _ in range(6):
            trial.send_commands(query for _ in range(4) for query in (
                f"top 4 2 {draw.limit()} {draw.skip()}", f"rank 4-* 2 {spell(draw.existing()[1:2])}"
                if trial.model.values else "top 4 2", "sum 4", "distinct 4 2", "below 4-* 99.5"))
            trial.send([f"del {spell(draw.existing())};expire {spell(draw.fresh())} 1",
                        trial.random.choice(("inc 4-9999-1", "del 4-9999", "del 4-9999",
                                             'del 4-"player/12"*', "del 4-100..180"))])
            trial.advance(0.5)
        trial.restart()
        trial.compare_everything()
    trial.wait_for_reclaiming()


@seeds(1)
def test_sketches_fill_up_and_are_merged(begin):
    trial = begin(lambda random: (4, random.randrange(2), random.choice((7, Name("UA")))))
    for count in (10, 300, 3000, 20_000):
        trial.send_commands(
            f"see {spell(trial.requests.fresh())} {trial.random.randrange(10**6)}"
            for _ in range(count))
        trial.restart()
        trial.play(3, dict(uniques=5, sketch=1, sum=1, group=1, distinct=1, count=1))
    trial.compare_everything()


@seeds(2)
@pytest.mark.parametrize("new_key", [any_shape, any_named_shape])
def test_every_command_on_keys_of_every_shape(begin, new_key):
    trial = begin(new_key)
    for _ in range(4):
        fill(trial, 1500)
        trial.wander(rounds=10, requests_per_round=15, weights=EVERY_COMMAND)


@seeds(2)
@pytest.mark.parametrize("new_key", FEW_KEYS)
def test_damaged_requests(begin, new_key):
    trial = begin(new_key)
    trial.send_drawn(trial.requests.damaged, 4000)
    trial.compare_everything()


@seeds(1)
@pytest.mark.parametrize("shape", ALL_SHAPES)
def test_thousands_of_keys_come_and_go(begin, shape):
    """Enough keys to split and burst leaves, then few enough to merge them, in three orders."""
    trial = begin(ALL_SHAPES[shape])
    for order in trial.random.sample([list, sorted, lambda keys: sorted(keys, reverse=True)], 3):
        fill(trial, 2500, order)
        trial.play(40, TIMELESS)
        trial.restart()
        trial.compare_everything()
        thin_out(trial, trial.random.choice((0.3, 0.7, 0.97)))
        trial.play(40, TIMELESS | {"del": 3})
        trial.compare_everything()
    thin_out(trial, 1)
    trial.compare_everything()


@seeds(1)
@pytest.mark.parametrize("shape", ["grid", *NAMED_SHAPES])
def test_paging_shows_each_lasting_counter_once_while_others_come_and_go(begin, shape):
    """The last key of a page often goes, with its names, and new names take their room."""
    trial = begin(ALL_SHAPES[shape])
    fill(trial, 400)
    lasting = set(trial.model.values)
    shown = []
    after = ""
    while (page := trial.send([f"list * {trial.random.choice((1, 7, 30))}{after}"])[0]) != "N":
        assert page != "I"
        shown += trial.model.keys_in(page)
        after = " " + spell(shown[-1])
        for key in (shown[-1], trial.requests.existing()):
            branch = key[:max(3, len(key) - trial.random.randrange(3))]
            command = trial.random.choice(("get {}", "del {}", "expire {} 1"))
            trial.send([command.format(spell(branch))])
        trial.advance(1)
        lasting &= set(trial.model.values)
        if trial.random.random() < 0.3:
            trial.wait_for_reclaiming()
        fill(trial, 3)
    assert len(lasting) > 20
    assert sorted(key for key in shown if key in lasting) == sorted(lasting)


@seeds(2)
@pytest.mark.parametrize("levels", [(0, 1), (Name("a"), Name("b")), (1, Name("1x"))], ids=spell)
def test_nested_deadlines(begin, levels):
    """Requests follow each step of the clock at once, to meet keys that await their removal."""
    trial = begin(lambda random: tuple(random.choices(levels, k=random.randint(3, 5))))
    for _ in range(150):
        key = trial.requests.fresh()
        trial.send_commands([f"inc {spell(key)}"] + [
            f"expire {spell(key[:depth])} {trial.random.choice((1, 2, 5, 20))}"
            for depth in trial.random.sample(range(1, len(key) + 1), 2)])
        trial.advance(trial.random.choice((0.25, 1, 1, 3)))
        trial.play(4, DEADLINES)
        if trial.random.random() < 0.05:
            trial.restart()
        trial.compare_everything()
    trial.wait_for_reclaiming()


@seeds(1)
@pytest.mark.parametrize("shape", ["dense", "sparse", "grid", "ragged", "uuids", "ragged names"])
def test_thousands_of_deadlines_fall_while_requests_touch_them(begin, shape):
    trial = begin(ALL_SHAPES[shape])
    for _ in range(2):
        fill(trial, 9000)
        doomed = trial.random.sample(list(trial.model.values), len(trial.model.values) * 9 // 10)
        trial.send_commands(f"expire {spell(key)} 60" for key in doomed)
        branches = {key[:-1] for key in doomed[:200] if len(key) > 2}
        trial.send_commands(f"expire {spell(key)} {trial.random.choice((59, 60, 61, 999))}"
                            for key in sorted(branches))
        # Drawn now, so that they aim at the keys that are about to expire.
        touches = [trial.requests.request(EVERYDAY | {"del": 0.3}) for _ in range(200)]
        trial.advance(60)
        trial.send(touches)
        trial.restart()
        trial.compare_everything()
    trial.wait_for_reclaiming()


@seeds(2)
def test_setting_the_wall_clock_changes_no_lifetime(begin):
    trial = begin(crowded_named_key)
    for _ in range(12):
        trial.play(30, DEADLINES | {"rate": 3})
        trial.advance(trial.random.choice((0, 0.5, 1, 2, 5)))
        noticed = trial.client.stats()["clock_steps_total"]
        step = trial.random.choice((-10**7, -3600, -20, -1, 1, 30, 3600, 10**7))
        trial.note(f"# the wall clock is set by {step} seconds")
        trial.clock.step(step)
        trial.play(10, DEADLINES)
        # A step that it has not noticed before a kill looks like time spent stopped.
        wait_until(lambda: trial.client.stats()["clock_steps_total"] > noticed, "it to be noticed")
        if trial.random.random() < 0.5:
            trial.send(["inc 77"])
            trial.restart(downtime=trial.random.choice((0, 1, 3)))
        trial.compare_everything()
