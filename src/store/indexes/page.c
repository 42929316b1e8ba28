#include "store/indexes/page.h"

#include "base/log.h"

enum {
    UNSORTED_TO_PREFETCH = 4 /* with fewer, most of a page's names are not needed */
};

static struct mcr_table scratch;

/* A leaf's first column cannot mix numbers and names, so the member is in the second. */
static struct mcr_key key_of(const struct mcr_member *member, mcr_level_t levels[2])
{
    levels[0] = 0;
    levels[1] = member->level;
    return (struct mcr_key){levels, 2, member->is_name ? mcr_set_of(1) : 0};
}

static void add_to_scratch(const struct mcr_member *member)
{
    mcr_level_t levels[2];
    unsigned row = scratch.count;
    mcr_table_insert(&scratch, row, key_of(member, levels), 0);
    mcr_table_set_amount(&scratch, row, member->value);
}

static void move_to_scratch(struct mcr_leaf *leaf)
{
    mcr_leaf_unpack(leaf, &scratch);
    mcr_leaf_free(leaf);
}

static struct mcr_leaf *pack(unsigned from, unsigned to)
{
    return mcr_leaf_pack(&scratch, from, to, 0, mcr_leaf_spare_rows(to - from));
}

struct mcr_page mcr_page_new(const struct mcr_member *member)
{
    mcr_table_clear(&scratch);
    add_to_scratch(member);
    return (struct mcr_page){pack(0, 1), 1};
}

void mcr_page_add(struct mcr_page *page, const struct mcr_member *member)
{
    mcr_level_t levels[2];
    struct mcr_key key = key_of(member, levels);
    struct mcr_leaf *leaf = page->leaf;
    if (mcr_leaf_accepts(leaf, key, member->value)) {
        page->leaf = mcr_leaf_insert(leaf, leaf->count, key, member->value);
        if (page->leaf != leaf)
            mcr_leaf_free(leaf);
        return;
    }
    mcr_table_clear(&scratch);
    move_to_scratch(leaf);
    add_to_scratch(member);
    page->leaf = pack(0, scratch.count);
}

unsigned mcr_page_find(const struct mcr_page *page, const struct mcr_member *member)
{
    const struct mcr_leaf *leaf = page->leaf;
    struct mcr_column column = leaf->columns[1];
    const uint8_t *cell = mcr_leaf_row(leaf, 0) + column.offset;
    uint64_t mask = mcr_mask(column.bits) << column.shift;
    uint64_t wanted = (member->level ^ column.base) << column.shift;
    size_t stride = leaf->stride;
#pragma GCC unroll 4
    for (unsigned row = 0, count = leaf->count; row < count; row++, cell += stride)
        if ((mcr_load64(cell) & mask) == wanted &&
            mcr_page_member(page, row).is_name == member->is_name)
            return row;
    mcr_die("an index has lost a member");
}

void mcr_page_remove(struct mcr_page *page, const struct mcr_member *member)
{
    uint8_t row = (uint8_t)mcr_page_find(page, member);
    mcr_leaf_remove(page->leaf, &row, 1);
    page->sorted -= row < page->sorted;
}

/* Only ties need their names. */
static void prefetch_names(const struct mcr_page *page, const struct mcr_names *names)
{
    struct mcr_member members[MCR_PAGE_ROWS];
    size_t ties = 0;
    for (unsigned row = 1; row < page->leaf->count; row++) {
        members[ties] = mcr_page_member(page, row);
        ties += mcr_amount_compare(members[ties].value, mcr_leaf_amount(page->leaf, row - 1)) == 0;
    }
    mcr_members_prefetch(names, members, ties);
}

/* The row among the sorted ones at which a member belongs. */
static unsigned find_place(const struct mcr_page *page, const struct mcr_collation *collation,
                           const struct mcr_member *member)
{
    unsigned low = mcr_page_count_below(page, member->value, false);
    if (low == page->sorted ||
        mcr_amount_compare(mcr_leaf_amount(page->leaf, low), member->value) != 0)
        return low;
    struct mcr_digits rooms[2];
    struct mcr_sort_key key = mcr_sort_key_of(collation, member, &rooms[0]);
    for (unsigned high = mcr_page_count_below(page, member->value, true); low < high;) {
        unsigned middle = (low + high) / 2;
        struct mcr_member tie = mcr_page_member(page, middle);
        struct mcr_sort_key other = mcr_sort_key_of(collation, &tie, &rooms[1]);
        if (mcr_sort_key_precedes(&other, &key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void mcr_page_sort(struct mcr_page *page, const struct mcr_collation *collation)
{
    struct mcr_leaf *leaf = page->leaf;
    if (leaf->names && leaf->count - page->sorted >= UNSORTED_TO_PREFETCH)
        prefetch_names(page, collation->names);
    for (; page->sorted < leaf->count; page->sorted++) {
        struct mcr_member member = mcr_page_member(page, page->sorted);
        mcr_leaf_move_row(leaf, page->sorted, find_place(page, collation, &member));
    }
}

struct mcr_page mcr_page_split(struct mcr_page *page)
{
    mcr_table_clear(&scratch);
    move_to_scratch(page->leaf);
    unsigned half = scratch.count / 2;
    *page = (struct mcr_page){pack(0, half), half};
    return (struct mcr_page){pack(half, scratch.count), scratch.count - half};
}

void mcr_page_merge(struct mcr_page *page, struct mcr_page next)
{
    if (page->sorted == page->leaf->count)
        page->sorted += next.sorted;
    mcr_table_clear(&scratch);
    move_to_scratch(page->leaf);
    move_to_scratch(next.leaf);
    page->leaf = pack(0, scratch.count);
}

unsigned mcr_page_count_below(const struct mcr_page *page, struct mcr_amount value, bool or_equal)
{
    unsigned low = 0;
    for (unsigned count = page->sorted; count > 0;) {
        unsigned half = count / 2;
        bool is_below = mcr_sort_value(mcr_leaf_amount(page->leaf, low + half)) <
                        mcr_sort_value(value) + or_equal;
        low += is_below ? half + 1 : 0;
        count = is_below ? count - half - 1 : half;
    }
    return low;
}
