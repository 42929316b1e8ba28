/*
 * A node: a branch too big or too uneven for a leaf. Its JudyL maps a level, the child's start, to
 * a child. A child node holds the keys with exactly that level. A child leaf holds those from that
 * level up to the next start.
 *
 * Numbers and ids overlap, so a node holds children of one kind only. Where a branch has both, the
 * others are in the node's twin, which counts as lying under it. The two are its halves.
 *
 * Judy cannot prefetch, so a directory of equal cells remembers its answers. It is only a cache.
 */
#ifndef MCR_STORE_NODE_H
#define MCR_STORE_NODE_H

#include "store/leaf.h"

/* A leaf, or a node with the lowest bit set; NULL for none. */
typedef struct mcr_child *mcr_child_t;

struct mcr_node {
    mcr_level_t level; /* its start in its parent */
    mcr_child_t *cells;
    mcr_level_t cell_base; /* cell i is for the levels from cell_base + (i << cell_shift) */
    uint32_t cell_count;
    uint8_t cell_shift;
    uint8_t depth; /* how many levels its keys share */
    bool holds_names;
    bool has_index : 1;      /* both halves say so, and point to it */
    bool may_hold_state : 1; /* see kinds.h; never cleared, and queries then skip its total */
    struct mcr_node *parent;
    struct mcr_total total; /* of all the counters below */
    struct mcr_node *twin;
    uint32_t children;
    uint32_t children_planned; /* when the directory was last sized */
    void *index;
    mcr_level_t top; /* no child starts above this; Judy is slow to search an empty stretch */
    uint64_t count;  /* of all the counters below */
    union {
        int64_t latest;            /* in a tree of deadlines, no leaf below holds a greater value */
        struct mcr_index *members; /* see indexes/index.h */
    };
};

MCR_INLINE bool mcr_child_is_node(mcr_child_t child)
{
    return (uintptr_t)child & 1;
}

MCR_INLINE struct mcr_node *mcr_child_node(mcr_child_t child)
{
    return (struct mcr_node *)((char *)child - 1);
}

MCR_INLINE struct mcr_leaf *mcr_child_leaf(mcr_child_t child)
{
    return (struct mcr_leaf *)child;
}

MCR_INLINE mcr_child_t mcr_leaf_child(struct mcr_leaf *leaf)
{
    return (mcr_child_t)leaf;
}

MCR_INLINE mcr_child_t mcr_node_child(struct mcr_node *node)
{
    return (mcr_child_t)((char *)node + 1);
}

/* The half of a node that holds names, or numbers. NULL if it has none. */
MCR_INLINE struct mcr_node *mcr_node_half(struct mcr_node *node, bool of_names)
{
    return node->holds_names == of_names ? node : node->twin;
}

/* The node of which this is a half: itself, unless it is a twin. */
MCR_INLINE struct mcr_node *mcr_node_whole(struct mcr_node *half)
{
    return half->parent && half->parent->twin == half ? half->parent : half;
}

/* The same as mcr_node_half, but adds the twin if that is needed. */
struct mcr_node *mcr_node_make_half(struct mcr_node *node, bool of_names);

/* Adds an empty child node. */
struct mcr_node *mcr_node_create(struct mcr_node *parent, mcr_level_t level, bool holds_names);

/* The branch that a node or its twin stands for, kept in `levels`. */
struct mcr_key mcr_node_key(const struct mcr_node *node, mcr_level_t *levels);

/* Frees a node and its twin. They have no children, and it is no longer its parent's. */
void mcr_node_free(struct mcr_node *node);

/* `start` must be vacant. */
void mcr_node_attach(struct mcr_node *node, mcr_level_t start, mcr_child_t child);
void mcr_node_detach(struct mcr_node *node, mcr_level_t start);

/* Frees the leaf that covers `level`, and puts another in its place. */
void mcr_node_replace(struct mcr_node *node, mcr_level_t level, struct mcr_leaf *leaf);

/* Moves the child at `start` out of a draining chunk, if it is in one. Returns where it is now. */
mcr_child_t mcr_node_move_child(struct mcr_node *node, mcr_level_t start, mcr_child_t child);
void mcr_node_move_directory(struct mcr_node *node);

/* The child that starts at or before, before, or after `*start`, which becomes its start. */
mcr_child_t mcr_node_floor(const struct mcr_node *node, mcr_level_t *start);
mcr_child_t mcr_node_previous(const struct mcr_node *node, mcr_level_t *start);
mcr_child_t mcr_node_next(const struct mcr_node *node, mcr_level_t *start);

/* Up to `most` of the children that start after `start` and not after `high`. Returns how many. */
unsigned mcr_node_followers(const struct mcr_node *node, mcr_level_t start, mcr_level_t high,
                            unsigned most, mcr_child_t *children, mcr_level_t *starts);

/* The first child, and its start. */
mcr_child_t mcr_node_first(const struct mcr_node *node, mcr_level_t *start);

/* The child that covers `level`, by way of Judy. */
mcr_child_t mcr_node_look_up(struct mcr_node *node, mcr_level_t level);

MCR_INLINE uint64_t mcr_node_cell(const struct mcr_node *node, mcr_level_t level)
{
    return (level - node->cell_base) >> node->cell_shift;
}

/* Prefetches what mcr_node_guess will read. The address may be wild, so it is no pointer sum. */
MCR_INLINE void mcr_node_prefetch(const struct mcr_node *node, mcr_level_t level)
{
    uintptr_t offset = mcr_node_cell(node, level) * sizeof(mcr_child_t);
    __builtin_prefetch((const void *)((uintptr_t)node->cells + offset));
}

/* The child that covers `level`, unless it is a node: its level must be checked. */
MCR_INLINE mcr_child_t mcr_node_guess(struct mcr_node *node, mcr_level_t level)
{
    uint64_t cell = mcr_node_cell(node, level);
    if (MCR_LIKELY(cell < node->cell_count && node->cells[cell]))
        return node->cells[cell];
    return mcr_node_look_up(node, level);
}

/* Turns a guess into the child that covers `level`. */
MCR_INLINE mcr_child_t mcr_node_confirm(struct mcr_node *node, mcr_level_t level, mcr_child_t guess)
{
    if (MCR_LIKELY(!mcr_child_is_node(guess) || mcr_child_node(guess)->level == level))
        return guess;
    return mcr_node_look_up(node, level);
}

MCR_INLINE mcr_child_t mcr_node_find(struct mcr_node *node, mcr_level_t level)
{
    return mcr_node_confirm(node, level, mcr_node_guess(node, level));
}

/* What some counters add to each node above them. */
struct mcr_share {
    uint64_t count;
    struct mcr_total total;
    bool has_state; /* one of them has a tag, or is a word of a sketch; see kinds.h */
};

/* Counters have come to this node, and so to its ancestors. */
MCR_INLINE void mcr_node_gain(struct mcr_node *node, struct mcr_share share)
{
    for (struct mcr_node *above = node; above; above = above->parent) {
        above->count += share.count;
        above->total.whole += share.total.whole;
    }
    if (MCR_LIKELY(!share.has_state && share.total.fraction == 0))
        return;
    for (; node; node = node->parent) {
        node->may_hold_state |= share.has_state;
        mcr_total_join(&node->total, (struct mcr_total){0, share.total.fraction});
    }
}

MCR_INLINE void mcr_node_lose(struct mcr_node *node, uint64_t count, struct mcr_total total)
{
    mcr_node_gain(node, (struct mcr_share){.count = -count, .total = mcr_total_negated(total)});
}

/* A counter below this node has changed. */
MCR_INLINE void mcr_node_note_change(struct mcr_node *node, struct mcr_amount from,
                                     struct mcr_amount to)
{
    if (MCR_LIKELY(from.fraction == 0 && to.fraction == 0)) {
        for (; node; node = node->parent)
            node->total.whole += (mcr_wide_t)to.whole - from.whole;
        return;
    }
    struct mcr_share share = {.total = mcr_total_of(mcr_untagged(to)),
                              .has_state = mcr_is_tag(to.fraction)};
    mcr_total_subtract(&share.total, mcr_untagged(from));
    mcr_node_gain(node, share);
}

#endif
