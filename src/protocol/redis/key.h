/*
 * Where a Redis key lies in the store.
 *
 *   post:42            "post"-42-":"             a text key: its parts, and a closing level
 *   ... field likes    "post"-42-":"-"likes"     a hash, sorted set or sketch is a branch there
 *   a, in database 3   ":3"-"a"-":3"
 *
 * With numeric keys (numeric_keys.h), database 0 also has these:
 *
 *   1-{23}             1-23                      a counter or a sketch
 *   hash at 1-23       1-23-":-"-"likes"
 *
 * No part holds a colon, so none is taken for a closing level. If there are more parts than
 * MCR_REDIS_PARTS_MAX, the last level is the rest of the key from the colon before it, and so holds
 * two colons or more. A field that is all colons gets one more, for the same reason.
 */
#ifndef MCR_PROTOCOL_REDIS_KEY_H
#define MCR_PROTOCOL_REDIS_KEY_H

#include "protocol/redis/call.h"

#define MCR_REDIS_DATABASES 16
#define MCR_REDIS_KEY_SIZE_MAX MCR_NAME_SIZE_MAX

/* The others are for a database, the closing level and a sketch. */
#define MCR_REDIS_PARTS_MAX (MCR_NAMED_LEVELS_MAX - 2 - MCR_SKETCH_LEVELS)

#define MCR_REDIS_NUMERIC_CLOSING ((struct mcr_name){":-", 2})

/* A cursor with room of its own. */
struct mcr_redis_place {
    struct mcr_cursor cursor;
    mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
    struct mcr_name spellings[MCR_STORAGE_LEVELS_MAX];
};

/* The name that closes a database's text keys, and that leads them in any database but 0. */
struct mcr_name mcr_redis_closing(unsigned database);

/* Declares the keys that the command's row names, or sets the call's refusal. */
void mcr_redis_declare_keys(struct mcr_redis_call *call);

/* Adds one declaration to the batch. NULL, with the call's refusal set, for a bad key. */
struct mcr_command *mcr_redis_declare_key(struct mcr_redis_call *call, enum mcr_op op,
                                          struct mcr_text word);

/* The same for the call's first word, with room for the levels of a field or a sketch's word. */
struct mcr_command *mcr_redis_declare_inside(struct mcr_redis_call *call, enum mcr_op op);

/* The same for one field or member under the call's first word. */
void mcr_redis_declare_field(struct mcr_redis_call *call, enum mcr_op op, struct mcr_text field);

/* Each adds a level to a key that has room for it. A text that spells a number is that number. */
void mcr_redis_add_name(struct mcr_cursor *cursor, struct mcr_name name);
void mcr_redis_add_number(struct mcr_cursor *cursor, mcr_level_t number);
void mcr_redis_add_level(struct mcr_cursor *cursor, struct mcr_text text);

/* Copies a key and its spellings. */
void mcr_redis_place_at(struct mcr_redis_place *place, const struct mcr_cursor *key);

/* Room for a key as a client spells it, even one that a native request has made, or a field. */
#define MCR_REDIS_SPELLING_MAX (MCR_STORAGE_LEVELS_MAX * (MCR_NAME_SIZE_MAX + 1) + MCR_PADDING)
#define MCR_REDIS_FIELD_ROOM (MCR_DECIMAL_MAX + MCR_PADDING)

/* `key` is stored, and ends with its closing level if it has one. */
struct mcr_text mcr_redis_spell_key(char *room, const struct mcr_store *store, unsigned database,
                                    struct mcr_key key);

/* The field is the stored key's last level. Its text lasts until the store changes. */
struct mcr_text mcr_redis_spell_field(char *room, const struct mcr_store *store,
                                      struct mcr_key key);

#endif
