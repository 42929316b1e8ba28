/* A large branch is read through its index. A small one is copied, and sorted where it is read. */
#include "store/indexes/sorted.h"

#include <stdlib.h>

#include "store/internal.h"

/* The members of the small branch that is open. */
static struct {
    struct mcr_collation collation;
    unsigned depth; /* of the branch */
    unsigned count;
    struct mcr_member members[MCR_ROWS_MAX];
} copy;

static bool copy_members(MCR_UNUSED void *context, const struct mcr_rows *rows)
{
    const struct mcr_leaf *leaf = rows->leaf;
    unsigned depth = copy.depth;
    if (rows->count == 0 || leaf->width <= depth)
        return true;
    struct mcr_row_cells cells;
    mcr_rows_read(rows, depth, &cells);
    unsigned count = copy.count;
    bool are_alike = mcr_rows_are_alike(rows);
    struct mcr_key widest = {NULL, leaf->width, leaf->names};
    for (unsigned i = 0, total = rows->count; i < total; i++) {
        unsigned row = rows->numbers[i];
        struct mcr_key shape =
            are_alike ? widest : mcr_key_of_shape(NULL, mcr_leaf_shape(leaf, row));
        struct mcr_amount stored = {cells.values[i], mcr_leaf_fraction(leaf, row)};
        if (shape.depth == depth + 1 && !mcr_is_bucket_tag(stored.fraction))
            copy.members[count++] = (struct mcr_member){mcr_untagged(stored), cells.levels[i],
                                                        mcr_set_has(shape.names, depth)};
    }
    copy.count = count;
    return true;
}

static struct mcr_sorted through(struct mcr_index *index)
{
    return (struct mcr_sorted){index->btree.count, &index->btree};
}

bool mcr_sorted_open(struct mcr_store *store, struct mcr_key branch, struct mcr_sorted *sorted)
{
    struct mcr_node *node = mcr_tree_node_at(&store->counters, branch);
    if (node && (node->has_index || node->count > MCR_ROWS_MAX)) {
        mcr_orders_review(&store->orders, node);
        mcr_index_finish(node);
        if (node->has_index)
            *sorted = through(node->members);
        return node->has_index;
    }
    copy.collation = (struct mcr_collation){&store->names, mcr_store_order(store, branch)};
    copy.depth = branch.depth;
    copy.count = 0;
    mcr_store_scan(store, mcr_key_pattern(branch), MCR_NO_KEY, copy_members, NULL);
    *sorted = (struct mcr_sorted){copy.count, NULL};
    return true;
}

/* The words of a sketch are in no total, even if their own branch has been given an index. */
static bool is_mark(const struct mcr_store *store, struct mcr_key branch)
{
    return branch.depth > 0 && mcr_set_has(branch.names, branch.depth - 1) &&
           branch.levels[branch.depth - 1] + 1 == store->names.sketch_id;
}

bool mcr_sorted_find_index(struct mcr_store *store, struct mcr_key branch,
                           struct mcr_indexed *found)
{
    struct mcr_node *node =
        store->orders.deepest > 0 ? mcr_tree_node_at(&store->counters, branch) : NULL;
    if (!node || is_mark(store, branch))
        return false;
    mcr_orders_review(&store->orders, node);
    struct mcr_index *index = node->has_index ? node->members : NULL;
    if (!index || index->state != MCR_INDEX_BUILT || index->btree.count != node->count)
        return false;
    *found = (struct mcr_indexed){through(index), index->unlike_native == 0};
    return true;
}

uint64_t mcr_sorted_count_below(const struct mcr_sorted *sorted, struct mcr_amount value,
                                bool or_equal)
{
    if (sorted->btree)
        return mcr_btree_count_below(sorted->btree, value, or_equal);
    uint64_t below = 0;
    for (unsigned i = 0; i < copy.count; i++)
        below += mcr_amount_compare(copy.members[i].value, value) < (int)or_equal;
    return below;
}

uint64_t mcr_sorted_place(const struct mcr_sorted *sorted, struct mcr_member member)
{
    if (sorted->btree)
        return mcr_btree_place(sorted->btree, &member);
    uint64_t place = 0;
    for (unsigned i = 0; i < copy.count; i++)
        place += mcr_member_precedes(&copy.collation, &copy.members[i], &member);
    return place;
}

void mcr_sorted_prefetch_places(struct mcr_cursor *const *cursors, unsigned count)
{
    struct mcr_btree *btrees[MCR_LOCATE_MAX];
    struct mcr_member members[MCR_LOCATE_MAX];
    unsigned found = 0;
    for (unsigned i = 0; i < count; i++) {
        const struct mcr_cursor *cursor = cursors[i];
        if (cursor->presence != MCR_COUNTER || !cursor->node->has_index)
            continue;
        btrees[found] = &cursor->node->members->btree;
        members[found++] = mcr_member_of(cursor->key, mcr_leaf_amount(cursor->leaf, cursor->row));
    }
    if (found > 1)
        mcr_btree_prefetch_all(btrees, members, found);
}

static int by_place(const void *a, const void *b)
{
    return mcr_member_precedes(&copy.collation, a, b) ? -1 : a != b;
}

static void swap(struct mcr_member *a, struct mcr_member *b)
{
    struct mcr_member first = *a;
    *a = *b;
    *b = first;
}

/* Quickselect: brings the lowest `wanted` of some members to the front, in any order. */
static void select_lowest(struct mcr_member *members, size_t count, size_t wanted)
{
    struct mcr_member *boundary = members + wanted;
    for (struct mcr_member *low = members, *end = low + count; low < boundary && boundary < end;) {
        struct mcr_member *pivot = end - 1;
        struct mcr_member *split = low;
        swap(pivot, low + (end - low) / 2);
        for (struct mcr_member *member = low; member < pivot; member++)
            if (mcr_member_precedes(&copy.collation, member, pivot))
                swap(member, split++);
        swap(pivot, split);
        if (split < boundary)
            low = split + 1;
        else
            end = split;
    }
}

void mcr_sorted_read(const struct mcr_sorted *sorted, uint64_t from, size_t count,
                     struct mcr_member *members)
{
    if (count == 0)
        return;
    if (sorted->btree) {
        mcr_btree_read(sorted->btree, from, count, members);
        mcr_members_prefetch(sorted->btree->collation.names, members, count);
        return;
    }
    select_lowest(copy.members, copy.count, from);
    select_lowest(&copy.members[from], copy.count - from, count);
    qsort(&copy.members[from], count, sizeof *copy.members, by_place);
    memcpy(members, &copy.members[from], count * sizeof *members);
}
