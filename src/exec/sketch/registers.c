/* The estimator is the improved one of Otmar Ertl, arXiv 1702.01284, which needs no bias tables. */
#include "exec/sketch/registers.h"

#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    INDEX_BITS = 14,
    REGISTERS = 1 << INDEX_BITS,
    RANK_MAX = 64 - INDEX_BITS + 1,
    COUNTED_WORDS_MAX = 400, /* with more in use, counting would miss too many members */
};

#define ALPHA 0.7213475204444817 /* 1 / (2 ln 2) */

#define EVERY_BYTE UINT64_C(0x0101010101010101)

static uint64_t flag(unsigned number)
{
    return UINT64_C(0x40) << (number / 2 * 8 + number % 2);
}

struct mcr_sketch_word mcr_sketch_word_of(struct mcr_name member)
{
    uint64_t hash = XXH3_64bits(member.text, member.length);
    unsigned chosen = hash % REGISTERS;
    uint64_t rank =
        1 + (unsigned)__builtin_ctzll(hash >> INDEX_BITS | UINT64_C(1) << (RANK_MAX - 1));
    unsigned top = (unsigned)(hash >> 56);
    uint64_t flags = flag(top % 16) | flag((top + 1 + top / 16 % 15) % 16);
    return (struct mcr_sketch_word){rank << chosen % 8 * 8 | flags, chosen / 8};
}

/* The fewest members that could have left a word so. */
static int members_in(uint64_t word)
{
    uint64_t ranks = word & EVERY_BYTE * MCR_RANK_BITS;
    int registers = __builtin_popcountll((ranks + EVERY_BYTE * MCR_RANK_BITS) & EVERY_BYTE * 0x40);
    return MAX(registers, (__builtin_popcountll(word ^ ranks) + 1) / 2);
}

/* The correction for the share `x` of registers that are still 0. */
static double sigma(double x)
{
    double weight = 1;
    double sum = x;
    for (;;) {
        x *= x;
        double next = sum + x * weight;
        if (next == sum)
            return sum;
        sum = next;
        weight += weight;
    }
}

/* The correction for the share `x` of registers that can still grow. */
static double tau(double x)
{
    if (x == 0 || x == 1)
        return 0;
    double weight = 1;
    double sum = 1 - x;
    for (;;) {
        x = sqrt(x);
        weight *= 0.5;
        double next = sum - (1 - x) * (1 - x) * weight;
        if (next == sum)
            return sum / 3;
        sum = next;
    }
}

static int64_t estimate_by_ranks(const uint64_t *words, size_t count)
{
    /* A tally for each place in a word, so that equal neighbours do not wait for each other. */
    uint16_t tallies[8][RANK_MAX + 1] = {0};
    for (size_t i = 0; i < count; i++)
        for (unsigned place = 0; place < 8; place++)
            tallies[place][MIN(words[i] >> 8 * place & MCR_RANK_BITS, (uint64_t)RANK_MAX)]++;
    double with_rank[RANK_MAX + 1] = {8.0 * (double)(MCR_SKETCH_WORDS - count)};
    for (unsigned place = 0; place < 8; place++)
        for (unsigned rank = 0; rank <= RANK_MAX; rank++)
            with_rank[rank] += tallies[place][rank];
    if (with_rank[0] == REGISTERS)
        return 0;

    double sum = REGISTERS * tau(1 - with_rank[RANK_MAX] / REGISTERS);
    for (unsigned rank = RANK_MAX - 1; rank > 0; rank--)
        sum = 0.5 * (sum + with_rank[rank]);
    sum += REGISTERS * sigma(with_rank[0] / REGISTERS);
    double estimate = sum > 0 ? ALPHA * REGISTERS * REGISTERS / sum : INFINITY;
    return estimate < 0x1p63 ? (int64_t)(estimate + 0.5) : INT64_MAX;
}

int64_t mcr_registers_estimate(const uint64_t *words, size_t count)
{
    size_t in_use = 0;
    for (size_t i = 0; i < count; i++)
        in_use += words[i] != 0;
    if (in_use > COUNTED_WORDS_MAX)
        return estimate_by_ranks(words, count);
    int64_t members = 0;
    for (size_t i = 0; i < count; i++)
        members += words[i] ? members_in(words[i]) : 0;
    return members;
}

bool mcr_registers_are_sound(uint64_t word)
{
    uint64_t ranks = word & UINT64_C(0x0101010101010101) * MCR_RANK_BITS;
    return word == 0 || (ranks != 0 && __builtin_popcountll(word ^ ranks) >= 2);
}
