"""A sketch is the counters KEY-MARK-N, each of which packs eight byte-wide registers."""

import collections
import math

import xxhash

from model.levels import Name

MARK = Name("\0hll")
REGISTERS = 16384
RANK_BITS = 50


def word_for(member):
    """(N, the registers of word N) in a sketch that has seen only this level."""
    text = member.text if isinstance(member, Name) else str(member)
    rest, register = divmod(xxhash.xxh3_64_intdigest(text.encode("latin-1")), REGISTERS)
    rank = next((bit for bit in range(RANK_BITS) if rest >> bit & 1), RANK_BITS) + 1
    return register // 8, rank << register % 8 * 8


def is_word(key):
    return len(key) > 2 and key[-2] == MARK and isinstance(key[-1], int) and key[-1] < REGISTERS / 8


def registers_in(word):
    return word.to_bytes(8, "little", signed=True)


def merge_words(word, other):
    merged = bytes(map(max, registers_in(word), registers_in(other)))
    return int.from_bytes(merged, "little", signed=True)


def estimate(words):
    """Ertl's improved estimator, from the formulas of arXiv 1702.01284."""
    ranks = [min(rank, RANK_BITS + 1) for word in words for rank in registers_in(word) if rank]
    if not ranks:
        return 0
    counts = collections.Counter(ranks)
    empty, unfilled = 1 - len(ranks) / REGISTERS, 1 - counts[RANK_BITS + 1] / REGISTERS
    sigma = empty + sum(empty**2**k * 2**(k - 1) for k in range(1, 64))
    tau = (1 - unfilled - sum((1 - unfilled**2**-k)**2 * 2**-k for k in range(1, 64))) / 3
    middle = sum(counts[rank] * 2**-rank for rank in range(1, RANK_BITS + 1))
    total = REGISTERS * sigma + middle + REGISTERS * tau * 2**-RANK_BITS
    return round(REGISTERS**2 / (2 * math.log(2)) / total)
