#include "protocol/redis/glob.h"

/* Reads a class such as [^a-c\]] from after its bracket. It ends with the glob if never closed. */
static bool class_holds(const uint8_t **glob, const uint8_t *end, uint8_t byte)
{
    const uint8_t *at = *glob;
    bool is_negated = at < end && *at == '^';
    bool holds = false;
    if (is_negated)
        at++;
    for (; at < end && *at != ']'; at++) {
        if (*at == '\\' && at + 1 < end) {
            holds |= *++at == byte;
        } else if (at + 2 < end && at[1] == '-') {
            holds |= byte >= MIN(at[0], at[2]) && byte <= MAX(at[0], at[2]);
            at += 2;
        } else {
            holds |= *at == byte;
        }
    }
    *glob = MIN(at + 1, end);
    return holds != is_negated;
}

/* Reads one element that is not a star. */
static bool element_matches(const uint8_t **glob, const uint8_t *end, uint8_t byte)
{
    uint8_t first = *(*glob)++;
    if (first == '[')
        return class_holds(glob, end, byte);
    if (first == '\\' && *glob < end)
        return *(*glob)++ == byte;
    return first == '?' || first == byte;
}

/* After a mismatch only the latest star takes another byte; no earlier one could do better. */
bool mcr_glob_matches(struct mcr_text glob, struct mcr_text text, size_t *steps)
{
    const uint8_t *at = (const uint8_t *)glob.at;
    const uint8_t *end = at + glob.length;
    const uint8_t *after_star = NULL;
    size_t star_end = 0;
    for (size_t i = 0;;) {
        const uint8_t *element = at;
        if (at < end && *at == '*') {
            after_star = ++at;
            star_end = i;
            if (at == end)
                return true;
            ++*steps;
            continue;
        }
        if (i == text.length)
            return at == end;
        bool matches = at < end && element_matches(&at, end, (uint8_t)text.at[i]);
        *steps += (size_t)(at - element);
        if (matches) {
            i++;
        } else if (after_star) {
            at = after_star;
            i = ++star_end;
        } else {
            return false;
        }
    }
}

struct mcr_text mcr_glob_prefix(struct mcr_text glob)
{
    size_t length = 0;
    while (length < glob.length && !memchr("*?[\\", glob.at[length], 4))
        length++;
    return (struct mcr_text){glob.at, length};
}
