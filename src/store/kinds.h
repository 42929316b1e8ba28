/*
 * What a row holds. Most are counters. The others are state, which no command on counters reads or
 * writes, and no total includes:
 *
 *   a bucket        has a tag in the place of its fraction
 *   a sketch's word is whatever lies at a key KEY-MARK-N, where N is below MCR_SKETCH_WORDS
 *
 * Anywhere else, the name MCR_SKETCH_MARK is a name like any other.
 */
#ifndef MCR_STORE_KINDS_H
#define MCR_STORE_KINDS_H

#include "store/amount.h"
#include "store/cursor.h"

#define MCR_SKETCH_MARK ((struct mcr_name){"\0hll", 4})
#define MCR_SKETCH_WORDS 2048

/*
 * No fraction is as large as a tag. A bucket's is 1.01, which takes a byte in leaves and files,
 * plus its state's own fraction, which is below 0.01.
 */
#define MCR_BUCKET_TAG (MCR_ONE / 100 * 101)
#define MCR_BUCKET_FRACTION_END (MCR_ONE / 100)

/* Of a counter from a file of format 2, which did not tell counters from buckets. */
#define MCR_OLD_COUNTER_TAG (MCR_ONE / 100 * 102)

MCR_INLINE bool mcr_is_bucket_tag(uint64_t fraction)
{
    return fraction >= MCR_BUCKET_TAG && fraction < MCR_BUCKET_TAG + MCR_BUCKET_FRACTION_END;
}

MCR_INLINE bool mcr_is_tag(uint64_t fraction)
{
    return mcr_is_bucket_tag(fraction) || fraction == MCR_OLD_COUNTER_TAG;
}

/* A stored bucket as `buckets` shows it, and as `bucket` takes it. */
MCR_INLINE struct mcr_amount mcr_bucket_state(struct mcr_amount stored)
{
    return (struct mcr_amount){stored.whole, stored.fraction - MCR_BUCKET_TAG};
}

/* For a reader of files. False unless those digits after the point are a fraction or a tag. */
MCR_CHECKED MCR_INLINE bool mcr_fraction_of_digits(uint64_t digits, unsigned places,
                                                   uint64_t *fraction)
{
    return !__builtin_mul_overflow(digits, mcr_fraction_unit(places), fraction) &&
           (*fraction < MCR_ONE || mcr_is_tag(*fraction));
}

/* A stored value as a count, which for a bucket is 0. */
MCR_INLINE struct mcr_amount mcr_untagged(struct mcr_amount stored)
{
    if (MCR_LIKELY(stored.fraction < MCR_ONE))
        return stored;
    return mcr_whole(mcr_is_bucket_tag(stored.fraction) ? 0 : stored.whole);
}

/* Whether a key ends in a name and then a number that could be a word's. */
MCR_INLINE bool mcr_may_be_word(struct mcr_key key)
{
    return key.names && key.depth > 2 && mcr_set_has(key.names, key.depth - 2) &&
           !mcr_set_has(key.names, key.depth - 1) && key.levels[key.depth - 1] < MCR_SKETCH_WORDS;
}

/* For a cursor with spellings, whether or not its key is stored. */
MCR_INLINE bool mcr_is_at_word(const struct mcr_cursor *cursor)
{
    return mcr_may_be_word(cursor->key) && cursor->spellings &&
           mcr_name_equals(cursor->spellings[cursor->key.depth - 2], MCR_SKETCH_MARK);
}

struct mcr_store;

/* Tags each whole counter that has a deadline and is large enough to be a bucket of format 2. */
void mcr_store_tag_old_counters(struct mcr_store *store);

#endif
