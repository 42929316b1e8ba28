"""Turns a request line into commands, or into the error that it must get."""

import re
from dataclasses import dataclass
from decimal import Decimal

from model.amounts import PLACES_MAX, simplest
from model.levels import NAME_MAX, PAST_EVERY_BYTE, PAST_EVERY_LEVEL, WORD_MAX, Name, level_of

PAIRS_MAX = 100_000
SECONDS_MAX = 2**32 - 1

# name: (required arguments, optional arguments)
GRAMMAR = {
    "get": (["key"], []),
    "set": (["key"], ["value"]),
    "inc": (["key"], ["value"]),
    "dec": (["key"], ["value"]),
    "add": (["key", "amount"], []),
    "put": (["key", "amount"], []),
    "flush": ([], []),
    "sum": (["pattern"], []),
    "count": (["pattern"], []),
    "list": (["pattern"], ["limit", "key"]),
    "group": (["pattern", "depth"], []),
    "top": (["pattern", "depth"], ["limit", "skip"]),
    "del": (["pattern"], ["limit"]),
    "max": (["key", "amount"], []),
    "min": (["key", "amount"], []),
    "distinct": (["pattern", "depth"], []),
    "rank": (["pattern", "depth", "level"], []),
    "see": (["key", "level"], []),
    "uniques": (["pattern"], ["depth"]),
    "sketch": (["pattern"], []),
    "atleast": (["key_or_pattern", "amount"], []),
    "below": (["key_or_pattern", "amount"], []),
    "rate": (["key", "tokens", "seconds"], ["cost"]),
    "bucket": (["key", "amount"], []),
    "buckets": (["pattern"], ["limit", "key"]),
    "once": (["key"], ["seconds"]),
    "expire": (["key", "seconds"], []),
    "ttl": (["key"], []),
    "keep": (["key"], []),
    "index": (["key"], ["order"]),
    "unindex": (["key"], []),
    "indexed": (["key"], []),
    "echo": (["word"], []),
}


@dataclass(frozen=True)
class Limits:
    """The settings of mcr_config.h that show in replies."""

    bits: int = 64
    levels: int = 16
    line: int = 65536

    @property
    def values(self):
        return range(-2**(self.bits - 1), 2**(self.bits - 1))

    def holds(self, amount):
        return self.values[0] <= amount <= self.values[-1]


class Refused(Exception):
    """Its text is the whole reply."""


class Parser:
    """A key becomes a tuple of levels, and a pattern a tuple of (lowest, highest)."""

    def __init__(self, line, limits):
        if len(line) >= limits.line:
            raise Refused(f"ETL {limits.line}")
        self.text = line.removesuffix("\r")
        self.limits = limits
        self.at = 0

    def request(self):
        """Returns ([(name, arguments)], whether a `;` ends the line)."""
        commands = []
        while True:
            commands.append(self.command())
            separated = self.take(";")
            if self.at == len(self.text):
                return commands, bool(separated)
            if not separated:
                raise Refused(f"EBS {self.at}")

    def command(self):
        start = self.at
        name = self.take("[a-z]+")
        if name not in GRAMMAR or (name == "echo" and start > 0):
            raise Refused(f"EBC {start}")
        required, optional = GRAMMAR[name]
        arguments = []
        for kind in required + optional:
            if self.take(" "):
                arguments.append(getattr(self, kind)())
            elif len(arguments) < len(required):
                raise Refused(f"{'EBS' if arguments else 'ECS'} {self.at}")
            else:
                break
        return name, arguments

    def take(self, expression):
        found = re.compile(expression).match(self.text, self.at)
        if found:
            self.at = found.end()
        return found and found[0]

    def number(self, lowest, highest, signed=False):
        start = self.at
        sign = -1 if signed and self.take("-") else 1
        digits = self.take("[0-9]+")
        if not digits:
            raise Refused(f"EBS {self.at}")
        if not lowest <= sign * int(digits) <= highest:
            raise Refused(f"EBS {start}")
        return sign * int(digits)

    def levels(self, level):
        found = [level()]
        while self.take("-"):
            if len(found) == self.limits.levels:
                raise Refused(f"EIS {self.at - 1}")
            found.append(level())
        return tuple(found)

    def at_quote(self):
        return self.text.startswith('"', self.at)

    def quoted(self):
        """The text between quotes, without its escapes."""
        start = self.at
        if not self.take('"'):
            raise Refused(f"EBS {start}")
        spelled = self.take(r'(?:[^"\\\x00-\x1f\x7f]|\\x[0-9a-fA-F]{2})*')
        text = re.sub(r"\\x(..)", lambda found: chr(int(found[1], 16)), spelled)
        if len(text) > NAME_MAX:
            raise Refused(f"EBS {start}")
        if not self.take('"'):
            raise Refused(f"EBS {self.at}")
        return text

    def take_dots(self):
        if not self.take(r"\."):
            return False
        if not self.take(r"\."):
            raise Refused(f"EBS {self.at}")
        return True

    def span(self):
        if self.take(r"\*"):
            return 0, PAST_EVERY_LEVEL
        if self.at_quote():
            return self.span_of_names()
        lowest = self.word()
        return lowest, self.number(lowest, WORD_MAX) if self.take_dots() else lowest

    def span_of_names(self):
        first = self.quoted()
        if self.take(r"\*"):
            return Name(first), Name(first + PAST_EVERY_BYTE)
        if not self.take_dots():
            return level_of(first), level_of(first)
        start = self.at
        last = self.quoted()
        if last < first:
            raise Refused(f"EBS {start}")
        return Name(first), Name(last)

    def level(self):
        return level_of(self.quoted()) if self.at_quote() else self.word()

    def key(self):
        return self.levels(self.level)

    def pattern(self):
        return self.levels(self.span)

    def key_or_pattern(self):
        """It is a pattern only if it has a star or a range, even one of a single level."""
        start = self.at
        pattern = self.pattern()
        outside_quotes = re.sub('"[^"]*"', "", self.text[start:self.at])
        return pattern if re.search(r"[*.]", outside_quotes) else tuple(low for low, _ in pattern)

    def word(self):
        return self.number(0, WORD_MAX)

    def value(self):
        return self.number(self.limits.values[0], self.limits.values[-1], signed=True)

    def amount(self):
        start = self.at
        text = self.take(r"-?(?:[0-9]+(?:\.[0-9]*)?)?")
        if not text[-1:].isdigit():
            raise Refused(f"EBS {self.at}")
        if len(text.partition(".")[2]) > PLACES_MAX or not self.limits.holds(Decimal(text)):
            raise Refused(f"EBS {start}")
        return simplest(Decimal(text))

    def order(self):
        return self.number(1, 2)

    def skip(self):
        return self.word()

    def limit(self):
        return self.number(1, PAIRS_MAX)

    def tokens(self):
        return self.number(1, self.limits.values[-1])

    def cost(self):
        return self.number(0, self.limits.values[-1])

    def depth(self):
        return self.number(1, self.limits.levels)

    def seconds(self):
        return self.number(1, SECONDS_MAX)
