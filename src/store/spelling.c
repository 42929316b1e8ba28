#include "store/spelling.h"

#include "base/decimal.h"
#include "store/naming.h"

static const bool needs_escape[256] = {[0 ... 31] = true, [127] = true, ['"'] = true, ['\\'] = true,
                                       [';'] = true,      [','] = true, ['='] = true};

char *mcr_spell_name(char *to, struct mcr_name name)
{
    static const char digits[] = "0123456789abcdef";
    *to++ = '"';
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
    *to++ = '"';
    return to;
}

char *mcr_spell_key(char *to, const struct mcr_store *store, struct mcr_key key)
{
    for (unsigned level = 0; level < key.depth; level++) {
        if (level > 0)
            *to++ = '-';
        if (mcr_set_has(key.names, level))
            to = mcr_spell_name(to, mcr_store_name(store, key.levels[level]));
        else
            to = mcr_decimal_write(to, key.levels[level]);
    }
    return to;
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
