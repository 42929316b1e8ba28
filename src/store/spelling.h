/* Keys as the native protocol spells them, for replies, dumps and messages. */
#ifndef MCR_STORE_SPELLING_H
#define MCR_STORE_SPELLING_H

#include "base/decimal.h"
#include "store/store.h"

/* A name in quotes with every byte escaped, and a key of such names. */
#define MCR_NAME_TEXT_MAX (4 * MCR_NAME_SIZE_MAX + 2)
#define MCR_KEY_TEXT_MAX (MCR_STORAGE_LEVELS_MAX * (MCR_NAME_TEXT_MAX + 1))

/* Each writes junk up to 7 bytes past its text, and returns the text's end. */
char *mcr_spell_name(char *to, struct mcr_name name);
char *mcr_spell_key(char *to, const struct mcr_store *store, struct mcr_key key);

/* The same for a key whose names are given, each at the index of its level. */
MCR_INLINE char *mcr_spell_levels(char *to, struct mcr_key key, const struct mcr_name *spellings)
{
    for (unsigned level = 0; level < key.depth; level++) {
        if (level > 0)
            *to++ = '-';
        if (mcr_set_has(key.names, level))
            to = mcr_spell_name(to, spellings[level]);
        else
            to = mcr_decimal_write(to, key.levels[level]);
    }
    return to;
}

/* Whether a text is a level in its shortest decimal form, and so is that number and no name. */
bool mcr_text_is_number(struct mcr_name text, mcr_level_t *number);

#endif
