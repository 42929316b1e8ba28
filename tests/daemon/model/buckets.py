"""A token bucket as src/exec/rate.c keeps it, since `buckets` shows its state."""

import math
from decimal import Decimal
from fractions import Fraction


def unpack(value):
    """(tokens taken, milliseconds from the anchor to the deadline)"""
    if value % 1:
        return divmod(int(value * 10**18), 10**18)
    rest, extra_width = divmod(int(value), 32)
    return divmod(rest, 2**(20 + extra_width))


def pack(taken, span):
    width = max(span.bit_length(), 20)
    return (taken << width | span) << 5 | width - 20


def state_of(taken, span, limits):
    packed = pack(taken, span)
    return packed if limits.holds(packed) else taken + Decimal(span).scaleb(-18)


class State(Decimal):
    """What the model holds for a bucket."""


def is_sound(value):
    taken, span = unpack(value)
    return taken > 0 and span > 0 and (span < 10**16 if value % 1 else pack(taken, span) == value)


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
