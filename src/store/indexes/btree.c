#include "store/indexes/btree.h"

#include <assert.h>

#include "store/indexes/page.h"
#include "store/leaf_search.h"
#include "store/pool.h"

enum {
    FANOUT = 32,
    HEIGHT_MAX = 16, /* each new level takes FANOUT / 2 times the splits of the one before */
    THIN = MCR_PAGE_ROWS / 4,
    PREFETCHED_SIZE = 512,
};

union child {
    struct mcr_btree_node *node;
    struct mcr_page page;
};

/*
 * Child i has the members from bounds[i] up to the next bound. The first bound is not used. A
 * bound outlasts the member that it was taken from, so it owns its text. Nodes are not merged: one
 * goes with its last child.
 */
struct mcr_btree_node {
    unsigned width;
    uint64_t counts[FANOUT];
    union child children[FANOUT];
    struct mcr_sort_key bounds[FANOUT];
};

/* The way from the root to a page. */
struct path {
    struct mcr_btree_node *nodes[HEIGHT_MAX];
    unsigned slots[HEIGHT_MAX];
    struct mcr_page *page;
};

size_t mcr_btree_change_max(void)
{
    return 3 * mcr_pool_cost(MCR_PAGE_SIZE_MAX) + mcr_pool_cost(MCR_NAME_SIZE_MAX) +
           HEIGHT_MAX / 2 * mcr_pool_cost(sizeof(struct mcr_btree_node));
}

static void free_bound(struct mcr_sort_key *bound)
{
    if (bound->text.text)
        mcr_pool_free((char *)bound->text.text, bound->text.length);
    bound->text.text = NULL;
}

static struct mcr_sort_key make_bound(const struct mcr_btree *btree, struct mcr_member member)
{
    struct mcr_digits room;
    struct mcr_sort_key bound = mcr_sort_key_of(&btree->collation, &member, &room);
    if (bound.text.text)
        bound.text.text =
            memcpy(mcr_pool_alloc(bound.text.length), bound.text.text, bound.text.length);
    return bound;
}

static unsigned slot_for(const struct mcr_btree_node *node, const struct mcr_sort_key *key)
{
    unsigned slot = 0;
    for (unsigned count = node->width; count > 1; count -= count / 2)
        slot += -(unsigned)!mcr_sort_key_precedes(key, &node->bounds[slot + count / 2]) & count / 2;
    return slot;
}

/* Takes one level of a path, and prefetches the next unless that is near the root. */
MCR_INLINE void descend(const struct mcr_btree *btree, const struct mcr_sort_key *key,
                        struct path *path, unsigned level)
{
    struct mcr_btree_node *node = level > 0 ? path->nodes[level] : btree->root;
    path->nodes[level] = node;
    path->slots[level] = slot_for(node, key);
    union child *child = &node->children[path->slots[level]];
    if (level + 1 >= btree->height) {
        path->page = &child->page;
        mcr_prefetch(child->page.leaf, PREFETCHED_SIZE);
        return;
    }
    path->nodes[level + 1] = child->node;
    if (level > 0)
        mcr_prefetch(child->node, sizeof *node * 3 / 4);
}

static void seek_key(const struct mcr_btree *btree, const struct mcr_sort_key *key,
                     struct path *path)
{
    unsigned level = 0;
    do
        descend(btree, key, path, level);
    while (++level < btree->height);
}

static void seek_member(const struct mcr_btree *btree, const struct mcr_member *member,
                        struct path *path)
{
    struct mcr_digits room;
    struct mcr_sort_key key = mcr_sort_key_of(&btree->collation, member, &room);
    seek_key(btree, &key, path);
}

void mcr_btree_prefetch_all(struct mcr_btree *const *btrees, const struct mcr_member *members,
                            unsigned count)
{
    struct mcr_digits rooms[MCR_LOCATE_MAX];
    struct mcr_sort_key keys[MCR_LOCATE_MAX];
    struct path paths[MCR_LOCATE_MAX];
    unsigned height = 0;
    static_assert(MCR_LOCATE_MAX <= MCR_UNPACKED_NAMES_MAX, "the keys borrow their names");
    for (unsigned i = 0; i < count; i++) {
        keys[i] = mcr_sort_key_of(&btrees[i]->collation, &members[i], &rooms[i]);
        height = MAX(height, btrees[i]->height);
    }
    for (unsigned level = 0; level < height; level++)
        for (unsigned i = 0; i < count; i++)
            if (level < btrees[i]->height)
                descend(btrees[i], &keys[i], &paths[i], level);
}

/* Returns the row that has the place, once the page is sorted. */
static unsigned seek_place(const struct mcr_btree *btree, uint64_t place, struct path *path)
{
    assert(place < btree->count);
    union child root = {.node = btree->root};
    union child *child = &root;
    unsigned level = 0;
    do {
        unsigned slot = 0;
        while (place >= child->node->counts[slot])
            place -= child->node->counts[slot++];
        path->nodes[level] = child->node;
        path->slots[level] = slot;
        child = &child->node->children[slot];
    } while (++level < btree->height);
    path->page = &child->page;
    return (unsigned)place;
}

static uint64_t count_first(const struct mcr_btree_node *node, unsigned slots)
{
    uint64_t count = 0;
    for (unsigned slot = 0; slot < slots; slot++)
        count += node->counts[slot];
    return count;
}

/* Sorts the page, and returns the place of its first member. */
static uint64_t open_page(const struct mcr_btree *btree, const struct path *path)
{
    uint64_t place = 0;
    for (unsigned level = 0; level < btree->height; level++)
        place += count_first(path->nodes[level], path->slots[level]);
    mcr_page_sort(path->page, &btree->collation);
    return place;
}

static void count_change(struct mcr_btree *btree, const struct path *path, int64_t change)
{
    btree->count += (uint64_t)change;
    for (unsigned level = 0; level < btree->height; level++)
        path->nodes[level]->counts[path->slots[level]] += (uint64_t)change;
}

/* Moves a node's children from `slot` on to `to_slot` of the same node or another. */
static void move_children(struct mcr_btree_node *to, unsigned to_slot, struct mcr_btree_node *from,
                          unsigned slot)
{
    unsigned count = from->width - slot;
    memmove(&to->counts[to_slot], &from->counts[slot], count * sizeof *to->counts);
    memmove(&to->children[to_slot], &from->children[slot], count * sizeof *to->children);
    memmove(&to->bounds[to_slot], &from->bounds[slot], count * sizeof *to->bounds);
    from->width = slot;
    to->width = to_slot + count;
}

/* Puts a new root above the only child. */
static void add_root(struct mcr_btree *btree, union child child)
{
    assert(btree->height < HEIGHT_MAX);
    struct mcr_btree_node *root = mcr_pool_alloc(sizeof *root);
    root->width = 1;
    root->counts[0] = btree->count;
    root->children[0] = child;
    root->bounds[0] = (struct mcr_sort_key){0};
    btree->root = root;
    btree->height++;
}

/* Adds a child that has taken the last `count` members of the one at `slot`. */
static void add_after(struct mcr_btree_node *node, unsigned slot, union child child, uint64_t count,
                      struct mcr_sort_key bound)
{
    move_children(node, slot + 2, node, slot + 1);
    node->counts[slot] -= count;
    node->counts[slot + 1] = count;
    node->children[slot + 1] = child;
    node->bounds[slot + 1] = bound;
}

/* Splits a page, and then each node above it that has become full. */
static void split(struct mcr_btree *btree, const struct path *path)
{
    mcr_page_sort(path->page, &btree->collation);
    union child upper = {.page = mcr_page_split(path->page)};
    uint64_t count = upper.page.leaf->count;
    struct mcr_sort_key bound = make_bound(btree, mcr_page_member(&upper.page, 0));
    for (unsigned level = btree->height; level-- > 0;) {
        struct mcr_btree_node *node = path->nodes[level];
        add_after(node, path->slots[level], upper, count, bound);
        if (node->width < FANOUT)
            return;
        upper.node = mcr_pool_alloc(sizeof *node);
        move_children(upper.node, 0, node, FANOUT / 2);
        count = count_first(upper.node, upper.node->width);
        bound = upper.node->bounds[0];
        upper.node->bounds[0].text.text = NULL;
    }
    add_root(btree, (union child){.node = btree->root});
    add_after(btree->root, 0, upper, count, bound);
}

static void add_at(struct mcr_btree *btree, const struct path *path,
                   const struct mcr_member *member)
{
    mcr_page_add(path->page, member);
    count_change(btree, path, 1);
    if (path->page->leaf->count == MCR_PAGE_ROWS)
        split(btree, path);
}

void mcr_btree_add(struct mcr_btree *btree, const struct mcr_member *member)
{
    if (btree->count == 0) {
        btree->count = 1;
        add_root(btree, (union child){.page = mcr_page_new(member)});
        return;
    }
    struct path path;
    seek_member(btree, member, &path);
    add_at(btree, &path, member);
}

static void remove_child(struct mcr_btree_node *node, unsigned slot)
{
    free_bound(&node->bounds[slot]);
    move_children(node, slot, node, slot + 1);
    free_bound(&node->bounds[0]);
}

/* Frees a page whose members are no longer counted, and the nodes that this leaves of no use. */
static void drop_page(struct mcr_btree *btree, const struct path *path)
{
    mcr_leaf_free(path->page->leaf);
    for (unsigned level = btree->height; level-- > 0;) {
        remove_child(path->nodes[level], path->slots[level]);
        if (path->nodes[level]->width > 0)
            break;
        mcr_pool_free(path->nodes[level], sizeof(struct mcr_btree_node));
    }
    if (btree->count == 0)
        *btree = (struct mcr_btree){.collation = btree->collation};
    while (btree->height > 1 && btree->root->width == 1) {
        struct mcr_btree_node *root = btree->root;
        btree->root = root->children[0].node;
        btree->height--;
        mcr_pool_free(root, sizeof *root);
    }
}

/* Whether the page at `slot` has taken in the next. The result is well short of a split. */
static bool merge_with_next(struct mcr_btree_node *node, unsigned slot)
{
    if (slot + 1 >= node->width ||
        node->counts[slot] + node->counts[slot + 1] > MCR_PAGE_ROWS - THIN)
        return false;
    mcr_page_merge(&node->children[slot].page, node->children[slot + 1].page);
    node->counts[slot] += node->counts[slot + 1];
    remove_child(node, slot + 1);
    return true;
}

static void shrink(struct mcr_btree *btree, const struct path *path)
{
    struct mcr_btree_node *node = path->nodes[btree->height - 1];
    unsigned slot = path->slots[btree->height - 1];
    if (node->counts[slot] == 0)
        drop_page(btree, path);
    else if (!merge_with_next(node, slot) && slot > 0)
        merge_with_next(node, slot - 1);
}

/* True if the page is left thin. */
static bool remove_at(struct mcr_btree *btree, const struct path *path,
                      const struct mcr_member *member)
{
    mcr_page_remove(path->page, member);
    count_change(btree, path, -1);
    return path->page->leaf->count < THIN;
}

void mcr_btree_remove(struct mcr_btree *btree, const struct mcr_member *member)
{
    struct path path;
    seek_member(btree, member, &path);
    if (remove_at(btree, &path, member))
        shrink(btree, &path);
}

/* Both pages are sought side by side, so that their cache misses overlap. */
void mcr_btree_change(struct mcr_btree *btree, const struct mcr_member *member,
                      struct mcr_amount value)
{
    struct mcr_member changed = {value, member->level, member->is_name};
    struct mcr_digits room;
    struct mcr_sort_key key = mcr_sort_key_of(&btree->collation, member, &room);
    struct mcr_sort_key changed_key = key;
    changed_key.value = mcr_sort_value(value);
    struct path from;
    struct path to;
    unsigned level = 0;
    do {
        descend(btree, &key, &from, level);
        descend(btree, &changed_key, &to, level);
    } while (++level < btree->height);
    bool is_thin = remove_at(btree, &from, member);
    add_at(btree, &to, &changed);
    if (is_thin) {
        seek_member(btree, member, &from);
        shrink(btree, &from);
    }
}

uint64_t mcr_btree_place(struct mcr_btree *btree, const struct mcr_member *member)
{
    struct path path;
    seek_member(btree, member, &path);
    uint64_t first = open_page(btree, &path);
    return first + mcr_page_find(path.page, member);
}

uint64_t mcr_btree_count_below(struct mcr_btree *btree, struct mcr_amount value, bool or_equal)
{
    if (btree->count == 0)
        return 0;
    struct mcr_sort_key key = mcr_sort_key_beside(value, or_equal);
    struct path path;
    seek_key(btree, &key, &path);
    uint64_t first = open_page(btree, &path);
    return first + mcr_page_count_below(path.page, value, or_equal);
}

void mcr_btree_read(struct mcr_btree *btree, uint64_t from, size_t count,
                    struct mcr_member *members)
{
    for (size_t done = 0; done < count;) {
        struct path path;
        unsigned row = seek_place(btree, from + done, &path);
        mcr_page_sort(path.page, &btree->collation);
        for (; row < path.page->leaf->count && done < count; row++)
            members[done++] = mcr_page_member(path.page, row);
    }
}

void mcr_btree_free_some(struct mcr_btree *btree)
{
    if (btree->count == 0)
        return;
    struct path path;
    seek_place(btree, btree->count - 1, &path);
    count_change(btree, &path, -(int64_t)path.page->leaf->count);
    drop_page(btree, &path);
}

uint64_t mcr_btree_sweep(struct mcr_btree *btree, uint64_t place)
{
    struct path path;
    unsigned row = seek_place(btree, place, &path);
    struct mcr_leaf *leaf = mcr_pool_move(path.page->leaf, mcr_leaf_size(path.page->leaf));
    path.page->leaf = leaf;
    for (unsigned level = btree->height; level-- > 0;) {
        struct mcr_name *text = &path.nodes[level]->bounds[path.slots[level]].text;
        if (text->text)
            text->text = mcr_pool_move((char *)text->text, text->length);
        struct mcr_btree_node **link =
            level > 0 ? &path.nodes[level - 1]->children[path.slots[level - 1]].node : &btree->root;
        *link = mcr_pool_move(*link, sizeof **link);
    }
    return place - row + leaf->count;
}
