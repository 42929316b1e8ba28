"""A replica has the primary's decimals and indexes, by a full copy and by the stream."""

import random
from decimal import Decimal

from replication.conftest import loner, make_node  # noqa: F401 (fixtures)
from support.client import pairs
from support.wait import wait_until


def test_a_board_of_decimals_is_the_same_across_kills(loner, make_node):  # noqa: F811
    rng = random.Random(1)
    scores = {}

    def play():
        amounts = (Decimal(rng.randint(-9, 9)) / 10**rng.choice((0, 1, 18)) for _ in range(2000))
        adds = [(f'"p{rng.randrange(900)}"', amount) for amount in amounts]
        for member, amount in adds:
            scores[member] = scores.get(member, 0) + amount
        loner.connect().run_all(f"add 4-{member} {amount:f};index 4" for member, amount in adds)

    play()
    replica = make_node(of=loner).start()
    for victim in (None, replica, loner):
        if victim:
            victim.kill_and_restart()
        wait_until(lambda: loner.ask("inc 9").isdigit(), "the primary")
        play()
        mark = loner.ask("inc 9")
        wait_until(lambda: replica.ask("get 9") == mark, "the replica")
        top, total, order = replica.ask("top 4 2 1000;sum 4;indexed 4").split(";")
        assert list(pairs(top).items()) == sorted(scores.items(), key=lambda x: (-x[1], x[0]))
        assert (Decimal(total), order) == (sum(scores.values()), "1")
