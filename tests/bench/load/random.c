#include "random.h"

#include <math.h>

/* The constants of SplitMix64. */
#define GOLDEN 0x9e3779b97f4a7c15U
#define MIX_1 0xbf58476d1ce4e5b9U
#define MIX_2 0x94d049bb133111ebU

uint64_t random_hash(uint64_t x)
{
    x = (x ^ (x >> 30)) * MIX_1;
    x = (x ^ (x >> 27)) * MIX_2;
    return x ^ (x >> 31);
}

static uint64_t next(uint64_t *state)
{
    *state += GOLDEN;
    return random_hash(*state);
}

uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return next(state) % bound;
}

uint64_t random_zipf(uint64_t *state, uint64_t bound)
{
    double uniform = (double)(next(state) >> 11) * 0x1p-53;
    return ((uint64_t)pow((double)bound + 1, uniform) - 1) % bound;
}

/* Each step is one-to-one within the next power of two; repeating them until the result is in
 * range keeps that. */
uint64_t random_shuffle(uint64_t index, uint64_t count, uint64_t seed)
{
    int bits = 64 - __builtin_clzll((count - 1) | 1);
    uint64_t mask = UINT64_MAX >> (64 - bits);
    do {
        for (int round = 0; round < 3; round++) {
            index = (index * MIX_1 + seed + GOLDEN) & mask;
            index ^= index >> (bits / 2 + 1);
        }
    } while (index >= count);
    return index;
}
