/*
 * A change to a store, and the one way in which it is made: by a command, by the replay of a
 * journal, and by a replica. The same changes in the same order give the same store.
 */
#ifndef MCR_STORE_CHANGE_H
#define MCR_STORE_CHANGE_H

#include "base/bytes.h"
#include "store/indexes/sorted.h"
#include "store/skew.h"

enum mcr_change_kind {
    MCR_CHANGE_SET,       /* `number` is the new value's whole part, in zigzag form */
    MCR_CHANGE_REMOVE,    /* `number` is the most matches to take, in key order */
    MCR_CHANGE_DEADLINE,  /* `number` is the key's deadline, or 0 for none */
    MCR_CHANGE_EXPIRY,    /* `number` is a time; what is due by then has expired */
    MCR_CHANGE_CREATE,    /* a set of a new counter with names, whose texts are `keys.bounds` */
    MCR_CHANGE_ORDER = 6, /* `number` is the branch's enum mcr_order */
    MCR_CHANGE_SKEW,      /* `number` is the new skew, in zigzag form */
    MCR_CHANGE_FLAGS,     /* `number` is the store's new flags */
};

struct mcr_change {
    struct mcr_pattern keys; /* a key is its low levels */
    uint64_t number;
    uint64_t fraction; /* of a set's value */
    enum mcr_change_kind kind;
    bool is_exact; /* a removal takes exactly `number`; only files of version 2 have others */
};

MCR_INLINE struct mcr_amount mcr_change_amount(const struct mcr_change *change)
{
    return (struct mcr_amount){mcr_unzigzag(change->number), change->fraction};
}

MCR_INLINE void mcr_change_apply_removal(struct mcr_store *store, struct mcr_change *change,
                                         struct mcr_cursor *cursor)
{
    bool is_one_key = change->number > 0 && mcr_pattern_is_key(&change->keys);
    change->number = is_one_key && mcr_store_remove_counter(store, cursor)
                         ? 1
                         : mcr_store_remove(store, change->keys, change->number);
    change->is_exact = true;
}

/*
 * A set needs a cursor that has just been read as missing or as a counter, a removal one with the
 * pattern's low levels, and a deadline a key that exists. A removal comes back as exact, with how
 * many went.
 */
MCR_INLINE void mcr_change_apply(struct mcr_store *store, struct mcr_change *change,
                                 struct mcr_cursor *cursor)
{
    switch (change->kind) {
    case MCR_CHANGE_SET:
    case MCR_CHANGE_CREATE:
        if (change->fraction)
            mcr_store_write_amount(store, cursor, mcr_change_amount(change));
        else
            mcr_store_write(store, cursor, mcr_unzigzag(change->number));
        break;
    case MCR_CHANGE_REMOVE:
        mcr_change_apply_removal(store, change, cursor);
        break;
    case MCR_CHANGE_DEADLINE:
        mcr_store_set_deadline(store, mcr_pattern_key(change->keys), (int64_t)change->number);
        break;
    case MCR_CHANGE_ORDER:
        mcr_store_set_order(store, mcr_pattern_key(change->keys), (enum mcr_order)change->number);
        break;
    case MCR_CHANGE_EXPIRY:
        mcr_store_set_time(store, (int64_t)change->number);
        mcr_store_take_expiry(store); /* this change is its report */
        break;
    case MCR_CHANGE_SKEW:
        mcr_store_set_skew(store, mcr_unzigzag(change->number));
        break;
    case MCR_CHANGE_FLAGS:
        mcr_store_set_flags(store, change->number);
        break;
    }
}

#endif
