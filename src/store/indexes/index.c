#include "store/indexes/index.h"

#include <assert.h>
#include <stdlib.h>

#include "store/pool.h"
#include "store/walk.h"

enum {
    BUILT_AT_ONCE_MAX = 2 * MCR_ROWS_MAX,
    MEMBERS_PER_STEP = 64,
    PAGES_PER_STEP = 32,
    REMOVED_MIN = 2048,
    REMOVED_SHARE_MAX = 128, /* of the members, as a divisor */
};

static void enter_state(struct mcr_index *index, enum mcr_index_state state)
{
    struct mcr_index **first = &index->owner->by_state[state];
    index->state = state;
    index->previous = NULL;
    index->next = *first;
    if (*first)
        (*first)->previous = index;
    *first = index;
}

static void leave_state(struct mcr_index *index)
{
    struct mcr_indexes *indexes = index->owner;
    *(index->previous ? &index->previous->next : &indexes->by_state[index->state]) = index->next;
    if (index->next)
        index->next->previous = index->previous;
    if (indexes->swept == index) {
        indexes->swept = index->next;
        indexes->swept_place = 0;
    }
}

static void change_state(struct mcr_index *index, enum mcr_index_state state)
{
    leave_state(index);
    enter_state(index, state);
}

static void attach(struct mcr_node *node, struct mcr_index *index)
{
    for (struct mcr_node *half = node; half; half = half->twin) {
        half->has_index = index != NULL;
        half->members = index;
    }
}

/* Nodes and the list point to an index, so it comes from malloc, where it never has to move. */
static void create(struct mcr_indexes *indexes, struct mcr_node *node, enum mcr_order order)
{
    struct mcr_index *index = malloc(sizeof *index);
    if (!index)
        return;
    mcr_pool_count_malloc(0, sizeof *index);
    *index = (struct mcr_index){.btree = {.collation = {indexes->counters->names, order}},
                                .depth = node->depth,
                                .owner = indexes};
    index->reached.key = mcr_node_key(node, index->reached.levels);
    attach(node, index);
    enter_state(index, MCR_INDEX_BUILDING);
}

void mcr_index_start(struct mcr_indexes *indexes, struct mcr_node *node, enum mcr_order order)
{
    create(indexes, node, order);
    if (node->count <= BUILT_AT_ONCE_MAX)
        mcr_index_finish(node);
}

void mcr_index_drop(struct mcr_node *node)
{
    if (!node->has_index)
        return;
    change_state(node->members, MCR_INDEX_DROPPED);
    attach(node, NULL);
}

static void restart(struct mcr_node *node)
{
    struct mcr_index *index = node->members;
    mcr_index_drop(node);
    create(index->owner, node, index->btree.collation.order);
}

static bool is_unlike_native(const struct mcr_index *index, const struct mcr_member *member)
{
    const struct mcr_collation *collation = &index->btree.collation;
    return collation->order == MCR_SORTED_SET &&
           mcr_member_depends_on_order(collation->names, member);
}

static void add(struct mcr_index *index, const struct mcr_member *member)
{
    mcr_btree_add(&index->btree, member);
    index->unlike_native += is_unlike_native(index, member);
}

static void take(struct mcr_index *index, const struct mcr_member *member)
{
    mcr_btree_remove(&index->btree, member);
    index->unlike_native -= is_unlike_native(index, member);
}

/* Whether a key is a member that building has come to. */
static bool covers(const struct mcr_index *index, struct mcr_key key)
{
    struct mcr_key reached = mcr_key_prefix(index->reached.key, key.depth);
    return key.depth == index->depth + 1 &&
           (index->state == MCR_INDEX_BUILT ||
            (reached.depth == key.depth && !mcr_key_precedes(reached, key)));
}

void mcr_index_note_write(const struct mcr_cursor *cursor, struct mcr_amount value)
{
    struct mcr_index *index = cursor->node->members;
    if (!covers(index, cursor->key))
        return;
    bool was_member = cursor->presence == MCR_COUNTER &&
                      !mcr_is_bucket_tag(mcr_leaf_fraction(cursor->leaf, cursor->row));
    bool is_member = !mcr_is_bucket_tag(value.fraction);
    value = mcr_untagged(value);
    struct mcr_member member =
        mcr_member_of(cursor->key, was_member ? mcr_leaf_amount(cursor->leaf, cursor->row) : value);
    if (is_member && !was_member)
        add(index, &member);
    if (was_member && !is_member)
        take(index, &member);
    if (!was_member || !is_member || mcr_amount_compare(member.value, value) == 0)
        return;
    mcr_btree_change(&index->btree, &member, value);
}

void mcr_index_note_removal(const struct mcr_rows *rows, uint64_t taken_before)
{
    struct mcr_index *index = rows->node->members;
    if (index->btree.collation.order == MCR_INDEXED && index->btree.count > 0 &&
        taken_before > MAX(index->btree.count / REMOVED_SHARE_MAX, (uint64_t)REMOVED_MIN)) {
        restart(mcr_node_whole(rows->node));
        return;
    }
    struct mcr_rows with_path = *rows;
    with_path.path = index->reached.levels;
    for (unsigned i = 0; i < rows->count; i++) {
        struct mcr_entry row;
        row.key = mcr_rows_get(&with_path, i, row.levels, &row.value);
        if (!covers(index, row.key) || mcr_rows_is_bucket(rows, i))
            continue;
        struct mcr_member member = mcr_member_of(row.key, mcr_rows_amount(rows, i));
        take(index, &member);
    }
}

/* The next few counters after those that building has passed. */
struct step {
    unsigned depth;
    unsigned count;
    struct mcr_member members[MEMBERS_PER_STEP];
    struct mcr_entry last;
};

static bool pick_members(void *context, const struct mcr_rows *rows)
{
    struct step *step = context;
    struct mcr_entry *last = &step->last;
    for (unsigned i = 0; i < MIN(rows->count, (unsigned)MEMBERS_PER_STEP); i++) {
        last->key = mcr_rows_get(rows, i, last->levels, &last->value);
        if (last->key.depth == step->depth + 1 && !mcr_rows_is_bucket(rows, i))
            step->members[step->count++] = mcr_member_of(last->key, mcr_rows_amount(rows, i));
    }
    return rows->count == 0;
}

/* `reserved` is the memory that it must leave. */
static void build_some(struct mcr_node *node, size_t reserved)
{
    struct mcr_index *index = node->members;
    struct mcr_key reached = index->reached.key;
    if (!mcr_pool_reserve(reserved + MEMBERS_PER_STEP * mcr_btree_change_max())) {
        mcr_index_drop(node);
        return;
    }
    struct step step = {.depth = index->depth};
    struct mcr_walk walk = {.pattern = mcr_key_pattern(mcr_key_prefix(reached, index->depth)),
                            .after = reached.depth > index->depth ? reached : MCR_NO_KEY,
                            .visit = pick_members,
                            .context = &step};
    if (mcr_walk(index->owner->counters, &walk)) {
        change_state(index, MCR_INDEX_BUILT);
        return;
    }
    mcr_members_prefetch(index->btree.collation.names, step.members, step.count);
    for (unsigned i = 0; i < step.count; i++)
        add(index, &step.members[i]);
    index->reached = step.last;
    index->reached.key.levels = index->reached.levels;
}

void mcr_index_finish(struct mcr_node *node)
{
    while (node->has_index && node->members->state == MCR_INDEX_BUILDING)
        build_some(node, node->members->owner->reserved);
}

bool mcr_indexes_build(struct mcr_indexes *indexes)
{
    struct mcr_index *index = indexes->by_state[MCR_INDEX_BUILDING];
    if (!index)
        return false;
    struct mcr_key branch = mcr_key_prefix(index->reached.key, index->depth);
    struct mcr_node *node = mcr_tree_node_at(indexes->counters, branch);
    assert(node && node->has_index && node->members == index);
    build_some(node, 0);
    return true;
}

bool mcr_indexes_collect(struct mcr_indexes *indexes)
{
    struct mcr_index *index = indexes->by_state[MCR_INDEX_DROPPED];
    if (!index)
        return false;
    for (unsigned pages = 0; pages < PAGES_PER_STEP; pages++)
        mcr_btree_free_some(&index->btree);
    if (index->btree.count == 0) {
        leave_state(index);
        mcr_pool_count_malloc(sizeof *index, 0);
        free(index);
    }
    return true;
}

bool mcr_indexes_sweep(struct mcr_indexes *indexes)
{
    struct mcr_index *index = indexes->swept ? indexes->swept : indexes->by_state[MCR_INDEX_BUILT];
    for (unsigned step = 0; index && step < PAGES_PER_STEP; step++) {
        if (indexes->swept_place < index->btree.count) {
            indexes->swept_place = mcr_btree_sweep(&index->btree, indexes->swept_place);
        } else {
            index = index->next;
            indexes->swept_place = 0;
        }
    }
    indexes->swept = index;
    return !index;
}
