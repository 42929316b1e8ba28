/* The names in a store's keys: from their texts to their ids, and back. */
#ifndef MCR_STORE_NAMING_H
#define MCR_STORE_NAMING_H

#include "store/store.h"

/* A name's id, or MCR_NO_NAME. It holds until the store next changes or is tidied. */
mcr_level_t mcr_store_find_name(struct mcr_store *store, struct mcr_name name);

/*
 * The text of an id that a stored key has. It is valid until the store next changes, and while no
 * more names are read than two keys can have.
 */
struct mcr_name mcr_store_name(const struct mcr_store *store, mcr_level_t id);

/* Makes mcr_store_name quick for those ids. It is never required. */
void mcr_store_prefetch_names(const struct mcr_store *store, const mcr_level_t *ids, size_t count);

/* Brings the ids in a cursor's key up to date. Reading and locating do so by themselves. */
void mcr_store_resolve(struct mcr_store *store, struct mcr_cursor *cursor);
void mcr_store_resolve_all(struct mcr_store *store, struct mcr_cursor *const *cursors,
                           unsigned count);

/* Writes the id of each single name in a pattern, whose text is its low bound, into its levels. */
void mcr_store_resolve_pattern(struct mcr_store *store, struct mcr_pattern pattern);

/* Paging. */

/*
 * Keeps a stored key's names at their ids, or lets them go again, within one request. A key that is
 * removed and put back in between keeps its place in the order, so that no page skips it.
 */
void mcr_store_hold_names(struct mcr_store *store, struct mcr_key key, bool holds);

/*
 * Writes into the key after which a list goes on the ids that its names had when a page ended on
 * it. False if those are no longer known. `now` is the time of the request.
 */
MCR_CHECKED bool mcr_store_begin_page(struct mcr_store *store, struct mcr_pattern pattern,
                                      struct mcr_cursor *after, int64_t now);

/* Notes that the list has moved from `after` to the stored key `last`. Either may be empty. */
void mcr_store_end_page(struct mcr_store *store, const struct mcr_cursor *after,
                        struct mcr_key last, int64_t now);

/* Saving and loading, which keep the ids. These are in binding.c. */

/* Moves `*id` to the first name from there on. False if there is none. */
bool mcr_store_first_name_from(const struct mcr_store *store, mcr_level_t *id,
                               struct mcr_name *name);

/* Makes room for that many names, if the store has none yet. */
void mcr_store_expect_names(struct mcr_store *store, uint64_t count);

/* Makes binding a name quick, a moment later. It is never required. */
void mcr_store_prefetch_binding(const struct mcr_store *store, struct mcr_name name);

/* Ties an id to a name, for keys that will follow. False if either is tied to another. */
MCR_CHECKED bool mcr_store_bind_name(struct mcr_store *store, mcr_level_t id, struct mcr_name name);
void mcr_store_drop_unused_names(struct mcr_store *store);

/* Whether each name in a table has a text. A salvage `makes_up` those that it has lost. */
MCR_CHECKED bool mcr_store_has_names_of(struct mcr_store *store, const struct mcr_table *table,
                                        bool makes_up);

/*
 * Ties the ids of a key that is about to be written to their spellings, and may tidy to free them.
 * A salvage uses `force`: it removes the keys that are in the way, and makes up missing spellings.
 */
MCR_CHECKED bool mcr_store_bind_key(struct mcr_store *store, struct mcr_key key,
                                    const struct mcr_name *spellings, bool force);

/* The same with no tidying: it binds all of the key's names, or none. */
MCR_CHECKED bool mcr_store_try_to_bind_key(struct mcr_store *store, struct mcr_key key,
                                           const struct mcr_name *spellings);

/* For the store itself. */

/* Counts the uses by a key that is about to be created, and adds the names that are new. */
void mcr_store_take_names(struct mcr_store *store, struct mcr_cursor *cursor);
void mcr_store_use_names_of(struct mcr_store *store, const struct mcr_table *table);

#endif
