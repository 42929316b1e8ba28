#include "disk/load/replay.h"

#include "disk/format/change.h"

static void clear_the_way(struct mcr_store *store, struct mcr_key key)
{
    mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT);
    while (--key.depth > 0) {
        int64_t value;
        if (mcr_store_read(store, &(struct mcr_cursor){.key = key}, &value) == MCR_COUNTER)
            mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT);
    }
}

static enum mcr_decoding apply_set(struct mcr_store *store, struct mcr_cursor *cursor,
                                   int64_t value, bool force)
{
    if (!mcr_fits_counter(value))
        return MCR_TOO_LARGE;
    int64_t old;
    while (mcr_store_read(store, cursor, &old) > MCR_COUNTER) {
        if (!force)
            return MCR_MALFORMED;
        clear_the_way(store, cursor->key);
    }
    mcr_store_write(store, cursor, value);
    return MCR_DECODED;
}

static enum mcr_decoding apply(struct mcr_store *store, const struct mcr_change *change,
                               struct mcr_cursor *cursor, bool force)
{
    if (change->kind == MCR_CHANGE_SET)
        return apply_set(store, cursor, mcr_unzigzag(change->number), force);
    bool sound;
    if (change->kind == MCR_CHANGE_REMOVE) {
        sound = mcr_store_remove(store, change->keys, change->number) == change->number;
    } else if (change->number > MCR_TIME_MAX) {
        return MCR_MALFORMED;
    } else if (change->kind == MCR_CHANGE_DEADLINE) {
        sound = mcr_store_has(store, cursor);
        if (sound)
            mcr_store_set_deadline(store, cursor->key, (int64_t)change->number);
    } else {
        mcr_store_expire_until(store, (int64_t)change->number);
        sound = true;
    }
    return sound || force ? MCR_DECODED : MCR_MALFORMED;
}

/* Decodes and applies as many changes as can be located together. */
static enum mcr_decoding replay_some(struct mcr_store *store, struct mcr_source *source, bool force)
{
    static mcr_level_t levels[MCR_LOCATE_MAX * 2 * MCR_STORAGE_LEVELS_MAX];
    struct mcr_change changes[MCR_LOCATE_MAX];
    struct mcr_cursor cursors[MCR_LOCATE_MAX];
    struct mcr_cursor *keyed[MCR_LOCATE_MAX];
    unsigned count = 0;
    unsigned keyed_count = 0;
    mcr_level_t *room = levels;
    for (; count < MCR_LOCATE_MAX && source->at < source->end; count++) {
        enum mcr_decoding decoding = mcr_change_decode(source, &changes[count], room);
        if (decoding != MCR_DECODED)
            return decoding;
        cursors[count].key = (struct mcr_key){room, changes[count].keys.depth};
        room += 2 * (size_t)changes[count].keys.depth;
        if (changes[count].kind != MCR_CHANGE_EXPIRY)
            keyed[keyed_count++] = &cursors[count];
    }
    mcr_store_locate(store, keyed, keyed_count);
    for (unsigned i = 0; i < count; i++) {
        enum mcr_decoding decoding = apply(store, &changes[i], &cursors[i], force);
        if (decoding != MCR_DECODED)
            return decoding;
    }
    return MCR_DECODED;
}

enum mcr_decoding mcr_replay(struct mcr_store *store, struct mcr_source *changes, bool force)
{
    enum mcr_decoding decoding = MCR_DECODED;
    while (decoding == MCR_DECODED && changes->at < changes->end)
        decoding = replay_some(store, changes, force);
    /* Frees what was removed. No deadline is as early as 0. */
    mcr_store_expire_until(store, 0);
    while (mcr_store_compact(store))
        continue;
    return decoding;
}
