/*
 * The arithmetic of a HyperLogLog sketch: 16,384 registers of one byte, eight to a word, the first
 * in the lowest byte. Stored sketches depend on all of this, so none of it may ever change.
 *
 * A member is hashed as text, with XXH3-64 and the seed 0. The hash's low 14 bits choose a
 * register. Its low six bits keep the highest rank: one more than the low zeros of the hash's other
 * 50 bits.
 *
 * The two high bits of each register are sixteen flags of its word, counted from the lowest. With
 * the hash's top byte b, a member sets the flag f = b % 16 and the flag (f + 1 + b / 16 % 15) % 16.
 * They tell apart two members that share a register, which keeps small counts all but exact.
 */
#ifndef MCR_EXEC_SKETCH_REGISTERS_H
#define MCR_EXEC_SKETCH_REGISTERS_H

#include "base/bytes.h"
#include "store/kinds.h"

#define MCR_RANK_BITS 0x3f

/* A word of registers, and which of a sketch's words it is. */
struct mcr_sketch_word {
    uint64_t registers;
    unsigned index;
};

/* The one register and the two flags that a member sets. */
struct mcr_sketch_word mcr_sketch_word_of(struct mcr_name member);

/* Merges each of some words into its counterpart: the higher of two ranks, and all the flags. */
MCR_INLINE void mcr_registers_merge(uint64_t *restrict words, const uint64_t *restrict others,
                                    size_t count)
{
    uint8_t *own = (uint8_t *)words;
    const uint8_t *other = (const uint8_t *)others;
    for (size_t i = 0; i < 8 * count; i++) {
        /* Once each has the other's flags, only their ranks can differ. */
        uint8_t a = own[i] | (other[i] & (uint8_t)~MCR_RANK_BITS);
        uint8_t b = other[i] | (own[i] & (uint8_t)~MCR_RANK_BITS);
        own[i] = MAX(a, b);
    }
}

/* Whether members could have made this word. */
bool mcr_registers_are_sound(uint64_t word);

/* The same for one word, in a form that the compiler keeps in a vector's register. */
MCR_INLINE uint64_t mcr_registers_merge_one(uint64_t word, uint64_t other)
{
    const uint64_t flags = ~(UINT64_MAX / UINT8_MAX * MCR_RANK_BITS);
    uint8_t own[8];
    uint8_t others[8];
    mcr_store64(own, word | (other & flags));
    mcr_store64(others, other | (word & flags));
    for (size_t i = 0; i < 8; i++)
        own[i] = MAX(own[i], others[i]);
    return mcr_load64(own);
}

/* The estimate for a sketch that has these words, in any order, and zeros in all others. */
int64_t mcr_registers_estimate(const uint64_t *words, size_t count);

#endif
