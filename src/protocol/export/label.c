#include "protocol/export/label.h"

#include <ctype.h>
#include <stdio.h>

#define ESCAPE_SIZE sizeof "\\\\xHH"

/* The length of the UTF-8 character of several bytes at `at`; 0 if there is none. */
static size_t sequence_length(const unsigned char *at, size_t left)
{
    static const uint32_t lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    size_t length = (size_t)__builtin_clz(~((unsigned)at[0] << 24));
    if (length < 2 || length > MIN(left, (size_t)4))
        return 0;
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (at[i] >> 6 != 2)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= lowest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

static bool looks_like_escape(const unsigned char *at, size_t left)
{
    return left >= 4 && at[0] == '\\' && at[1] == 'x' && isxdigit(at[2]) && isxdigit(at[3]);
}

bool mcr_label_put(struct mcr_buffer *output, struct mcr_name name)
{
    if (!mcr_buffer_reserve(output, (name.length + 1) * ESCAPE_SIZE))
        return false;
    char *to = mcr_buffer_end(output);
    const unsigned char *at = (const unsigned char *)name.text;
    for (size_t left = name.length, step; left > 0; at += step, left -= step) {
        step = MAX(sequence_length(at, left), (size_t)1);
        if (step > 1) {
            to = mempcpy(to, at, step);
        } else if (*at < ' ' || *at > '~' || looks_like_escape(at, left)) {
            to += snprintf(to, ESCAPE_SIZE, "\\\\x%02x", *at);
        } else {
            if (*at == '"' || *at == '\\')
                *to++ = '\\';
            *to++ = (char)*at;
        }
    }
    mcr_buffer_extend_to(output, to);
    return true;
}
