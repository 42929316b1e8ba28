"""What every command does, on a sorted dictionary."""

import collections
import itertools

from sortedcontainers import SortedDict

from model.parser import WORD_MAX, Parser, Refused

GUARDS = {"atleast", "below", "once"}


def spell(key):
    return "-".join(map(str, key))


def exactly(key):
    """The pattern for one key, or for all that lies under it."""
    return tuple((level, level) for level in key)


class Model:
    """answer() gives the reply to a line. An uncertain field reads `>=N`: N or any more."""

    def __init__(self, limits, now_ms):
        self.limits = limits
        self.now_ms = now_ms
        self.values = SortedDict()
        self.deadlines = {}
        self.anything_expired = False

    def move_clock(self, now_ms):
        self.now_ms = now_ms
        for key in [key for key, deadline in self.deadlines.items() if deadline <= now_ms]:
            self.do_del(exactly(key))
            self.anything_expired = True

    def answer(self, line):
        try:
            commands, final_separator = Parser(line, self.limits).request()
        except Refused as error:
            return str(error)
        fields = []
        stopped = False
        for name, arguments in commands:
            fields.append("S" if stopped else str(getattr(self, "do_" + name)(*arguments)))
            stopped = stopped or (name in GUARDS and fields[-1] in ("F", "I"))
        return ";".join(fields) + ";" * final_separator

    def matches(self, pattern):
        lowest, highest = zip(*pattern)
        for key in self.values.irange(lowest, highest + (WORD_MAX + 1,)):
            if len(key) >= len(pattern) and \
                    all(low <= level <= high for level, (low, high) in zip(key, pattern)):
                yield key

    def exists(self, key):
        return key in self.values or any(self.matches(exactly(key)))

    def is_blocked(self, key):
        """Whether the key is a branch, or lies under a counter."""
        return key not in self.values and (
            self.exists(key) or any(key[:depth] in self.values for depth in range(1, len(key))))

    def show_pairs(self, pairs):
        if any(total not in self.limits.values for _, total in pairs):
            return "O"
        return ",".join(f"{name}={total}" for name, total in pairs) or "N"

    def groups(self, pattern, depth):
        totals = collections.Counter()
        for key in self.matches(pattern):
            if len(key) >= depth:
                totals[key[depth - 1]] += self.values[key]
        return sorted(totals.items())

    def guard(self, key, holds):
        if self.is_blocked(key):
            return "I"
        value = self.values.get(key, 0)
        return value if holds(value) else "F"

    def do_get(self, key):
        return self.values.get(key, "N")

    def do_set(self, key, value=0):
        if self.is_blocked(key):
            return "I"
        if value not in self.limits.values:
            return "O"
        self.values[key] = value
        return value

    def do_inc(self, key, value=1):
        return self.do_set(key, self.values.get(key, 0) + value)

    def do_dec(self, key, value=1):
        return self.do_inc(key, -value)

    def do_flush(self):
        return ">=" * self.anything_expired + str(len(self.values))

    def do_sum(self, pattern):
        total = sum(self.values[key] for key in self.matches(pattern))
        return total if total in self.limits.values else "O"

    def do_count(self, pattern):
        return len(list(self.matches(pattern)))

    def do_list(self, pattern, limit=None, after=()):
        keys = itertools.islice((key for key in self.matches(pattern) if key > after), limit)
        return self.show_pairs([(spell(key), self.values[key]) for key in keys])

    def do_group(self, pattern, depth):
        return self.show_pairs(self.groups(pattern, depth))

    def do_top(self, pattern, depth, limit=10):
        ranking = sorted(self.groups(pattern, depth), key=lambda pair: -pair[1])
        return self.show_pairs(ranking[:limit])

    def do_del(self, pattern, limit=None):
        keys = list(itertools.islice(self.matches(pattern), limit))
        for key in keys:
            del self.values[key]
        for path in {key[:depth + 1] for key in keys for depth in range(len(key))}:
            if path in self.deadlines and not self.exists(path):
                del self.deadlines[path]
        return len(keys)

    def do_atleast(self, key, bound):
        return self.guard(key, lambda value: value >= bound)

    def do_below(self, key, bound):
        return self.guard(key, lambda value: value < bound)

    def do_once(self, key, seconds=None):
        if key in self.values:
            return "F"
        if self.do_set(key, 1) == "I":
            return "I"
        if seconds:
            self.do_expire(key, seconds)
        return 1

    def do_expire(self, key, seconds):
        if self.exists(key):
            self.deadlines.setdefault(key, self.now_ms + 1000 * seconds)
        return self.do_ttl(key)

    def do_ttl(self, key):
        return (self.deadlines[key] - self.now_ms + 999) // 1000 if key in self.deadlines else "N"

    def do_keep(self, key):
        return 1 if self.deadlines.pop(key, None) else "N"

    def do_echo(self, number):
        return number
