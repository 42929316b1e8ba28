"""A daemon and the model, given the same requests and the same clock."""

import itertools
import random

from model.counters import Model
from model.levels import Name, spell
from model.listing import check_page
from model.parser import Limits
from model.requests import EVERYDAY, Requests
from support.wait import wait_until


def agree(field, expected):
    if expected.startswith(">="):
        return field.isdigit() and int(field) >= int(expected[2:])
    return field == expected


class Trial:
    """All that was done goes to the file `history` in the daemon's folder, to study a failure."""

    def __init__(self, daemon, clock, seed, new_key, limits=Limits()):
        self.daemon = daemon
        self.client = daemon.connect()
        self.clock = clock
        self.random = random.Random(seed)
        self.model = Model(limits, clock.now_ms)
        self.requests = Requests(self.random, self.model, new_key)

    def note(self, *lines):
        with open(self.daemon.folder / "history", "a", encoding="latin-1") as history:
            history.writelines(line + "\n" for line in lines)

    def send(self, lines):
        """Sends the lines all at once, and returns the replies if the model agrees with them."""
        lines = list(lines)
        self.note(*lines)
        replies = self.client.pipeline(lines)
        for line, reply in zip(lines, replies):
            try:
                self.check(line, reply)
            except AssertionError as failure:
                raise AssertionError(f"{line[:2000]!r} got {reply[:2000]!r}: {failure}") from None
        return replies

    def check(self, line, reply):
        wanted = self.model.answer(line, reply)
        pairs = itertools.zip_longest(reply.split(";"), wanted.split(";"), fillvalue="missing")
        for place, (field, wanted_field) in enumerate(pairs):
            assert agree(field, wanted_field), f"field {place} should be {wanted_field[:2000]!r}"

    def send_drawn(self, draw, count):
        """A few at a time, so that the next few are drawn from the keys that exist by then."""
        for done in range(0, count, 8):
            self.send(draw() for _ in range(min(8, count - done)))

    def send_commands(self, commands):
        commands = list(commands)
        size = self.model.limits.line // 1024
        self.send(";".join(commands[at:at + size]) for at in range(0, len(commands), size))

    def play(self, count, weights=EVERYDAY):
        self.send_drawn(lambda: self.requests.request(weights), count)

    def advance(self, seconds):
        self.note(f"# {seconds} seconds pass")
        self.clock.advance(seconds)
        self.model.move_clock(self.clock.now_ms)

    def restart(self, downtime=0):
        """Ends the daemon in one of the ways that lose nothing, and starts it again."""
        way = self.random.choice(("stop", "kill", "kill", "flush and kill"))
        if way == "flush and kill":
            self.send([f"{self.requests.command('inc')};flush;{self.requests.command('inc')}"])
        self.note(f"# {way}")
        self.client.close()
        if way == "stop":
            self.daemon.stop()
        else:
            self.daemon.kill()
        self.advance(downtime)
        self.model.page_ends.clear()
        self.client = self.daemon.start().connect()

    def compare_everything(self):
        keys = {spell(key): key for key in self.model.values}
        counters = self.client.counters()
        assert counters == {spelled: self.model.listed(key) for spelled, key in keys.items()}
        check_page([keys[spelled] for spelled in counters], keys.values(), None, ())
        self.send_commands(f"ttl {spell(key)}" for key in self.model.deadlines)
        self.send_commands(f"indexed {spell(key)}" for key in self.model.orders)
        if not self.model.anything_expired:
            stats = self.client.stats()
            assert stats["counters"] == len(counters)
            assert stats["deadlines"] == len(self.model.deadlines)

    def wait_for_reclaiming(self):
        """Until the daemon holds no counter, deadline or name that the model has let go."""
        names = {level for key in self.model.values for level in key if isinstance(level, Name)}
        wanted = dict(counters=len(self.model.values), deadlines=len(self.model.deadlines),
                      names=len(names))
        wait_until(lambda: wanted.items() <= self.client.stats().items(), f"the stats {wanted}")

    def wander(self, rounds, requests_per_round, weights=EVERYDAY):
        """Random requests, with flushes, restarts and the passing of time in between."""
        for _ in range(rounds):
            self.play(requests_per_round, weights | {"flush": 0.05})
            seconds = self.random.choice((0, 0.001, 0.5, 0.999, 1, 1, 2, 7))
            if self.random.random() < 0.1:
                self.restart(downtime=seconds)
                self.compare_everything()
            else:
                self.advance(seconds)
        self.compare_everything()
        self.wait_for_reclaiming()
