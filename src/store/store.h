/*
 * The store: counters and their deadlines. It knows nothing of text, files or clocks.
 *
 * Changes end the process if memory runs out, so call mcr_store_reserve first. Times are
 * milliseconds since 1970.
 *
 * Expired keys go a few at a time in the background: that is tidying. While some are still there,
 * the store is overdue. A key or pattern must then be purged before it is used, which removes those
 * of them that the use could notice.
 */
#ifndef MCR_STORE_STORE_H
#define MCR_STORE_STORE_H

#include "base/buffer.h"
#include "store/cursor.h"
#include "store/leaf.h"
#include "store/pattern.h"
#include "store/rows.h"

#define MCR_NO_LIMIT UINT64_MAX

/* Later than any deadline that a client can set, and far from overflow. */
#define MCR_TIME_MAX (INT64_C(1) << 60)

struct mcr_store;

struct mcr_store_totals {
    uint64_t counters;
    uint64_t deadlines;
    uint64_t orders; /* branches that are indexed, or are sorted sets */
    uint64_t names;
    uint64_t expired; /* counters, since the store was created */
};

struct mcr_store *mcr_store_create(void);
void mcr_store_destroy(struct mcr_store *store);
struct mcr_store_totals mcr_store_totals(const struct mcr_store *store);

/* Only the counters and the deadlines at and under one key. It is quick whatever their number. */
struct mcr_store_totals mcr_store_branch_totals(struct mcr_store *store, struct mcr_key key);

/* Makes it as new, at the same address. Only the count of expired counters stays. */
void mcr_store_clear(struct mcr_store *store);

/* Where a store stands in its stream of changes. The store only carries this for its files. */
struct mcr_position {
    uint64_t offset;          /* how many bytes of encoded changes have led to it */
    struct mcr_buffer record; /* replication's own; with none, the offset means nothing */
};

struct mcr_position *mcr_store_position(struct mcr_store *store);

/* Settings that stay with the data. The store only carries them. The numbers are stored in files.
 */
enum mcr_store_flag {
    MCR_STORE_NUMERIC_KEYS = 1, /* on the Redis port; it is set in every store of format 1 or 2 */
    MCR_STORE_FROZEN = 2,       /* clients may not write */
};

uint64_t mcr_store_flags(const struct mcr_store *store);
void mcr_store_set_flags(struct mcr_store *store, uint64_t flags);

/* What a request may write, at most. */
struct mcr_growth {
    size_t counters;
    size_t deadlines; /* or marks of a branch's order */
    unsigned depth;   /* of its deepest key */
    size_t names;     /* the named levels of all its keys */
    size_t longest_name;
};

/* Makes sure of the memory for the worst case of those writes, and for any removals. */
MCR_CHECKED bool mcr_store_reserve(struct mcr_store *store, struct mcr_growth growth);

/* Takes a short step in building an index. False if none was due. */
bool mcr_store_build_index(struct mcr_store *store);

/* Takes a short step towards giving unused memory to the kernel. False if none was due. */
bool mcr_store_defragment(struct mcr_store *store);

/* All the steps that are due. A load takes them as it goes, or it could outgrow its writer. */
void mcr_store_defragment_fully(struct mcr_store *store);

/* Makes the next use of up to MCR_LOCATE_MAX cursors quick. It is never required. */
void mcr_store_locate(struct mcr_store *store, struct mcr_cursor *const *cursors, unsigned count);

/* The same for the deadlines of keys that have just been located. */
void mcr_store_locate_deadlines(struct mcr_store *store, struct mcr_cursor *const *cursors,
                                unsigned count);

/* What is at the cursor's key, taking any row for a counter. `*value` is its whole part, or 0. */
enum mcr_presence mcr_store_read(struct mcr_store *store, struct mcr_cursor *cursor,
                                 int64_t *value);

/* The same, with the whole of the value and any tag, for those who copy rows or keep state. */
MCR_INLINE enum mcr_presence
mcr_store_read_stored(struct mcr_store *store, struct mcr_cursor *cursor, struct mcr_amount *value)
{
    enum mcr_presence presence = mcr_store_read(store, cursor, &value->whole);
    value->fraction = presence == MCR_COUNTER ? mcr_leaf_fraction(cursor->leaf, cursor->row) : 0;
    return presence;
}

/* How commands on counters read. A key that has a bucket, or is a word's, gives MCR_STATE and 0. */
MCR_INLINE enum mcr_presence
mcr_store_read_amount(struct mcr_store *store, struct mcr_cursor *cursor, struct mcr_amount *value)
{
    enum mcr_presence presence = mcr_store_read_stored(store, cursor, value);
    if (mcr_is_bucket_tag(value->fraction) || mcr_is_at_word(cursor)) {
        *value = mcr_whole(0);
        return MCR_STATE;
    }
    *value = mcr_untagged(*value);
    return presence;
}

/* For a cursor just read as missing: true shows, without a search, that its parent is a branch. */
bool mcr_store_is_beside_sibling(const struct mcr_cursor *cursor);

MCR_INLINE bool mcr_store_is_branch(struct mcr_store *store, struct mcr_cursor *cursor)
{
    int64_t value;
    return mcr_store_read(store, cursor, &value) == MCR_BRANCH;
}

/* Whether the key is a counter or a branch, and so may have a deadline. */
bool mcr_store_has(struct mcr_store *store, struct mcr_cursor *cursor);

/*
 * Stores a value at a cursor that has just been read as missing, or as a counter. A new counter's
 * names are added from the cursor's spellings; without those, the store must have them.
 */
void mcr_store_write_amount(struct mcr_store *store, struct mcr_cursor *cursor,
                            struct mcr_amount value);

/* The same for a whole value, and quicker. */
void mcr_store_write(struct mcr_store *store, struct mcr_cursor *cursor, int64_t value);

/* Loads up to MCR_ROWS_MAX counters that follow all before them. The store has their names. */
void mcr_store_append(struct mcr_store *store, const struct mcr_table *table);

/* Visits the matches after a key, or after MCR_NO_KEY. False if the visitor ended it. */
bool mcr_store_scan(struct mcr_store *store, struct mcr_pattern pattern, struct mcr_key after,
                    mcr_visitor *visit, void *context);

/* Visits the matches that are no state. A branch at `depth` or deeper may come as one node. */
bool mcr_store_scan_totals(struct mcr_store *store, struct mcr_pattern pattern, unsigned depth,
                           mcr_visitor *visit, void *context);

/*
 * As a scan, but adds the matches to `*count`, and visits no branch that matches whole.
 * `visit` may be NULL.
 */
bool mcr_store_count(struct mcr_store *store, struct mcr_pattern pattern, uint64_t *count,
                     mcr_visitor *visit, void *context);

/* How many counters all scans and removals have looked at so far. */
uint64_t mcr_store_scanned(const struct mcr_store *store);

/* A quicker way to remove one counter. False if there is none. */
bool mcr_store_remove_counter(struct mcr_store *store, struct mcr_cursor *cursor);

/* Removes the first `limit` matches, and the deadlines of what is gone. Says how many went. */
uint64_t mcr_store_remove(struct mcr_store *store, struct mcr_pattern pattern, uint64_t limit);

/* A key's own deadline, or 0. Only a counter or a branch may be given one; 0 removes it. */
int64_t mcr_store_deadline(struct mcr_store *store, struct mcr_key key);
void mcr_store_set_deadline(struct mcr_store *store, struct mcr_key key, int64_t time);

/* Visits every key that has a deadline, as its value. False if the visitor ended it. */
bool mcr_store_scan_deadlines(struct mcr_store *store, mcr_visitor *visit, void *context);

/* Sets the time and returns it. It does not step back while that would revive a key. */
int64_t mcr_store_set_time(struct mcr_store *store, int64_t now);
int64_t mcr_store_time(const struct mcr_store *store);

/* The latest time since the last call at which something had expired; 0 if there was none. */
int64_t mcr_store_take_expiry(struct mcr_store *store);

/* Whether keys that have expired by that time may still be there. */
bool mcr_store_is_overdue(const struct mcr_store *store, int64_t now);

/* What is about to depend on a pattern. */
enum mcr_use {
    MCR_USE_MATCHES,           /* the counters that it matches */
    MCR_USE_KEY,               /* what is at this one key, and the deadlines at and above it */
    MCR_USE_KEY_AMID_REMOVALS, /* the same, in a request that may also remove counters */
};

struct mcr_purge {
    int64_t now;    /* what has expired by then goes */
    uint64_t steps; /* that are left, each a fraction of a microsecond */
    /* If set, it removes each key in the store's place. False ends the purge. */
    bool (*remove)(struct mcr_purge *purge, struct mcr_key key);
};

/* Removes the expired keys that the use could notice. False if that takes more than the steps. */
bool mcr_store_purge(struct mcr_store *store, struct mcr_pattern pattern, enum mcr_use use,
                     struct mcr_purge *purge);

/* How many deadlines have come by that time. */
uint64_t mcr_store_count_due(struct mcr_store *store, int64_t now);

/* Does some microseconds of removing expired keys and freeing memory. False if none was due. */
bool mcr_store_tidy(struct mcr_store *store);
bool mcr_store_is_tidy(const struct mcr_store *store);

/* Sets the time, and does all the tidying at once. */
void mcr_store_expire_until(struct mcr_store *store, int64_t time);

#endif
