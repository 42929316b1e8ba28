/* Decimal text to integers and back, for the hot paths of the wire protocols. */
#ifndef MCR_BASE_DECIMAL_H
#define MCR_BASE_DECIMAL_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/bytes.h"

/* The longest 64-bit number, signed or not. */
#define MCR_DECIMAL_MAX 20

MCR_INLINE bool mcr_is_digit(char byte)
{
    return (unsigned char)(byte - '0') < 10;
}

/* Eight bytes, in which each digit has become its value. */
MCR_INLINE uint64_t mcr_decimal_load(const char *text)
{
    return mcr_load64(text) ^ 0x3030303030303030;
}

/* How many of those are digits before the first that is not. */
MCR_INLINE unsigned mcr_decimal_run(uint64_t digits)
{
    uint64_t others = (digits | (digits + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0;
    return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

/* The value of the first `count` (1 to 8) of those digits: pairs, then fours, then all. */
MCR_INLINE uint64_t mcr_decimal_fold(uint64_t digits, unsigned count)
{
    digits <<= 64 - 8 * count;
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}

/*
 * Reads the digits at `text`, which a non-digit and padding must follow. Returns their end, or
 * NULL if there are none or they exceed 64 bits.
 */
MCR_INLINE const char *mcr_decimal_read(const char *text, uint64_t *number)
{
    static const uint32_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    uint64_t digits = mcr_decimal_load(text);
    unsigned count = mcr_decimal_run(digits);
    if (count == 0)
        return NULL;
    uint64_t total = mcr_decimal_fold(digits, count);
    text += count;
    while (count == 8 && mcr_is_digit(*text)) {
        digits = mcr_decimal_load(text);
        count = mcr_decimal_run(digits);
        if (__builtin_mul_overflow(total, powers[count], &total) ||
            __builtin_add_overflow(total, mcr_decimal_fold(digits, count), &total))
            return NULL;
        text += count;
    }
    *number = total;
    return text;
}

/*
 * A bit for each non-digit in the first bytes of `text`, which padding must follow. The bits that
 * it gives are the first ones, but it may give none.
 */
MCR_INLINE uint64_t mcr_decimal_stops(MCR_UNUSED const char *text)
{
    uint64_t stops = 0;
#ifdef __SSE2__
    for (unsigned at = 0; at < 48; at += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)(text + at));
        __m128i digits = _mm_add_epi8(bytes, _mm_set1_epi8(0x80 - '0')); /* -128 to -119 */
        stops |= (uint64_t)_mm_movemask_epi8(_mm_cmpgt_epi8(digits, _mm_set1_epi8(-119))) << at;
    }
#endif
    return stops;
}

/* The eight digits of a number below 10^8, the first in the lowest byte, each less '0'. */
MCR_INLINE uint64_t mcr_decimal_spread(uint64_t number)
{
    uint64_t fours = number / 10000 | (number % 10000) << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t pairs = high | (fours - 100 * high) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return tens | (pairs - 10 * tens) << 8;
}

/* Writes `number`, and junk up to 7 bytes past it. Returns its end. */
MCR_INLINE char *mcr_decimal_write(char *text, uint64_t number)
{
    uint64_t tails[2];
    unsigned tail_count = 0;
    for (; number >= 100000000; number /= 100000000)
        tails[tail_count++] = number % 100000000;
    uint64_t digits = mcr_decimal_spread(number);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    mcr_store64(text, (digits | 0x3030303030303030) >> 8 * zeros);
    text += 8 - zeros;
    for (; tail_count > 0; text += 8)
        mcr_store64(text, mcr_decimal_spread(tails[--tail_count]) | 0x3030303030303030);
    return text;
}

MCR_INLINE char *mcr_decimal_write_signed(char *text, int64_t value)
{
    *text = '-';
    return mcr_decimal_write(text + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

#endif
