"""A daemon and the model, given the same requests and the same clock."""

import random

from model.counters import Model, spell
from model.parser import Limits
from model.requests import EVERYDAY, Requests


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
        with open(self.daemon.folder / "history", "a") as history:
            history.writelines(line + "\n" for line in lines)

    def send(self, lines):
        """Each line runs on the model before the next is drawn; then all go to the daemon."""
        expected = [(line, self.model.answer(line)) for line in lines]
        self.note(*(line for line, _ in expected))
        replies = self.client.pipeline(line for line, _ in expected)
        for (line, wanted), reply in zip(expected, replies):
            fields, wanted_fields = reply.split(";"), wanted.split(";")
            assert len(fields) == len(wanted_fields), f"{line!r}: {reply[:500]} for {wanted[:500]}"
            for command, field, wanted_field in zip(line.split(";"), fields, wanted_fields):
                if not agree(field, wanted_field):
                    assert field.split(",") == wanted_field.split(","), f"{command!r} in {line!r}"

    def send_commands(self, commands):
        commands = list(commands)
        size = self.model.limits.line // 1024
        self.send(";".join(commands[at:at + size]) for at in range(0, len(commands), size))

    def play(self, count, weights=EVERYDAY):
        self.send(self.requests.request(weights) for _ in range(count))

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
        self.client = self.daemon.start().connect()

    def compare_everything(self):
        counters = [(spell(key), value) for key, value in self.model.values.items()]
        assert list(self.client.counters().items()) == counters
        self.send_commands(f"ttl {spell(key)}" for key in self.model.deadlines)
        if not self.model.anything_expired:
            stats = self.client.stats()
            assert stats["counters"] == len(counters)
            assert stats["deadlines"] == len(self.model.deadlines)

    def wander(self, rounds, requests_per_round):
        """Random requests, with flushes, restarts and the passing of time in between."""
        for _ in range(rounds):
            self.play(requests_per_round, EVERYDAY | {"flush": 0.05})
            seconds = self.random.choice((0, 0.001, 0.5, 0.999, 1, 1, 2, 7))
            if self.random.random() < 0.1:
                self.restart(downtime=seconds)
                self.compare_everything()
            else:
                self.advance(seconds)
        self.compare_everything()
