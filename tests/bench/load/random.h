/* Seeded randomness that needs no table, so that any number of keys costs no memory. */
#ifndef LOAD_RANDOM_H
#define LOAD_RANDOM_H

#include <stdint.h>

/* A one-to-one hash. */
uint64_t random_hash(uint64_t x);

/* The next number of the stream at `state`: from 0 to bound - 1. */
uint64_t random_below(uint64_t *state, uint64_t bound);

/* The same, with n about 1/n times as likely as the first (Zipf's law). */
uint64_t random_zipf(uint64_t *state, uint64_t bound);

/* Item `index` of a shuffle of 0 to count - 1. The index is below the count. */
uint64_t random_shuffle(uint64_t index, uint64_t count, uint64_t seed);

#endif
