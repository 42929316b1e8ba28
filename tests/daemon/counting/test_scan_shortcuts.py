"""Scans skip rows that cannot matter, and remember which names match. No answer may show that."""

import random
from collections import Counter
from decimal import Decimal

import pytest

from support.client import pairs


def decimals(reply):
    return [(level, Decimal(total)) for level, total in
            (pair.rsplit("=", 1) for pair in reply.split(","))]


@pytest.mark.parametrize("seed", range(6))
def test_top_and_rank_over_leaves_of_every_width(client, seed):
    rng = random.Random(seed)
    values = {}
    for first in range(0, 12_000, 600):
        bound = 2 ** rng.choice([1, 7, 15, 23, 31, 55, 62])
        places = rng.choice([0, 0, 2])
        for level in range(first, first + 600):
            whole = rng.choice([-bound, bound - 1, rng.randrange(-bound, bound)])
            values[level] = Decimal(min(whole, -1) if seed % 3 == 0 else whole) + (
                Decimal(rng.randrange(10**places)).scaleb(-places))
    client.run_all(f"put 1-{level} {value}" for level, value in values.items())
    ranked = sorted(values, key=lambda level: (-values[level], level))
    for limit in (1, 10, 700, 5000):
        assert decimals(client.ask(f"top 1 2 {limit}")) == [
            (str(level), values[level]) for level in ranked[:limit]]
    for place in rng.sample(range(len(ranked)), 100):
        assert client.ask(f"rank 1 2 {ranked[place]}") == str(place + 1)


def test_totals_that_outgrow_half_a_word_on_the_way(client):
    rng = random.Random(1)
    totals = Counter()
    commands = []
    for row in range(6000):
        for level in (0, 1, 2):
            value = (2**54 - rng.randrange(9)) * (1 if row < 3000 else -1) * (level - 1) + level
            totals[str(level)] += value
            commands.append(f"set 1-{row}-{level} {value}")
    client.run_all(commands)
    assert pairs(client.ask("group 1 3")) == totals


def test_spans_at_two_levels_over_thousands_of_shared_names(client):
    rng = random.Random(1)
    names = [f"{letter}{number}" for letter in "abc" for number in range(900)]
    keys = {(rng.randrange(50), *rng.choices(names, k=2)) for _ in range(30_000)}
    client.run_all(f'inc 1-{day}-"{one}"-"{other}"' for day, one, other in keys)
    assert pairs(client.ask('group 1-*-"a"*-"b"* 2')) == Counter(
        str(day) for day, one, other in keys if one[0] == "a" and other[0] == "b")
