"""Random requests that keep coming back to the keys that exist."""

from model.counters import spell
from model.parser import GRAMMAR, PAIRS_MAX, SECONDS_MAX, WORD_MAX

EVERYDAY = dict(get=8, set=6, inc=14, dec=5, sum=3, count=3, list=4, group=2, top=2, atleast=2,
                below=2, once=4, expire=6, ttl=6, keep=2) | {"del": 3}


def crowded_key(random):
    """One of so few keys that counters and branches keep meeting."""
    levels = (0, 1, 2, WORD_MAX)
    return tuple(random.choice(levels) for _ in range(random.choice((1, 2, 2, 3, 3, 3, 4))))


def _mixed_level(random):
    return random.getrandbits(random.choice((2, 2, 2, 8, 9, 16, 17, 32, 33, 64)))


# Each shape makes a key that lies under a root of its own.
SHAPES = {
    "dense": lambda r: (1, r.randrange(6000)),
    "gaps": lambda r: (2, r.randrange(3000) * r.choice((7, 255, 65537))),
    "sparse": lambda r: (3, r.getrandbits(64)),
    "ends": lambda r: (4, (r.choice((0, 2**16, 2**32, 2**63)) + r.randrange(-600, 600)) % 2**64),
    "grid": lambda r: (5, r.randrange(12), r.randrange(20), r.randrange(24)),
    "lopsided": lambda r: (6, int(r.expovariate(0.7)), int(r.expovariate(0.4)), r.randrange(900)),
    "analytics": lambda r: (7, 20260901 + r.randrange(3), 1, r.randrange(400), r.randrange(2),
                            r.randrange(200), r.randrange(3), r.randrange(8), r.randrange(6)),
    "ragged": lambda r: (8, r.randrange(40), *(_mixed_level(r) for _ in range(r.randint(1, 14)))),
    "stem": lambda r: (9, *[5] * r.choice((3, 12, 13, 13, 13)), r.randrange(4), r.randrange(999)),
    "roots": lambda r: (r.randrange(100, 4000), *[r.randrange(3)] * r.randrange(3)),
}


def any_shape(random):
    return random.choice(list(SHAPES.values()))(random)


class Requests:
    """`new_key(random)` supplies fresh keys; the others derive from those in the model."""

    def __init__(self, random, model, new_key):
        self.random = random
        self.model = model
        self.new_key = new_key
        self.limits = model.limits

    def request(self, weights=EVERYDAY):
        names = self.random.choices(list(weights), weights.values(), k=self.random.randint(1, 6))
        commands = [self.command(name) for name in names]
        if self.random.random() < 0.05:
            commands.insert(0, self.command("echo"))
        return ";".join(commands) + self.random.choice(("", "", ";", "\r", ";\r"))

    def command(self, name):
        required, optional = GRAMMAR[name]
        kinds = required + optional[:self.random.randint(0, len(optional))]
        return " ".join([name, *(str(getattr(self, kind)()) for kind in kinds)])

    def damaged(self):
        """A request with a few bytes dropped, changed or added. It may still be valid."""
        text = self.request()
        for _ in range(self.random.randint(1, 3)):
            at = self.random.randint(0, len(text))
            piece = self.random.choice((
                "", "", " ", "-", ";", "*", ".", "..", "\r", "\t", "\0", "\xff", "+", "x", "G", "0",
                "9", "/", ":", "`", "{", "9" * 19, "-1" * 13, ";echo 1", text[at:at + 8]))
            text = text[:at] + piece + text[at + self.random.choice((0, 0, 1, 1, 5, 999)):]
        return text

    def fresh(self):
        return self.new_key(self.random)[:self.limits.levels]

    def existing(self):
        return self.random.choice(self.model.values.keys()) if self.model.values else self.fresh()

    def levels(self):
        """A new key, or a counter, or one of its branches, neighbours or impossible children."""
        key = self.existing()
        return self.random.choice((
            self.fresh(), self.fresh(), self.fresh(), key, key, key,
            key[:self.random.randint(1, len(key))],
            key[:-1] + ((key[-1] + self.random.choice((-1, 1))) % 2**64,),
            (key + (0,))[:self.limits.levels]))

    def key(self):
        return spell(self.levels())

    def pattern(self):
        return spell(map(self.span, self.levels()))

    def span(self, level):
        below, above = self.random.choices((0, 1, 3, 40, 700, 2**33, 2**57), k=2)
        around = f"{max(level - below, 0)}..{min(level + above, WORD_MAX)}"
        return self.random.choices((level, "*", around), (7, 1, 2))[0]

    def value(self):
        """Mostly small; else at the edge of some width, where a packed value has to grow."""
        if self.random.random() < 0.85:
            return self.random.randint(-2, 9)
        edge = self.random.choice((-1, 1)) * 2**self.random.choice((7, 8, 15, 16, 31, 32, 62, 63))
        values = self.limits.values
        return min(max(edge + self.random.randint(-2, 2), values[0]), values[-1])

    def word(self):
        return self.random.choice((0, self.random.getrandbits(64), WORD_MAX))

    def limit(self):
        return self.random.choice((1, 2, 3, 10, 255, 257, PAIRS_MAX))

    def depth(self):
        return min(self.random.choice((len(self.existing()), 1, 2, 3, 4, 16)), self.limits.levels)

    def seconds(self):
        return self.random.choice((1, 1, 2, 3, 5, 10, 30, 100, SECONDS_MAX))
