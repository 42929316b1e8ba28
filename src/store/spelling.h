/* Keys as the native protocol spells them, for replies, dumps and messages. */
#ifndef MCR_STORE_SPELLING_H
#define MCR_STORE_SPELLING_H

#include "store/store.h"

/* A name in quotes with every byte escaped, and a key of such names. */
#define MCR_NAME_TEXT_MAX (4 * MCR_NAME_SIZE_MAX + 2)
#define MCR_KEY_TEXT_MAX (MCR_STORAGE_LEVELS_MAX * (MCR_NAME_TEXT_MAX + 1))

/* Each writes junk up to 7 bytes past its text, and returns the text's end. */
char *mcr_spell_name(char *to, struct mcr_name name);
char *mcr_spell_key(char *to, const struct mcr_store *store, struct mcr_key key);

/* Whether a text is a level in its shortest decimal form, and so is that number and no name. */
bool mcr_text_is_number(struct mcr_name text, mcr_level_t *number);

#endif
