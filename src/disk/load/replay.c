#include "disk/load/replay.h"

#include "base/log.h"
#include "disk/format/change.h"
#include "disk/format/layout.h"
#include "store/naming.h"

enum manner {
    STRICTLY,
    BY_FORCE,
    LAZILY
};

enum {
    PURGE_STEPS = 2048,
    TIDYINGS_PER_CHANGE = 32
};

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
    if (!mcr_amount_fits(mcr_change_amount(change)))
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
                                    struct mcr_cursor *cursor, enum manner manner)
{
    bool force = manner == BY_FORCE;
    enum mcr_decoding misfit = force ? MCR_DECODED : MCR_MALFORMED;
    if (change->kind == MCR_CHANGE_SET || change->kind == MCR_CHANGE_CREATE) {
        enum mcr_decoding decoding = prepare_set(store, change, cursor, force);
        if (decoding != MCR_DECODED)
            return decoding;
    } else if (change->kind == MCR_CHANGE_ORDER) {
        if (change->number > MCR_SORTED_SET)
            return MCR_MALFORMED;
        if (!mcr_store_is_branch(store, cursor))
            return misfit;
    } else if (change->kind == MCR_CHANGE_SKEW) {
        if (!mcr_skew_is_sound(mcr_unzigzag(change->number)))
            return MCR_MALFORMED;
    } else if (change->kind != MCR_CHANGE_REMOVE && change->number > MCR_TIME_MAX) {
        return MCR_MALFORMED;
    } else if (change->kind == MCR_CHANGE_DEADLINE && !mcr_store_has(store, cursor)) {
        return misfit;
    }

    struct mcr_change stated = *change;
    mcr_change_apply(store, change, cursor);
    if (change->kind == MCR_CHANGE_EXPIRY && manner != LAZILY)
        mcr_store_expire_until(store, (int64_t)change->number);
    bool is_short = change->kind == MCR_CHANGE_REMOVE && change->number != stated.number;
    return is_short && stated.is_exact ? misfit : MCR_DECODED;
}

/* Whether the change would find the store as if all the tidying had been done. */
static bool is_ready_for(struct mcr_store *store, const struct mcr_change *change)
{
    /* The primary's clock has stepped back, which it lets happen only when nothing is due. */
    if (change->kind == MCR_CHANGE_DEADLINE && change->number > 0 &&
        change->number <= (uint64_t)mcr_store_time(store) &&
        mcr_store_set_time(store, (int64_t)change->number - 1) >= (int64_t)change->number)
        return false;
    struct mcr_purge purge = {.now = mcr_store_time(store), .steps = PURGE_STEPS};
    enum mcr_use use = change->kind == MCR_CHANGE_REMOVE ? MCR_USE_MATCHES : MCR_USE_KEY;
    if (change->keys.depth > 0 && mcr_store_is_overdue(store, purge.now) &&
        !mcr_store_purge(store, change->keys, use, &purge))
        return false;
    return change->kind != MCR_CHANGE_CREATE || mcr_store_is_tidy(store) ||
           mcr_store_try_to_bind_key(store, mcr_pattern_key(change->keys), change->keys.bounds);
}

static bool make_ready_for(struct mcr_store *store, const struct mcr_change *change)
{
    for (unsigned i = 0; i < TIDYINGS_PER_CHANGE; i++) {
        if (is_ready_for(store, change))
            return true;
        mcr_store_tidy(store);
    }
    return false;
}

/* Decodes and applies as many changes as can be located together. */
static enum mcr_decoding replay_some(struct mcr_store *store, struct mcr_source *source,
                                     enum manner manner, bool *must_wait)
{
    static mcr_level_t levels[MCR_LOCATE_MAX * 2 * MCR_STORAGE_LEVELS_MAX];
    static struct mcr_name texts[MCR_COUNT(levels)];
    struct mcr_change changes[MCR_LOCATE_MAX];
    struct mcr_cursor cursors[MCR_LOCATE_MAX];
    struct mcr_cursor *keyed[MCR_LOCATE_MAX];
    const char *starts[MCR_LOCATE_MAX];
    unsigned count = 0;
    unsigned keyed_count = 0;
    for (size_t used = 0; count < MCR_LOCATE_MAX && source->at < source->end; count++) {
        struct mcr_change *change = &changes[count];
        starts[count] = source->at;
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
        if (manner == LAZILY && !make_ready_for(store, &changes[i])) {
            source->at = starts[i];
            *must_wait = true;
            break;
        }
        enum mcr_decoding decoding = replay_one(store, &changes[i], &cursors[i], manner);
        if (decoding != MCR_DECODED)
            return decoding;
    }
    return MCR_DECODED;
}

/* The primary may have freed the memory for the next changes by tidying that is yet to do here. */
static bool awaits_memory(struct mcr_store *store)
{
    struct mcr_growth batch = {.counters = MCR_LOCATE_MAX,
                               .depth = MCR_STORAGE_LEVELS_MAX,
                               .names = (size_t)MCR_LOCATE_MAX * MCR_NAMED_LEVELS_MAX,
                               .longest_name = MCR_NAME_SIZE_MAX};
    return !mcr_store_is_tidy(store) && !mcr_store_reserve(store, batch);
}

static enum mcr_decoding replay_all(struct mcr_store *store, struct mcr_source *changes,
                                    enum manner manner)
{
    enum mcr_decoding decoding = MCR_DECODED;
    bool must_wait = false;
    while (decoding == MCR_DECODED && changes->at < changes->end && !must_wait) {
        if (manner == LAZILY && awaits_memory(store))
            break;
        decoding = replay_some(store, changes, manner, &must_wait);
    }
    return decoding;
}

enum mcr_decoding mcr_replay_lazily(struct mcr_store *store, struct mcr_source *changes)
{
    return replay_all(store, changes, LAZILY);
}

enum mcr_decoding mcr_replay_record(struct mcr_store *store, struct mcr_source record)
{
    struct mcr_buffer *kept = &mcr_store_position(store)->record;
    if (record.at >= record.end || record.end - record.at > MCR_RECORD_MAX)
        return MCR_MALFORMED;
    kept->length = 0;
    if (!mcr_buffer_append(kept, record.at, (size_t)(record.end - record.at)))
        mcr_die("out of memory");
    return MCR_DECODED;
}

enum mcr_decoding mcr_replay(struct mcr_store *store, struct mcr_source *changes, bool force)
{
    mcr_store_position(store)->offset += (uint64_t)(changes->end - changes->at);
    if (mcr_take_record_tag(changes))
        return mcr_replay_record(store, *changes);
    enum mcr_decoding decoding = replay_all(store, changes, force ? BY_FORCE : STRICTLY);
    /* Frees what was removed. No deadline is as early as 0. */
    mcr_store_expire_until(store, 0);
    mcr_store_defragment_fully(store);
    return decoding;
}
