"""A token bucket as src/exec/rate.c keeps it, since `buckets` shows its state."""

import math
from fractions import Fraction


def unpack(value):
    """(tokens taken, milliseconds from the anchor to the deadline)"""
    rest, extra_width = divmod(value, 32)
    return divmod(rest, 2**(20 + extra_width))


def pack(taken, span):
    """None if they do not fit 63 bits."""
    width = max(span.bit_length(), 20)
    word = (taken << width | span) << 5 | width - 20
    return word if word < 2**63 else None


class State(int):
    """What the model holds for a bucket."""


def is_sound(value):
    taken, span = unpack(value)
    return taken > 0 and span > 0 and pack(taken, span) == value


class Bucket:
    """At its anchor it lacked `taken` tokens, counting those that have been taken since."""

    def __init__(self, value, deadline, now_ms, limit, seconds):
        self.token_ms = Fraction(1000 * seconds, limit)
        self.taken, span = unpack(value)
        self.anchor = min(deadline - span, now_ms)
        elapsed = now_ms - self.anchor
        if elapsed >= 2000 * seconds:
            self.taken = 0
        if self.span() != span:
            returned = max(elapsed * self.taken // max(span, 1), elapsed // self.token_ms)
            self.anchor, self.taken = now_ms, max(self.taken - returned, 0)
        if now_ms - self.anchor >= self.span():
            self.anchor, self.taken = now_ms, 0
        periods = (now_ms - self.anchor) // self.token_ms.numerator
        self.anchor += periods * self.token_ms.numerator
        self.taken -= periods * self.token_ms.denominator
        self.tokens = limit - self.taken + (now_ms - self.anchor) // self.token_ms

    def span(self):
        return math.ceil(self.taken * self.token_ms)
