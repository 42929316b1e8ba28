"""Totals are exact whichever way a query takes: a node's own total, an array or a hash table."""

import random
from collections import defaultdict
from decimal import Decimal, localcontext

import pytest

from support.client import pairs

VALUES = {
    "small": lambda draw: Decimal(draw.randint(-100, 100)),
    "money": lambda draw: Decimal(draw.randint(-10**6, 10**6)).scaleb(-draw.choice((0, 2, 2, 6))),
    "large": lambda draw: Decimal(draw.randint(-2**54, 2**55)),
    "mixed": lambda draw: Decimal(draw.randint(-10**9, 10**9)).scaleb(
        -draw.choice((18, 9, 3)) if draw.random() < 0.001 else 0),
}
LEVELS = {
    "dense": lambda draw: draw.randrange(300),
    "falling": lambda draw: 2**40 - draw.randrange(20_000),
    "scattered": lambda draw: draw.randrange(50) if draw.random() < 0.99 else draw.getrandbits(60),
    "named": lambda draw: draw.choice((f'"n{draw.randrange(99)}"', draw.randrange(99))),
}


def spell(key):
    return "-".join(map(str, key))


def change(draw, client, counters, level, value):
    """Creates, changes and removes counters, and puts state among them."""
    commands = []
    for _ in range(6000):
        key = (1, draw.randrange(3), level(draw), draw.randrange(4), level(draw))
        counters[key] = value(draw)
        commands.append(f"put {spell(key)} {counters[key]:f}")
    for key in draw.sample(list(counters), 1000):
        counters[key] = value(draw)
        commands.append(f"put {spell(key)} {counters[key]:f}")
    gone = (draw.randrange(3), draw.randrange(4))
    commands.append("del 1-{}-*-{}".format(*gone))
    for key in list(counters):
        if (key[1], key[3]) == gone or draw.random() < 0.05:
            del counters[key]
            commands.append(f"del {spell(key)}")
    commands += [f"see 1-0-{level(draw)}-5 7", f"rate 1-1-{level(draw)}-6-1 5 86400"]
    client.pipeline(commands)


def compare(client, counters, pattern, matches):
    def shown(total):
        return total if -2**63 <= total < 2**63 else None

    chosen = {key: value for key, value in counters.items() if matches(key)}
    total = client.ask(f"sum {pattern}")
    assert (None if total == "O" else Decimal(total)) == shown(sum(chosen.values()))
    for depth in range(1, 6):
        totals = defaultdict(Decimal)
        for key, value in chosen.items():
            totals[str(key[depth - 1])] += value
        assert client.ask(f"distinct {pattern} {depth}") == str(len(totals))
        reply = client.ask(f"group {pattern} {depth}")
        if None in map(shown, totals.values()):
            assert reply == "O"
        else:
            assert pairs(reply) == totals


@pytest.mark.parametrize("values", VALUES)
@pytest.mark.parametrize("levels", LEVELS)
def test_totals_follow_every_change(daemon, levels, values):
    draw = random.Random(levels + values)
    counters = {}
    with localcontext() as context:
        context.prec = 60
        for restarts in (False, True):
            change(draw, daemon.connect(), counters, LEVELS[levels], VALUES[values])
            client = (daemon.restart() if restarts else daemon).connect()
            compare(client, counters, "1", lambda key: True)
            compare(client, counters, "1-2", lambda key: key[1] == 2)
            compare(client, counters, "1-*-*-1..2", lambda key: key[3] in (1, 2))
            compare(client, counters, "1-*-*-3-7", lambda key: key[3:] == (3, 7))
