/* Reading a name in quotes. A control byte, such as the line's end, and padding must follow it. */
#ifndef MCR_PROTOCOL_NATIVE_QUOTED_H
#define MCR_PROTOCOL_NATIVE_QUOTED_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "store/key.h"

/* Whether a byte may stand for itself. */
MCR_INLINE bool mcr_quoted_is_plain(char byte)
{
    return (unsigned char)byte >= 32 && byte != 127 && byte != '"' && byte != '\\';
}

/* The first byte from `at` on that is not plain. */
MCR_INLINE const char *mcr_quoted_skip_plain(const char *at)
{
#ifdef __SSE2__
    for (;; at += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)at);
        __m128i stops = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(31)), bytes) |
                        _mm_cmpeq_epi8(bytes, _mm_set1_epi8(127)) |
                        _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')) |
                        _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
        if (_mm_movemask_epi8(stops))
            return at + __builtin_ctz((unsigned)_mm_movemask_epi8(stops));
    }
#else
    while (mcr_quoted_is_plain(*at))
        at++;
    return at;
#endif
}

/* Moves `*at` from the opening quote past the closing one, if the name is sound and has no escape.
 */
MCR_INLINE bool mcr_quoted_read_plain(const char **at, struct mcr_name *name)
{
    const char *text = *at + 1;
    const char *end = mcr_quoted_skip_plain(text);
    if (*end != '"' || end - text > MCR_NAME_SIZE_MAX)
        return false;
    *name = (struct mcr_name){text, (size_t)(end - text)};
    *at = end + 1;
    return true;
}

/* The same for any name, whose bytes go to `room`. If it is false, `*at` is on the fault. */
MCR_CHECKED bool mcr_quoted_read(const char **at, char room[MCR_NAME_SIZE_MAX], size_t *length);

#endif
