"""A sketch is the counters KEY-MARK-N, each of which packs eight byte-wide registers.

A register's low six bits are its rank. Its high two are among the word's sixteen flags.
"""

import collections
import math

import xxhash

from model.levels import Name

MARK = Name("\0hll")
REGISTERS = 16384
RANK_BITS = 50
RANK, FLAGS = 0x3f, 0xc0
COUNTED_WORDS_MAX = 400


def word_for(member):
    """(N, the registers of word N) in a sketch that has seen only this level."""
    text = member.text if isinstance(member, Name) else str(member)
    digest = xxhash.xxh3_64_intdigest(text.encode("latin-1"))
    rest, register = divmod(digest, REGISTERS)
    rank = next((bit for bit in range(RANK_BITS) if rest >> bit & 1), RANK_BITS) + 1
    registers = bytearray(8)
    registers[register % 8] = rank
    step, first = divmod(digest >> 56, 16)
    for flag in (first, (first + 1 + step % 15) % 16):
        registers[flag // 2] |= 0x40 << flag % 2
    return register // 8, word_of(registers)


def is_word(key):
    return len(key) > 2 and key[-2] == MARK and isinstance(key[-1], int) and key[-1] < REGISTERS / 8


def is_sound(word):
    flags = sum((register & FLAGS).bit_count() for register in registers_in(word))
    return word == 0 or (flags >= 2 and any(register & RANK for register in registers_in(word)))


def registers_in(word):
    return word.to_bytes(8, "little", signed=True)


def word_of(registers):
    return int.from_bytes(registers, "little", signed=True)


def merge_words(word, other):
    pairs = zip(registers_in(word), registers_in(other))
    return word_of(max(a & RANK, b & RANK) | (a | b) & FLAGS for a, b in pairs)


def fewest_members(word):
    """Each member sets one register and two flags."""
    flags = sum((register & FLAGS).bit_count() for register in registers_in(word))
    return max(sum(register & RANK > 0 for register in registers_in(word)), math.ceil(flags / 2))


def estimate(words):
    in_use = [word for word in words if word]
    if len(in_use) <= COUNTED_WORDS_MAX:
        return sum(map(fewest_members, in_use))
    ranks = [register & RANK for word in in_use for register in registers_in(word)]
    return estimate_by_ranks([min(rank, RANK_BITS + 1) for rank in ranks if rank])


def estimate_by_ranks(ranks):
    """Ertl's improved estimator, from the formulas of arXiv 1702.01284."""
    counts = collections.Counter(ranks)
    empty, unfilled = 1 - len(ranks) / REGISTERS, 1 - counts[RANK_BITS + 1] / REGISTERS
    sigma = empty + sum(empty**2**k * 2**(k - 1) for k in range(1, 64))
    tau = (1 - unfilled - sum((1 - unfilled**2**-k)**2 * 2**-k for k in range(1, 64))) / 3
    middle = sum(counts[rank] * 2**-rank for rank in range(1, RANK_BITS + 1))
    total = REGISTERS * sigma + middle + REGISTERS * tau * 2**-RANK_BITS
    return round(REGISTERS**2 / (2 * math.log(2)) / total)
