"""Random requests that keep coming back to the keys that exist."""

import re

from model.amounts import PLACES_MAX
from model.levels import NAME_MAX, WORD_MAX, Name, escape, has_name, level_of, quote
from model.parser import GRAMMAR, PAIRS_MAX, SECONDS_MAX, Parser, Refused
from model.sketches import MARK, is_word

EVERYDAY = dict(get=8, set=6, inc=14, dec=5, sum=3, count=3, list=4, group=2, top=2, atleast=2,
                below=2, once=4, expire=6, ttl=6, keep=2) | {"del": 3}
EVERY_COMMAND = EVERYDAY | dict(max=3, min=3, distinct=2, rank=3, see=8, uniques=4, sketch=1,
                                rate=6, bucket=1, buckets=1)
INDEXES = EVERYDAY | dict(index=8, unindex=2, indexed=8, rate=3)
MONEY = EVERYDAY | dict(add=20, put=6, max=3, min=3, distinct=1, rank=3)


def crowded_key(random):
    """One of so few keys that counters and branches keep meeting."""
    levels = (0, 1, 2, WORD_MAX)
    return tuple(random.choice(levels) for _ in range(random.choice((1, 2, 2, 3, 3, 3, 4))))


# Texts that look like syntax or numbers, need escapes, or start one another.
AWKWARD = [level_of(text) for text in (
    "", "a", "A", "a\0", "a\xff", "ab", "/", "/a", "/a/", "*", "..", "-", "a-b", "-1", "0",
    "00", "042", "42", " 1", "1e3", str(WORD_MAX), str(WORD_MAX + 1), '"', "\\", r"\x41", ";", ",",
    "=", "a=1,b=2", "N", ";del *", "\r", "\n", "\0", "\x7f", "\x80", "\xd1\x97", "\xff\xff", "hll",
    "\0hl", "\0hll\0", "x" * 255, "x" * 256, "x" * NAME_MAX)]


def crowded_named_key(random):
    levels = (0, 1, Name(""), Name("a"), Name("ab"), Name("1;"))
    return tuple(random.choice(levels) for _ in range(random.choice((1, 2, 2, 3, 3, 3, 4))))


def key_among_sketches(random):
    """One that may be written straight into a sketch, or pass for a part of one."""
    levels = (1, 2, 2047, 2048, Name("a"), MARK)
    return random.choice((crowded_named_key(random), (*random.choices(levels, k=2), MARK, 2047),
                          tuple(random.choices(levels, k=random.randint(1, 5))),
                          (3,) * random.randint(13, 16)))


def awkward_key(random):
    return tuple(random.choices(AWKWARD, k=random.choice((1, 2, 2, 2, 3))))


def _number_or_name(random, count):
    """The numbers are as small as the ids that a store may give to names."""
    number = random.randrange(count)
    return random.choice((number, Name(f"n{number}")))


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

NAMED_SHAPES = {
    "uuids": lambda r: (Name("usage"), Name(f"{r.getrandbits(128):032x}")),
    "paths": lambda r: (Name("views"), 20260901 + r.randrange(5), Name(f"/a/{r.randrange(900)}")),
    "composed": lambda r: (10, Name(f"09-{r.randrange(3)}"), Name("post"), r.randrange(300),
                           Name(r.choice(("UA", "PL", "US"))), Name(r.choice(("phone", "desk")))),
    "numbers and names": lambda r: (11, *(_number_or_name(r, 12) for _ in range(3))),
    "ragged names": lambda r: (12, _number_or_name(r, 60),
                               *(_number_or_name(r, 3) for _ in range(r.randint(1, 14)))),
    "named roots": lambda r: (Name(f"n{r.randrange(3000)}"), *[Name("n1")] * r.randrange(3)),
}


def any_shape(random):
    return random.choice(list(SHAPES.values()))(random)


def any_named_shape(random):
    return random.choice([any_shape, awkward_key, *NAMED_SHAPES.values()])(random)


class Requests:
    """`new_key(random)` supplies fresh keys; the others derive from those in the model."""

    def __init__(self, random, model, new_key):
        self.random = random
        self.model = model
        self.new_key = new_key
        self.limits = model.limits
        self.has_named_keys = any(has_name(self.fresh()) for _ in range(50))
        self.makes_sketches = False
        self.makes_fractions = False
        self.buckets = []  # the first three arguments of recent rates

    @property
    def uses_names(self):
        return self.has_named_keys or self.makes_sketches

    def request(self, weights=EVERYDAY):
        self.makes_sketches |= bool(weights.get("see"))
        self.makes_fractions |= bool(weights.get("add"))
        names = self.random.choices(list(weights), weights.values(), k=self.random.randint(1, 6))
        commands = [self.command(name) for name in names]
        if self.random.random() < 0.05:
            commands.insert(0, self.command("echo"))
        return ";".join(commands) + self.random.choice(("", "", ";", "\r", ";\r"))

    def command(self, name):
        if name == "rate" and self.random.random() < 0.7:
            return self.rate_again()
        required, optional = GRAMMAR[name]
        kinds = required + optional[:self.random.randint(0, len(optional))]
        arguments = "".join(f" {getattr(self, kind)()}" for kind in kinds)
        if name == "del" and "limit" in kinds and self.uses_names:
            return f"list{arguments};del{arguments}"
        return name + arguments

    def rate_again(self):
        """One of a few buckets, so that they run dry and fill up again."""
        if not self.buckets or self.random.random() < 0.1:
            self.buckets = [*self.buckets[-3:], f"{self.key()} {self.tokens()} {self.seconds()}"]
        return f"rate {self.random.choice(self.buckets)} {self.cost()}"

    def damaged(self, weights=None):
        """A request with a few bytes dropped, changed or added. It may still be valid."""
        text = self.request(weights or (EVERY_COMMAND if self.uses_names else EVERYDAY))
        for _ in range(self.random.randint(1, 3)):
            at = self.random.randint(0, len(text))
            piece = self.random.choice((
                "", "", " ", "-", ";", "*", ".", "..", "\r", "\t", "\0", "\xff", "+", "x", "G", "0",
                "9", "/", ":", "`", "{", "9" * 19, "-1" * 13, ";echo 1", text[at:at + 8],
                *['"', '""', "\\", r"\x", r"\x4", r"\x4g", r"\X41", '"*', '.."a"', "\x7f",
                  "y" * NAME_MAX] * self.uses_names))
            text = text[:at] + piece + text[at + self.random.choice((0, 0, 1, 1, 5, 999)):]
        return self.damaged(weights) if self.uses_names and self.deletes_unseen(text) else text

    def deletes_unseen(self, line):
        """Whether a del has a LIMIT and no list before it: only the daemon knows what goes."""
        try:
            commands, _ = Parser(line, self.limits).request()
        except Refused:
            return False
        return any(name == "del" and len(arguments) == 2 and before != ("list", arguments)
                   for before, (name, arguments) in zip([None, *commands], commands))

    def fresh(self):
        return self.new_key(self.random)[:self.limits.levels]

    def existing(self):
        """A counter; mostly a sketch's own key in place of one of its insides."""
        key = self.random.choice(self.model.values.keys()) if self.model.values else self.fresh()
        return key[:-2] if is_word(key) and self.random.random() < 0.9 else key

    def levels(self):
        """A new key, or a counter, or one of its branches, neighbours or impossible children."""
        key = self.existing()
        return self.random.choice((
            self.fresh(), self.fresh(), self.fresh(), key, key, key,
            key[:self.random.randint(1, len(key))],
            key[:-1] + (self.neighbour(key[-1]),),
            (key + (0,))[:self.limits.levels]))

    def neighbour(self, level):
        if isinstance(level, Name):
            return level_of(self.random.choice((level.text[:-1], level.text[:NAME_MAX - 1] + "\0")))
        return (level + self.random.choice((-1, 1))) % 2**64

    def spelling(self, level):
        """Any of the ways in which a request may write a level."""
        if isinstance(level, Name):
            return self.quoted(level.text)
        in_quotes = self.uses_names and self.random.random() < 0.1
        return self.quoted(str(level)) if in_quotes else str(level)

    def quoted(self, text):
        way = self.random.randrange(8)
        if way == 0:
            return '"' + "".join(rf"\x{ord(byte):02X}" for byte in text) + '"'
        if way < 4:
            return '"' + re.sub(r'["\\\x00-\x1f\x7f]', lambda found: escape(found[0]), text) + '"'
        return quote(text)

    def key(self):
        return "-".join(map(self.spelling, self.levels()))

    def pattern(self):
        return "-".join(map(self.span, self.levels()))

    def key_or_pattern(self):
        return self.random.choice((self.key, self.pattern))()

    def level(self):
        """One that a key has, or one of many members."""
        levels = (*self.existing(), self.random.randrange(300), self.random.choice(AWKWARD))
        return self.spelling(self.random.choice(levels))

    def span(self, level):
        is_name = isinstance(level, Name) or (self.uses_names and self.random.random() < 0.1)
        around = self.names_around(level) if is_name else self.numbers_around(level)
        return self.random.choices((self.spelling(level), "*", around), (7, 1, 2))[0]

    def names_around(self, level):
        text = level.text if isinstance(level, Name) else str(level)
        start = text[:self.random.randint(0, min(len(text), NAME_MAX - 1))]
        ends = sorted(self.random.choices((text, start, start + "\xff", "", "n5", "z"), k=2))
        return self.random.choice((self.quoted(start) + "*", "..".join(map(self.quoted, ends))))

    def numbers_around(self, level):
        below, above = self.random.choices((0, 1, 3, 40, 700, 2**33, 2**57), k=2)
        return f"{max(level - below, 0)}..{min(level + above, WORD_MAX)}"

    def value(self):
        """Mostly small; else at the edge of some width, where a packed value has to grow."""
        if self.random.random() < 0.85:
            return self.random.randint(-2, 9)
        edge = self.random.choice((-1, 1)) * 2**self.random.choice((7, 8, 15, 16, 31, 32, 62, 63))
        values = self.limits.values
        return min(max(edge + self.random.randint(-2, 2), values[0]), values[-1])

    def amount(self):
        """Often a half, so that fractions cancel and tie; sometimes with trailing zeros."""
        if not self.makes_fractions or self.random.random() < 0.2:
            return self.value()
        whole = self.value()
        whole += (whole == self.limits.values[0]) - (whole == self.limits.values[-1])
        places = self.random.choice((1, 2, 6, PLACES_MAX, self.random.randint(1, PLACES_MAX)))
        digits = self.random.choice((5 * 10**(places - 1), 1, 10**places - 1,
                                     self.random.randrange(10**places)))
        return f"{self.random.choice(('', '-')) if whole == 0 else ''}{whole}.{digits:0{places}}"

    def order(self):
        return self.random.choice((1, 1, 2))

    def skip(self):
        return self.random.choice((0, 1, 2, 9, 300, self.random.randrange(2000), WORD_MAX))

    def word(self):
        return self.random.choice((0, self.random.getrandbits(64), WORD_MAX))

    def limit(self):
        return self.random.choice((1, 2, 3, 10, 255, 257, PAIRS_MAX))

    def tokens(self):
        return self.random.choice((1, 2, 3, 7, 10, 1001, 10**9, self.limits.values[-1]))

    def cost(self):
        return self.random.choice((0, 1, 1, 1, 2, 3, 500, 10**8, self.limits.values[-1]))

    def depth(self):
        return min(self.random.choice((len(self.existing()), 1, 2, 3, 4, 16)), self.limits.levels)

    def seconds(self):
        return self.random.choice((1, 1, 2, 3, 5, 10, 30, 100, SECONDS_MAX))
