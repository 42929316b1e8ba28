#include "store/lookahead.h"

#include "store/leaf_search.h"

#define FETCHED_SIZE_MAX ((size_t)4096)
#define FETCHED_AHEAD 4U /* children */

void mcr_lookahead_begin(struct mcr_lookahead *ahead, const struct mcr_node *node,
                         mcr_child_t first, mcr_level_t start, mcr_level_t high)
{
    ahead->node = node;
    ahead->high = high;
    mcr_lookahead_forget(ahead);
    ahead->children[0] = first;
    ahead->starts[0] = start;
    ahead->found = 1;
}

void mcr_lookahead_forget(struct mcr_lookahead *ahead)
{
    ahead->is_at_end = false;
    ahead->taken = ahead->fetched = ahead->found = 0;
}

/* It reads a leaf's header. */
static size_t size_of(mcr_child_t child)
{
    if (mcr_child_is_node(child))
        return sizeof(struct mcr_node);
    const struct mcr_leaf *leaf = mcr_child_leaf(child);
    return MIN((size_t)(mcr_leaf_row(leaf, leaf->count) - (const uint8_t *)leaf), FETCHED_SIZE_MAX);
}

/* Drops the children that were taken, and looks up more until it has `wanted`. */
static void refill(struct mcr_lookahead *ahead, mcr_level_t last, unsigned wanted)
{
    unsigned left = ahead->found - ahead->taken;
    for (unsigned i = 0; i < left; i++) {
        ahead->children[i] = ahead->children[ahead->taken + i];
        ahead->starts[i] = last = ahead->starts[ahead->taken + i];
    }
    ahead->found = left + mcr_node_followers(ahead->node, last, ahead->high, wanted - left,
                                             &ahead->children[left], &ahead->starts[left]);
    ahead->is_at_end = ahead->found < wanted;
    ahead->fetched -= ahead->taken;
    ahead->taken = 0;

    /* A prefetch waits while the page tables are read. In a tight loop, those waits overlap. */
    for (unsigned i = ahead->fetched; i < ahead->found; i++)
        __builtin_prefetch(ahead->children[i]);
    for (unsigned i = ahead->fetched; i < ahead->found; i++)
        __builtin_prefetch((const char *)ahead->children[i] + size_of(ahead->children[i]));
}

mcr_child_t mcr_lookahead_next(struct mcr_lookahead *ahead, size_t reach, mcr_level_t *start)
{
    unsigned wanted = (unsigned)MIN(1 + reach, (size_t)MCR_LOOKAHEAD_MAX);
    unsigned near = MIN(1 + FETCHED_AHEAD, wanted);
    if (!ahead->is_at_end && ahead->found - ahead->taken < near)
        refill(ahead, *start, wanted);
    if (ahead->taken == ahead->found)
        return NULL;
    for (; ahead->fetched < MIN(ahead->taken + near, ahead->found); ahead->fetched++) {
        mcr_child_t soon = ahead->children[ahead->fetched];
        if (reach > 0)
            mcr_prefetch(soon, size_of(soon));
    }
    *start = ahead->starts[ahead->taken];
    return ahead->children[ahead->taken++];
}
