"""What every command does, on a sorted dictionary."""

import collections
import itertools

from sortedcontainers import SortedDict

from model import buckets, sketches
from model.amounts import show, simplest
from model.levels import PAST_EVERY_LEVEL, exactly, has_name, spell
from model.listing import check_page
from model.parser import Parser, Refused

# The answers with which a guard stops its request.
STOPS = dict.fromkeys(("atleast", "below", "once"), ("F", "I")) | {"rate": ("F", "I", "O")}


class Model:
    """answer() gives the reply to a line. An uncertain field reads `>=N`: N or any more.

    The order of names in a `list` is the daemon's choice, so there the model checks the daemon's
    own field and follows it. A `del` with a LIMIT must take what a `list` just before it showed.
    """

    def __init__(self, limits, now_ms):
        self.limits = limits
        self.now_ms = now_ms
        self.values = SortedDict()
        self.deadlines = {}
        self.orders = {}
        self.anything_expired = False
        self.daemons_field = None
        self.last_list = None
        self.page_ends = set()  # since the daemon started

    def move_clock(self, now_ms):
        self.now_ms = now_ms
        for key in [key for key, deadline in self.deadlines.items() if deadline <= now_ms]:
            self.do_del(exactly(key))
            self.anything_expired = True

    def answer(self, line, reply):
        try:
            commands, final_separator = Parser(line, self.limits).request()
        except Refused as error:
            return str(error)
        fields = []
        stopped = False
        daemons_fields = itertools.chain(reply.split(";"), itertools.repeat(""))
        for (name, arguments), self.daemons_field in zip(commands, daemons_fields):
            fields.append("S" if stopped else show(getattr(self, "do_" + name)(*arguments)))
            if name != "list":
                self.last_list = None
            stopped = stopped or fields[-1] in STOPS.get(name, ())
        return ";".join(fields) + ";" * final_separator

    def matches(self, pattern):
        lowest, highest = zip(*pattern)
        for key in self.values.irange(lowest, highest + (PAST_EVERY_LEVEL,)):
            if len(key) >= len(pattern) and \
                    all(low <= level <= high for level, (low, high) in zip(key, pattern)):
                yield key

    def exists(self, key):
        return key in self.values or any(self.matches(exactly(key)))

    def is_blocked(self, key):
        """Whether the key is a branch, or lies under a counter."""
        return key not in self.values and (
            self.exists(key) or any(key[:depth] in self.values for depth in range(1, len(key))))

    def is_state(self, key):
        return sketches.is_word(key) or isinstance(self.values.get(key), buckets.State)

    def listed(self, key):
        return 0 if isinstance(self.values[key], buckets.State) else self.values[key]

    def show_pairs(self, pairs):
        if not all(self.limits.holds(total) for _, total in pairs):
            return "O"
        return ",".join(f"{name}={show(total)}" for name, total in pairs) or "N"

    def keys_in(self, field):
        """The keys of the daemon's answer to a list."""
        assert field == "N" or "=" in field, f"{field} for a list"
        spelled = [] if field == "N" else [pair.partition("=")[0] for pair in field.split(",")]
        return [Parser(key, self.limits).key() for key in spelled]

    def plain_matches(self, pattern):
        return (key for key in self.matches(pattern) if not self.is_state(key))

    def merged(self, pattern, depth=None):
        """{level at the depth: {N: word}} of the sketches whose own keys match."""
        groups = collections.defaultdict(collections.Counter)
        for key in filter(sketches.is_word, self.matches(pattern)):
            if len(key) - 2 >= max(len(pattern), depth or 1):
                words = groups[key[depth - 1] if depth else None]
                words[key[-1]] = sketches.merge_words(words[key[-1]], self.values[key])
        return groups

    def ranking(self, pattern, depth):
        return sorted(self.groups(pattern, depth), key=lambda pair: -pair[1])

    def groups(self, pattern, depth):
        totals = collections.Counter()
        for key in self.plain_matches(pattern):
            if len(key) >= depth:
                totals[key[depth - 1]] += self.values[key]
        return sorted(totals.items())

    def total(self, pattern):
        return sum(self.values[key] for key in self.plain_matches(pattern))

    def guard(self, key, holds):
        """The key may be a pattern."""
        if isinstance(key[0], tuple):
            return self.do_sum(key) if holds(self.total(key)) else "F"
        if self.is_blocked(key) or self.is_state(key):
            return "I"
        value = self.values.get(key, 0)
        return value if holds(value) else "F"

    def do_get(self, key):
        return "N" if self.is_state(key) else self.values.get(key, "N")

    def do_set(self, key, value=0):
        if not sketches.is_word(key) or self.is_blocked(key) or not sketches.is_sound(value):
            return self.do_put(key, value)
        if self.limits.bits < 64:
            return "O"
        self.values[key] = sketches.merge_words(self.values.get(key, 0), value)
        return self.values[key]

    def do_put(self, key, value):
        if self.is_blocked(key) or self.is_state(key):
            return "I"
        if not self.limits.holds(value):
            return "O"
        self.values[key] = simplest(value)
        return self.values[key]

    def do_inc(self, key, value=1):
        return self.do_put(key, self.values.get(key, 0) + value)

    do_add = do_inc

    def do_dec(self, key, value=1):
        return self.do_inc(key, -value)

    def do_max(self, key, value):
        return self.do_put(key, max(self.values.get(key, value), value))

    def do_min(self, key, value):
        return self.do_put(key, min(self.values.get(key, value), value))

    def do_flush(self):
        return ">=" * self.anything_expired + str(len(self.values))

    def do_sum(self, pattern):
        total = self.total(pattern)
        return total if self.limits.holds(total) else "O"

    def do_count(self, pattern):
        return len(list(self.matches(pattern)))

    def do_list(self, pattern, limit=None, after=()):
        keys = self.page(list(self.matches(pattern)), limit, after)
        if keys == "I":
            return "I"
        self.last_list = (pattern, limit, after), keys
        return self.show_pairs([(spell(key), self.listed(key)) for key in keys])

    def do_buckets(self, pattern, limit=None, after=()):
        keys = [key for key in self.matches(pattern) if isinstance(self.values[key], buckets.State)]
        keys = self.page(keys, limit, after)
        if keys == "I":
            return "I"
        return self.show_pairs([(spell(key), self.values[key]) for key in keys])

    def page(self, keys, limit, after):
        if not any(map(has_name, [*keys, after])):
            keys = [key for key in keys if key > after][:limit]
        elif self.daemons_field == "I" and has_name(after) and after not in self.page_ends:
            return "I"
        else:
            shown = self.keys_in(self.daemons_field)
            check_page(shown, keys, limit, after)
            keys = shown
        self.page_ends.update(keys[-1:])
        return keys

    def do_group(self, pattern, depth):
        return self.show_pairs(self.groups(pattern, depth))

    def do_top(self, pattern, depth, limit=10, skip=0):
        return self.show_pairs(self.ranking(pattern, depth)[skip:][:limit])

    def do_distinct(self, pattern, depth):
        return len(self.groups(pattern, depth))

    def do_rank(self, pattern, depth, level):
        levels = [each for each, _ in self.ranking(pattern, depth)]
        return levels.index(level) + 1 if level in levels else "N"

    def do_see(self, key, member):
        number, registers = sketches.word_for(member)
        word = (*key, sketches.MARK, number)
        holds_other = self.exists(key) and not self.exists(word[:-1])
        if len(word) > self.limits.levels or holds_other or self.is_blocked(word):
            return "I"
        if self.limits.bits < 64:
            return "O"
        old = self.values.get(word, 0)
        return int(self.do_set(word, registers) != old)

    def do_uniques(self, pattern, depth=None):
        groups = self.merged(pattern, depth)
        if depth is None:
            return sketches.estimate(groups[None].values())
        return self.show_pairs([(level, sketches.estimate(groups[level].values()))
                                for level in sorted(groups)])

    def do_sketch(self, pattern):
        words = self.merged(pattern)[None]
        return self.show_pairs(sorted(pair for pair in words.items() if pair[1]))

    def do_del(self, pattern, limit=None):
        if self.last_list and self.last_list[0] == (pattern, limit, ()):
            keys = self.last_list[1]
        else:
            keys = list(itertools.islice(self.matches(pattern), limit))
        for key in keys:
            del self.values[key]
        for path in {key[:depth + 1] for key in keys for depth in range(len(key))}:
            if (path in self.deadlines or path in self.orders) and not self.exists(path):
                self.deadlines.pop(path, None)
                self.orders.pop(path, None)
        return len(keys)

    def do_atleast(self, key, bound):
        return self.guard(key, lambda value: value >= bound)

    def do_below(self, key, bound):
        return self.guard(key, lambda value: value < bound)

    def do_once(self, key, seconds=None):
        if key in self.values and not self.is_state(key):
            return "F"
        if self.do_put(key, 1) == "I":
            return "I"
        if seconds:
            self.do_expire(key, seconds)
        return 1

    def may_be_bucket(self, key):
        return not sketches.is_word(key) and not self.is_blocked(key) and \
            isinstance(self.values.get(key, buckets.State()), buckets.State)

    def do_bucket(self, key, state):
        if not self.may_be_bucket(key) or not buckets.is_sound(state):
            return "I"
        self.values[key] = buckets.State(state)
        return state

    def do_rate(self, key, limit, seconds, cost=1):
        if not self.may_be_bucket(key):
            return "I"
        state = self.values[key] if key in self.deadlines else 0
        bucket = buckets.Bucket(state, self.deadlines.get(key, self.now_ms), self.now_ms, limit,
                                seconds)
        if cost == 0:
            return max(bucket.tokens, 0)
        if bucket.tokens < cost:
            return "F"
        bucket.taken += cost
        value = buckets.state_of(bucket.taken, bucket.span(), self.limits)
        if not self.limits.holds(value):
            return "O"
        self.do_bucket(key, value)
        self.deadlines[key] = bucket.anchor + bucket.span()
        return bucket.tokens - cost

    def do_expire(self, key, seconds):
        if self.exists(key):
            self.deadlines.setdefault(key, self.now_ms + 1000 * seconds)
        return self.do_ttl(key)

    def do_ttl(self, key):
        return (self.deadlines[key] - self.now_ms + 999) // 1000 if key in self.deadlines else "N"

    def do_keep(self, key):
        return 1 if self.deadlines.pop(key, None) else "N"

    def do_index(self, key, order=1):
        if key in self.values:
            return "I"
        if not self.exists(key):
            return "N"
        self.orders[key] = max(self.orders.get(key, 0), order)
        return 1

    def do_unindex(self, key):
        if self.orders.get(key) == 2:
            return "I"
        return self.orders.pop(key, "N")

    def do_indexed(self, key):
        return self.orders.get(key, "N")

    def do_echo(self, number):
        return number
