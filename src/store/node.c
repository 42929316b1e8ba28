#include "store/node.h"

#include <Judy.h>
#include <assert.h>

#include "store/indexes/index.h"
#include "store/judy.h"
#include "store/pool.h"

_Static_assert(sizeof(Word_t) == sizeof(mcr_level_t), "a level is a Judy word");

enum {
    /* A child is remembered only this many cells past its start, so that forgetting it is quick. */
    REACH = 16,
    CELLS_MAX = 1 << 22,
    MOVABLE_CHILDREN_MAX = 1024, /* each must be told that its parent has moved */
};

static void drop_directory(struct mcr_node *node)
{
    mcr_pool_free(node->cells, node->cell_count * sizeof(mcr_child_t));
    node->cells = NULL;
    node->cell_count = 0;
}

static mcr_level_t nth_start(const struct mcr_node *node, size_t nth)
{
    Word_t start = 0;
    JudyLByCount(node->index, nth + 1, &start, PJE0);
    return start;
}

/* Makes a cell about as wide as a typical child. The outer eighths may be outliers. */
static void plan_directory(struct mcr_node *node)
{
    size_t children = node->children;
    size_t outer = children / 8;
    mcr_level_t low = nth_start(node, outer);
    mcr_level_t high = nth_start(node, children - 1 - outer);
    uint64_t spacing = (high - low) / MAX(children - 1 - 2 * outer, (size_t)1);
    unsigned shift = MIN(mcr_bit_width(spacing / 2 + spacing / 64), 63U);
    size_t count = MIN(2 * ((high - low) >> shift) + 4, (size_t)CELLS_MAX);
    uint64_t first_cell = (low >> shift) - MIN(low >> shift, count / 6);

    drop_directory(node);
    node->children_planned = node->children;
    node->cell_shift = (uint8_t)shift;
    node->cell_base = first_cell << shift;
    count = MIN(count - 1, (MCR_LEVEL_MAX >> shift) - first_cell) + 1;
    node->cells = mcr_pool_try(count * sizeof(mcr_child_t));
    if (node->cells) {
        memset(node->cells, 0, count * sizeof(mcr_child_t));
        node->cell_count = (uint32_t)count;
    }
}

static bool directory_is_outdated(const struct mcr_node *node)
{
    uint32_t planned = node->children_planned;
    return node->children > planned + planned / 4 ||
           (node->children > 0 && node->children < planned / 2);
}

static uint64_t first_cell_of(const struct mcr_node *node, mcr_level_t start)
{
    return start < node->cell_base ? 0 : mcr_node_cell(node, start);
}

/* Forgets whatever a change at `start` may have made wrong. */
static void forget(struct mcr_node *node, mcr_level_t start)
{
    uint64_t first = first_cell_of(node, start);
    if (first < node->cell_count)
        memset(&node->cells[first], 0, MIN(node->cell_count - first, REACH) * sizeof(mcr_child_t));
}

struct mcr_node *mcr_node_create(struct mcr_node *parent, mcr_level_t level, bool holds_names)
{
    struct mcr_node *node = mcr_pool_alloc(sizeof *node);
    *node = (struct mcr_node){
        .level = level, .depth = parent->depth + 1, .holds_names = holds_names, .parent = parent};
    mcr_node_attach(parent, level, mcr_node_child(node));
    return node;
}

struct mcr_node *mcr_node_make_half(struct mcr_node *node, bool of_names)
{
    if (!mcr_node_half(node, of_names)) {
        node->twin = mcr_pool_alloc(sizeof *node);
        *node->twin =
            (struct mcr_node){.depth = node->depth, .holds_names = of_names, .parent = node};
        node->twin->has_index = node->has_index;
        if (node->has_index)
            node->twin->members = node->members;
    }
    return mcr_node_half(node, of_names);
}

struct mcr_key mcr_node_key(const struct mcr_node *node, mcr_level_t *levels)
{
    struct mcr_key key = {levels, node->depth, 0};
    for (; node->parent; node = node->parent) {
        const struct mcr_node *parent = node->parent;
        if (node == parent->twin)
            continue;
        levels[parent->depth] = node->level;
        key.names |= parent->holds_names ? mcr_set_of(parent->depth) : 0;
    }
    return key;
}

void mcr_node_free(struct mcr_node *node)
{
    assert(node->children == 0 && !node->cells);
    mcr_index_drop(node);
    if (node->twin)
        mcr_node_free(node->twin);
    mcr_pool_free(node, sizeof *node);
}

void mcr_node_attach(struct mcr_node *node, mcr_level_t start, mcr_child_t child)
{
    assert(mcr_child_is_node(child) ? mcr_child_node(child)->level == start
                                    : mcr_child_leaf(child)->first == node->depth);
    void **slot = mcr_judy_insert(&node->index, start);
    assert(!*slot);
    *slot = child;
    node->top = MAX(node->top, start);
    node->children++;
    forget(node, start);
}

void mcr_node_detach(struct mcr_node *node, mcr_level_t start)
{
    mcr_judy_remove(&node->index, start);
    forget(node, start);
    if (--node->children == 0) {
        drop_directory(node);
        node->children_planned = 0;
    }
}

/* Puts a child in the place of the one that covers `level`, and returns that one. */
static mcr_child_t exchange(struct mcr_node *node, mcr_level_t level, mcr_child_t child)
{
    level = MIN(level, node->top);
    PPvoid_t slot = JudyLLast(node->index, &level, PJE0);
    mcr_child_t old = *slot;
    uint64_t first = first_cell_of(node, level);
    for (uint64_t cell = first; cell < node->cell_count && cell < first + REACH; cell++)
        node->cells[cell] = node->cells[cell] == old ? child : node->cells[cell];
    *slot = child;
    return old;
}

void mcr_node_replace(struct mcr_node *node, mcr_level_t level, struct mcr_leaf *leaf)
{
    mcr_child_t old = exchange(node, level, mcr_leaf_child(leaf));
    assert(!mcr_child_is_node(old) && leaf->first == node->depth);
    mcr_leaf_free(mcr_child_leaf(old));
}

void mcr_node_move_directory(struct mcr_node *node)
{
    node->cells = mcr_pool_move(node->cells, node->cell_count * sizeof(mcr_child_t));
}

static struct mcr_node *move_node(struct mcr_node *node)
{
    mcr_node_move_directory(node);
    if (node->twin)
        node->twin = move_node(node->twin);
    if (node->children > MOVABLE_CHILDREN_MAX)
        return node;
    struct mcr_node *moved = mcr_pool_move(node, sizeof *node);
    if (moved == node)
        return node;
    if (moved->twin)
        moved->twin->parent = moved;
    Word_t start = 0;
    for (PPvoid_t slot = JudyLFirst(moved->index, &start, PJE0); slot;
         slot = JudyLNext(moved->index, &start, PJE0))
        if (mcr_child_is_node(*slot))
            mcr_child_node(*slot)->parent = moved;
    return moved;
}

mcr_child_t mcr_node_move_child(struct mcr_node *node, mcr_level_t start, mcr_child_t child)
{
    mcr_child_t moved = mcr_child_is_node(child)
                            ? mcr_node_child(move_node(mcr_child_node(child)))
                            : mcr_pool_move(child, mcr_leaf_size(mcr_child_leaf(child)));
    if (moved != child)
        exchange(node, start, moved);
    return moved;
}

static mcr_child_t child_in(PPvoid_t slot)
{
    return slot ? *slot : NULL;
}

mcr_child_t mcr_node_floor(const struct mcr_node *node, mcr_level_t *start)
{
    *start = MIN(*start, node->top);
    return child_in(JudyLLast(node->index, start, PJE0));
}

mcr_child_t mcr_node_first(const struct mcr_node *node, mcr_level_t *start)
{
    *start = 0;
    return child_in(JudyLFirst(node->index, start, PJE0));
}

mcr_child_t mcr_node_previous(const struct mcr_node *node, mcr_level_t *start)
{
    return child_in(JudyLPrev(node->index, start, PJE0));
}

mcr_child_t mcr_node_next(const struct mcr_node *node, mcr_level_t *start)
{
    return *start < node->top ? child_in(JudyLNext(node->index, start, PJE0)) : NULL;
}

unsigned mcr_node_followers(const struct mcr_node *node, mcr_level_t start, mcr_level_t high,
                            unsigned most, mcr_child_t *children, mcr_level_t *starts)
{
    /* Judy's slots stand in for the children at first, so that reading them all can overlap. */
    unsigned count = 0;
    for (; count < most && start < MIN(node->top, high); count++) {
        children[count] = (mcr_child_t)JudyLNext(node->index, &start, PJE0);
        starts[count] = start;
        if (!children[count] || start > high)
            break;
    }
    for (unsigned i = 0; i < count; i++)
        children[i] = child_in((PPvoid_t)children[i]);
    return count;
}

mcr_child_t mcr_node_look_up(struct mcr_node *node, mcr_level_t level)
{
    if (directory_is_outdated(node))
        plan_directory(node);
    uint64_t cell = mcr_node_cell(node, level);
    bool has_cell = cell < node->cell_count;
    uint64_t within_cell = has_cell ? mcr_mask(node->cell_shift) : 0;

    /* Asking for the cell's last level also tells whether one child covers all of it. */
    mcr_level_t start = level | within_cell;
    mcr_child_t child = mcr_node_floor(node, &start);
    bool covers_cell = start <= (level & ~within_cell);
    if (child && start > level) {
        start = level;
        child = mcr_node_floor(node, &start);
    }
    if (!child || (mcr_child_is_node(child) && start != level))
        return NULL;
    if (has_cell && (covers_cell || mcr_child_is_node(child)) &&
        cell - first_cell_of(node, start) < REACH)
        node->cells[cell] = child;
    return child;
}
