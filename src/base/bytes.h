/* Integers as little-endian bytes. Accesses touch a word or more, so buffers carry padding. */
#ifndef MCR_BASE_BYTES_H
#define MCR_BASE_BYTES_H

#include <endian.h>
#include <string.h>

#include "base/compiler.h"

#define MCR_PADDING 64

MCR_INLINE uint64_t mcr_load64(const void *from)
{
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return le64toh(word);
}

MCR_INLINE void mcr_store64(void *to, uint64_t word)
{
    word = htole64(word);
    memcpy(to, &word, sizeof word);
}

#define MCR_MASK(n) ((UINT64_C(1) << (n)) - 1)
#define MCR_MASKS_4(n) MCR_MASK(n), MCR_MASK((n) + 1), MCR_MASK((n) + 2), MCR_MASK((n) + 3)
#define MCR_MASKS_16(n)                                                                            \
    MCR_MASKS_4(n), MCR_MASKS_4((n) + 4), MCR_MASKS_4((n) + 8), MCR_MASKS_4((n) + 12)

/* The lowest `bits` bits set, for 0 to 64. A shift cannot give all 64, and a table is quicker. */
MCR_INLINE uint64_t mcr_mask(unsigned bits)
{
    static const uint64_t masks[] = {MCR_MASKS_16(0), MCR_MASKS_16(16), MCR_MASKS_16(32),
                                     MCR_MASKS_16(48), UINT64_MAX};
    return masks[bits];
}

/* How many bits `word` needs; none for 0. */
MCR_INLINE unsigned mcr_bit_width(uint64_t word)
{
    return word ? 64 - (unsigned)__builtin_clzll(word) : 0;
}

/* Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ..., so that small values of either sign are short. */
MCR_INLINE uint64_t mcr_zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

MCR_INLINE int64_t mcr_unzigzag(uint64_t word)
{
    return (int64_t)((word >> 1) ^ -(word & 1));
}

#endif
