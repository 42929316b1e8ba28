#include "store/spelling.h"

#include "store/naming.h"

static const bool needs_escape[256] = {[0 ... 31] = true, [127] = true, ['"'] = true, ['\\'] = true,
                                       [';'] = true,      [','] = true, ['='] = true};

/* Most names have nothing to escape, and this finds that out with no branch for each byte. */
static bool is_plain(struct mcr_name name)
{
    bool escapes = false;
#pragma GCC unroll 4
    for (size_t i = 0; i < name.length; i++)
        escapes |= needs_escape[(unsigned char)name.text[i]];
    return !escapes;
}

static char *escape(char *to, struct mcr_name name)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < name.length; i++) {
        unsigned char byte = (unsigned char)name.text[i];
        if (!needs_escape[byte]) {
            *to++ = (char)byte;
            continue;
        }
        *to++ = '\\';
        *to++ = 'x';
        *to++ = digits[byte / 16];
        *to++ = digits[byte % 16];
    }
    return to;
}

char *mcr_spell_name(char *to, struct mcr_name name)
{
    *to++ = '"';
    to = is_plain(name) ? mempcpy(to, name.text, name.length) : escape(to, name);
    *to++ = '"';
    return to;
}

char *mcr_spell_key(char *to, const struct mcr_store *store, struct mcr_key key)
{
    struct mcr_name spellings[] = {[0 ... MCR_NAMED_LEVELS_MAX - 1] = {"", 0}};
    for (mcr_level_set_t left = key.names; left;) {
        unsigned level = mcr_set_pop(&left);
        spellings[level] = mcr_store_name(store, key.levels[level]);
    }
    return mcr_spell_levels(to, key, spellings);
}

bool mcr_text_is_number(struct mcr_name text, mcr_level_t *number)
{
    if (text.length == 0 || text.length > MCR_DECIMAL_MAX ||
        (text.text[0] == '0' && text.length > 1))
        return false;
    mcr_level_t total = 0;
    for (size_t i = 0; i < text.length; i++)
        if (!mcr_is_digit(text.text[i]) || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, text.text[i] - '0', &total))
            return false;
    *number = total;
    return true;
}
