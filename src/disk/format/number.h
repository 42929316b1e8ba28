/*
 * A "number" in a file: an unsigned 64-bit integer in 1 to 9 bytes.
 *
 * If its first byte has k low zero bits (0 to 7), it takes k + 1 bytes: read those as a
 * little-endian integer and shift right by k + 1. If its first byte is 0, the next 8 bytes hold
 * it, little-endian. A "signed number" stores 0, -1, 1, -2, ... as the numbers 0, 1, 2, 3, ...
 *
 * A "text" is a number, its length of 0 to 1,024, and then that many bytes.
 */
#ifndef MCR_DISK_FORMAT_NUMBER_H
#define MCR_DISK_FORMAT_NUMBER_H

#include "base/bytes.h"
#include "store/key.h"

#define MCR_NUMBER_MAX 9

/* Needs MCR_NUMBER_MAX bytes of room. Returns the number's end. */
MCR_INLINE char *mcr_number_put(char *to, uint64_t number)
{
    if (number >> 56) {
        *to = 0;
        mcr_store64(to + 1, number);
        return to + 9;
    }
    /* How many bytes follow the first, by the number's width in bits. This beats dividing by 7. */
    __extension__ static const uint8_t more_by_width[] = {
        [0 ... 7] = 0,   [8 ... 14] = 1,  [15 ... 21] = 2, [22 ... 28] = 3,
        [29 ... 35] = 4, [36 ... 42] = 5, [43 ... 49] = 6, [50 ... 56] = 7};
    uint64_t word = number * 2 + 1;
    size_t more = more_by_width[63 ^ (size_t)__builtin_clzll(word)];
    mcr_store64(to, word << more);
    return to + more + 1;
}

/* Bytes being decoded; padding follows them. Reading past the end moves `at` beyond `end`. */
struct mcr_source {
    const char *at;
    const char *end;
};

MCR_INLINE bool mcr_source_overrun(const struct mcr_source *source)
{
    return source->at > source->end;
}

MCR_INLINE uint64_t mcr_number_get(struct mcr_source *source)
{
    if (mcr_source_overrun(source))
        return 0;
    uint64_t word = mcr_load64(source->at);
    if ((word & 0xff) == 0) {
        source->at += 9;
        return mcr_load64(source->at - 8);
    }
    unsigned bytes = (unsigned)__builtin_ctzll(word) + 1;
    source->at += bytes;
    return word << (64 - 8 * bytes) >> (64 - 7 * bytes);
}

MCR_INLINE char *mcr_text_put(char *to, struct mcr_name name)
{
    return mempcpy(mcr_number_put(to, name.length), name.text, name.length);
}

/* A text that is too long counts as reading past the end, and is empty. */
MCR_INLINE struct mcr_name mcr_text_get(struct mcr_source *source)
{
    uint64_t length = mcr_number_get(source);
    if (length > MCR_NAME_SIZE_MAX || (ptrdiff_t)length > source->end - source->at) {
        source->at = source->end + 1;
        return (struct mcr_name){"", 0};
    }
    source->at += length;
    return (struct mcr_name){source->at - length, length};
}

/* Why bytes with a right checksum could not be taken in. */
enum mcr_decoding {
    MCR_DECODED,
    MCR_MALFORMED,
    MCR_TOO_DEEP, /* for this build */
    MCR_TOO_LARGE
};

#endif
