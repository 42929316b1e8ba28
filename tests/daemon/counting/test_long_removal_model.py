"""Whatever follows a long del in its request gets the answers of the model."""

import os

import pytest

from model.levels import Name, spell
from model.requests import EVERY_COMMAND
from model.trial import Trial

KEYS = 3000

SHAPES = {
    "grid": lambda r: (5, r.randrange(3), r.randrange(400), r.randrange(6)),
    "ragged": lambda r: (5, r.randrange(3), r.randrange(2000),
                         *r.choices(range(3), k=r.randrange(3))),
    "names": lambda r: (5, r.choice((0, 1, Name("a"))), Name(f"n{r.randrange(1500)}"),
                        r.choice((0, 1, Name("x"), Name("y")))),
}
LONG_DELS = ["del 5-*-*-*", "del *-*-*-0..4", "del 5-0..1-*-*;del 5-*-*-1..9", 'del 5-*-""*',
             "del 5-*-0..1500"]


def refill(trial):
    keys = [trial.requests.fresh() for _ in range(KEYS)]
    trial.send_commands(f"once {spell(key)} 500" for key in keys)
    trial.send_commands(f"expire {spell(key[:trial.random.randint(1, 3)])} 900"
                        for key in keys[:20])


def long_del(trial):
    if trial.requests.has_named_keys or trial.random.random() < 0.6:
        return trial.random.choice(LONG_DELS)
    return f"del 5-*-*-* {trial.random.randrange(1400, 2500)}"


def commands(trial, count):
    """Guards are rare, since one that fails skips the rest."""
    weights = EVERY_COMMAND | dict(flush=1.5, see=2, atleast=0.3, below=0.5, once=1, rate=0.5)
    names = trial.random.choices(list(weights), weights.values(), k=count)
    return [trial.requests.command(name) for name in names]


@pytest.mark.parametrize("seed", range(2 * int(os.getenv("MEMCOUNTER_SEEDS", 1))))
@pytest.mark.parametrize("shape", SHAPES)
def test_random_commands_around_long_dels(timed_daemon, clock, shape, seed):
    trial = Trial(timed_daemon, clock, seed, SHAPES[shape])
    for _ in range(8):
        refill(trial)
        rest = commands(trial, trial.random.choice((3, 30)))
        trial.send([";".join([*commands(trial, 1), long_del(trial), *rest])])
        if trial.random.random() < 0.5:
            trial.restart()
        trial.compare_everything()
    trial.wait_for_reclaiming()
