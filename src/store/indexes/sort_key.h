/* Where a member stands in an order: by its value, and among equal values by its level. */
#ifndef MCR_STORE_INDEXES_SORT_KEY_H
#define MCR_STORE_INDEXES_SORT_KEY_H

#include "base/decimal.h"
#include "store/indexes/sorted.h"
#include "store/names/names.h"

/* What it takes to compare members. */
struct mcr_collation {
    const struct mcr_names *names;
    enum mcr_order order;
};

/* A text of up to this many bytes is all in the lead. */
#define MCR_LEAD_TEXT_MAX 14

/* Most ties are decided by the lead, which is the start of the level as two big-endian words. */
struct mcr_sort_key {
    struct mcr_amount value;
    uint64_t lead[2];
    struct mcr_name text; /* borrowed; NULL if the lead says all */
};

/* Room for the digits of a number. */
struct mcr_digits {
    char text[MCR_DECIMAL_MAX + MCR_PADDING];
};

struct mcr_sort_key mcr_sort_key_of(const struct mcr_collation *collation,
                                    const struct mcr_member *member, struct mcr_digits *room);

/* Before all the members of a value, or after them. */
MCR_INLINE struct mcr_sort_key mcr_sort_key_beside(struct mcr_amount value, bool is_after)
{
    uint64_t word = is_after ? UINT64_MAX : 0;
    return (struct mcr_sort_key){value, {word, word}, {NULL, 0}};
}

MCR_INLINE bool mcr_sort_key_precedes(const struct mcr_sort_key *a, const struct mcr_sort_key *b)
{
    if (a->value.whole != b->value.whole)
        return a->value.whole < b->value.whole;
    if (a->value.fraction != b->value.fraction)
        return a->value.fraction < b->value.fraction;
    if (a->lead[0] != b->lead[0])
        return a->lead[0] < b->lead[0];
    if (a->lead[1] != b->lead[1])
        return a->lead[1] < b->lead[1];
    return a->text.text && b->text.text && mcr_name_compare(a->text, b->text) < 0;
}

/* It reads no name unless the values are equal. */
bool mcr_member_precedes(const struct mcr_collation *collation, const struct mcr_member *a,
                         const struct mcr_member *b);

/* Whether a sorted set and an index might order this member's ties differently. */
bool mcr_member_depends_on_order(const struct mcr_names *names, const struct mcr_member *member);

/* Makes the names of some members quick to read. */
void mcr_members_prefetch(const struct mcr_names *names, const struct mcr_member *members,
                          size_t count);

#endif
