"""A level is an int or a Name, and a key a tuple of levels. Text stands for bytes, as Latin-1."""

import functools
import re
from dataclasses import dataclass

WORD_MAX = 2**64 - 1
NAME_MAX = 1024


@functools.total_ordering
@dataclass(frozen=True)
class Name:
    """It sorts as `group` shows it: after every number, and by its bytes."""

    text: str

    def __lt__(self, other):
        return isinstance(other, Name) and self.text < other.text

    def __str__(self):
        return quote(self.text)


# No byte is this high, so it bounds the names that start in some way, or all of them.
PAST_EVERY_BYTE = "\u0100"
PAST_EVERY_LEVEL = Name(PAST_EVERY_BYTE)


def escape(byte):
    return rf"\x{ord(byte):02x}"


def quote(text):
    """As a reply spells a name."""
    return '"' + re.sub(r'["\\;,=\x00-\x1f\x7f]', lambda found: escape(found[0]), text) + '"'


def level_of(text):
    """The level that this text in quotes stands for."""
    is_number = re.fullmatch("0|[1-9][0-9]{0,19}", text) and int(text) <= WORD_MAX
    return int(text) if is_number else Name(text)


def spell(key):
    return "-".join(map(str, key))


def has_name(key):
    return any(isinstance(level, Name) for level in key)


def exactly(key):
    """The pattern for one key, or for all that lies under it."""
    return tuple((level, level) for level in key)


def must_precede(key, other):
    """Whether `list` has to show the key first. The order of two names is the daemon's choice."""
    for level, other_level in zip(key, other):
        if level != other_level:
            return isinstance(level, int) and level < other_level
    return len(key) < len(other)
