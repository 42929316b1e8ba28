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

/* Most ties are decided by the lead, which is the start of the level as one number. */
struct mcr_sort_key {
    mcr_wide_t value; /* see mcr_sort_value */
    mcr_uwide_t lead;
    struct mcr_name text; /* borrowed; NULL if the lead says all */
};

/* A number that sorts as the amount does. */
MCR_INLINE mcr_wide_t mcr_sort_value(struct mcr_amount value)
{
    return (mcr_wide_t)((mcr_uwide_t)value.whole << 64 | value.fraction);
}

/* Room for the digits of a number. */
struct mcr_digits {
    char text[MCR_DECIMAL_MAX + MCR_PADDING];
};

struct mcr_sort_key mcr_sort_key_of(const struct mcr_collation *collation,
                                    const struct mcr_member *member, struct mcr_digits *room);

/* Before all the members of a value, or after them. */
MCR_INLINE struct mcr_sort_key mcr_sort_key_beside(struct mcr_amount value, bool is_after)
{
    return (struct mcr_sort_key){mcr_sort_value(value), is_after ? ~(mcr_uwide_t)0 : 0, {NULL, 0}};
}

/* The outcome cannot be predicted, so it takes no branch unless the texts must decide. */
MCR_INLINE bool mcr_sort_key_precedes(const struct mcr_sort_key *a, const struct mcr_sort_key *b)
{
    if (!MCR_LIKELY(!a->text.text) && b->text.text && a->value == b->value && a->lead == b->lead)
        return mcr_name_compare(a->text, b->text) < 0;
    return a->value < b->value + (a->lead < b->lead);
}

/* For two members with the same value. */
bool mcr_tie_precedes(const struct mcr_collation *collation, const struct mcr_member *a,
                      const struct mcr_member *b);

/* It reads no name unless the values are equal. */
MCR_INLINE bool mcr_member_precedes(const struct mcr_collation *collation,
                                    const struct mcr_member *a, const struct mcr_member *b)
{
    if (mcr_sort_value(a->value) == mcr_sort_value(b->value))
        return mcr_tie_precedes(collation, a, b);
    return mcr_sort_value(a->value) < mcr_sort_value(b->value);
}

/* Whether a sorted set and an index might order this member's ties differently. */
bool mcr_member_depends_on_order(const struct mcr_names *names, const struct mcr_member *member);

/* Makes the names of some members quick to read. */
void mcr_members_prefetch(const struct mcr_names *names, const struct mcr_member *members,
                          size_t count);

#endif
