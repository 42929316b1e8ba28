#include "disk/load/replay.h"

#include "disk/format/change.h"
#include "store/naming.h"

static void clear_the_way(struct mcr_store *store, struct mcr_key key)
{
    mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT);
    while (key.depth > 1) {
        int64_t value;
        key = mcr_key_prefix(key, key.depth - 1);
        if (mcr_store_read(store, &(struct mcr_cursor){.key = key}, &value) == MCR_COUNTER)
            mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT);
    }
}

/* Makes the key ready to be written: a counter, or missing and with all its names in the store. */
static enum mcr_decoding prepare_set(struct mcr_store *store, const struct mcr_change *change,
                                     struct mcr_cursor *cursor, bool force)
{
    if (!mcr_fits_counter(mcr_unzigzag(change->number)))
        return MCR_TOO_LARGE;
    int64_t old;
    while (mcr_store_read(store, cursor, &old) > MCR_COUNTER) {
        if (!force)
            return MCR_MALFORMED;
        clear_the_way(store, cursor->key);
    }
    bool creates = change->kind == MCR_CHANGE_CREATE;
    if (!cursor->key.names || (cursor->presence == MCR_COUNTER && !creates))
        return MCR_DECODED;
    if (!creates && !force)
        return MCR_MALFORMED;
    if (!mcr_store_bind_key(store, cursor->key, creates ? change->keys.bounds : NULL, force))
        return MCR_MALFORMED;
    mcr_store_read(store, cursor, &old);
    return MCR_DECODED;
}

static enum mcr_decoding replay_one(struct mcr_store *store, struct mcr_change *change,
                                    struct mcr_cursor *cursor, bool force)
{
    enum mcr_decoding misfit = force ? MCR_DECODED : MCR_MALFORMED;
    if (change->kind == MCR_CHANGE_SET || change->kind == MCR_CHANGE_CREATE) {
        enum mcr_decoding decoding = prepare_set(store, change, cursor, force);
        if (decoding != MCR_DECODED)
            return decoding;
    } else if (change->kind != MCR_CHANGE_REMOVE && change->number > MCR_TIME_MAX) {
        return MCR_MALFORMED;
    } else if (change->kind == MCR_CHANGE_DEADLINE && !mcr_store_has(store, cursor)) {
        return misfit;
    }

    struct mcr_change stated = *change;
    mcr_change_apply(store, change, cursor);
    if (change->kind == MCR_CHANGE_EXPIRY)
        mcr_store_expire_until(store, (int64_t)change->number);
    if (change->kind != MCR_CHANGE_REMOVE)
        return MCR_DECODED;
    uint64_t removed = change->is_exact ? change->number : mcr_store_finish_removals(store);
    return stated.is_exact && removed != stated.number ? misfit : MCR_DECODED;
}

/* Decodes and applies as many changes as can be located together. */
static enum mcr_decoding replay_some(struct mcr_store *store, struct mcr_source *source, bool force)
{
    static mcr_level_t levels[MCR_LOCATE_MAX * 2 * MCR_STORAGE_LEVELS_MAX];
    static struct mcr_name texts[MCR_COUNT(levels)];
    struct mcr_change changes[MCR_LOCATE_MAX];
    struct mcr_cursor cursors[MCR_LOCATE_MAX];
    struct mcr_cursor *keyed[MCR_LOCATE_MAX];
    unsigned count = 0;
    unsigned keyed_count = 0;
    for (size_t used = 0; count < MCR_LOCATE_MAX && source->at < source->end; count++) {
        struct mcr_change *change = &changes[count];
        enum mcr_decoding decoding = mcr_change_decode(source, change, levels + used, texts + used);
        if (decoding != MCR_DECODED)
            return decoding;
        cursors[count].key = mcr_pattern_key(change->keys);
        cursors[count].spellings = NULL;
        used += 2 * (size_t)change->keys.depth;
        if (change->keys.depth > 0)
            keyed[keyed_count++] = &cursors[count];
    }
    mcr_store_locate(store, keyed, keyed_count);
    for (unsigned i = 0; i < count; i++) {
        enum mcr_decoding decoding = replay_one(store, &changes[i], &cursors[i], force);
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
