"""A token bucket as src/exec/rate.c keeps it, since any command can see or change its counter."""

import math
from fractions import Fraction


def unpack(value):
    """(tokens taken, milliseconds from the anchor to the deadline)"""
    extra_width, rest = divmod(value % 2**64, 2**59)
    return divmod(rest, 2**(12 + extra_width))


def pack(taken, span):
    """None if they do not fit 64 bits."""
    width = max(span.bit_length(), 12)
    word = (width - 12) << 59 | taken << width | span
    return word - (word >> 63 << 64) if taken.bit_length() + width <= 59 else None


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
