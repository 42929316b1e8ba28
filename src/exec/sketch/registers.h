/*
 * The arithmetic of a HyperLogLog sketch: 16,384 registers of one byte, eight to a word, the first
 * in the lowest byte. Stored sketches depend on all of this, so none of it may ever change.
 *
 * A member is hashed as text, with XXH3-64 and the seed 0. The hash's low 14 bits choose a
 * register. That keeps the highest rank: one more than the low zeros of the other 50 bits.
 */
#ifndef MCR_EXEC_SKETCH_REGISTERS_H
#define MCR_EXEC_SKETCH_REGISTERS_H

#include "store/key.h"

#define MCR_SKETCH_WORDS 2048

/* A word of registers, and which of a sketch's words it is. */
struct mcr_sketch_word {
    uint64_t registers;
    unsigned index;
};

/* The one register that a member sets. */
struct mcr_sketch_word mcr_sketch_word_of(struct mcr_name member);

/* The estimate for a sketch that has these words, in any order, and zeros in all others. */
int64_t mcr_registers_estimate(const uint64_t *words, size_t count);

#endif
