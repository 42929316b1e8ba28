/* cmocka with the headers that it needs, and seeded random numbers. */
#ifndef MCR_TESTS_UNIT_H
#define MCR_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/bytes.h"

#define TEST(name) static void name(MCR_UNUSED void **state)

static uint64_t random_state;

static inline void random_seed(uint64_t seed)
{
    random_state = seed;
}

/* SplitMix64. */
static inline uint64_t random_word(void)
{
    uint64_t word = random_state += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

static inline unsigned random_below(unsigned bound)
{
    return (unsigned)(random_word() % bound);
}

/* Every bit width is about as likely, and so are the edges of each. */
static inline uint64_t random_sized(void)
{
    uint64_t mask = mcr_mask(random_below(65));
    return random_below(4) ? random_word() & mask : mask + random_below(2);
}

#endif
