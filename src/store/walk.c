#include "store/walk.h"

#include "store/filter.h"
#include "store/lookahead.h"
#include "store/names/names.h"

struct walker {
    struct mcr_tree *tree;
    const struct mcr_walk *walk;
    mcr_level_t path[MCR_TREE_LEVELS_MAX];
    struct mcr_filter filter;
    size_t children; /* that it has stepped to; many walks end in their first leaf */
};

static bool walk_leaf(struct walker *walker, struct mcr_node *node, struct mcr_leaf *leaf,
                      bool bounded)
{
    const struct mcr_walk *walk = walker->walk;
    struct mcr_rows rows = {
        .path = walker->path, .leaf = leaf, .node = node, .value_base = walker->tree->value_base};
    uint8_t kept[MCR_ROWS_MAX];
    mcr_filter_run(&rows, &walk->pattern, bounded ? &walk->after : NULL);
    walker->tree->scanned += MAX(rows.count, 1);
    mcr_filter_rows(&walker->filter, &rows, kept);
    return walk->visit(walk->context, &rows);
}

/* Whether every key under a node matches, given that the path to it does. */
static bool matches_all(const struct walker *walker, struct mcr_node *node)
{
    const struct mcr_pattern *pattern = &walker->walk->pattern;
    unsigned level = node->depth;
    if ((pattern->hides_state && node->may_hold_state) || pattern->depth > level + 1)
        return false;
    if (pattern->depth <= level || mcr_set_has(pattern->stars, level))
        return true;
    return !mcr_set_has(pattern->names, level) && pattern->low[level] == 0 &&
           pattern->high[level] == MCR_LEVEL_MAX && !mcr_node_half(node, true);
}

/*
 * Where single levels follow a range, as in 7-*-1-42, the walk is one seek under each child, and
 * each would wait for memory in turn. Prefetches those from `start` on, and says how far it got.
 */
static mcr_level_t prefetch_seeks(const struct walker *walker, struct mcr_node *node,
                                  mcr_level_t start)
{
    static mcr_level_t keys[MCR_LOCATE_MAX][MCR_TREE_LEVELS_MAX];
    static struct mcr_cursor cursors[MCR_LOCATE_MAX];
    const struct mcr_pattern *pattern = &walker->walk->pattern;
    unsigned depth = node->depth + 1U;
    while (depth < pattern->depth && pattern->low[depth] == pattern->high[depth])
        depth++;
    if (depth == node->depth + 1U)
        return MCR_LEVEL_MAX;

    struct mcr_cursor *pointers[MCR_LOCATE_MAX];
    mcr_level_set_t names = mcr_node_key(node, keys[0]).names;
    names |= node->holds_names ? mcr_set_of(node->depth) : 0;
    names |= pattern->names & mcr_set_of_first(depth) & ~mcr_set_of_first(node->depth + 1U);
    unsigned count = 0;
    mcr_level_t reached;
    do {
        memcpy(keys[count], pattern->low, depth * sizeof(mcr_level_t));
        memcpy(keys[count], walker->path, node->depth * sizeof(mcr_level_t));
        keys[count][node->depth] = reached = start;
        cursors[count].key = (struct mcr_key){keys[count], depth, names};
        pointers[count] = &cursors[count];
    } while (++count < MCR_LOCATE_MAX && mcr_node_next(node, &start) &&
             start <= pattern->high[node->depth]);
    mcr_tree_prefetch_all(walker->tree, pointers, count);
    return reached;
}

static bool walk_node(struct walker *walker, struct mcr_node *node, bool bounded);

/* Tells the visitor of a node that yields no leaf, so that it can end a walk over many such. */
static bool pass_by(const struct walker *walker, struct mcr_node *node)
{
    struct mcr_rows none = {.path = walker->path, .node = node};
    walker->tree->scanned++;
    return walker->walk->visit(walker->walk->context, &none);
}

static bool visit_whole(const struct walker *walker, struct mcr_node *node)
{
    struct mcr_rows all = {.path = walker->path, .node = node, .is_node = node->count > 0};
    walker->tree->scanned++;
    return walker->walk->visit(walker->walk->context, &all);
}

static bool name_fits(const struct walker *walker, unsigned level, mcr_level_t id)
{
    const struct mcr_pattern *pattern = &walker->walk->pattern;
    return !mcr_pattern_is_span(pattern, level) ||
           mcr_span_holds(pattern, level, mcr_names_text(walker->tree->names, id));
}

/*
 * `bounded` says that the path so far is a proper prefix of the key to start after, and that the
 * parent holds that key's kind of level.
 */
static bool walk_child(struct walker *walker, struct mcr_node *parent, mcr_child_t child,
                       bool bounded)
{
    if (!mcr_child_is_node(child))
        return walk_leaf(walker, parent, mcr_child_leaf(child), bounded);
    const struct mcr_walk *walk = walker->walk;
    struct mcr_node *node = mcr_child_node(child);
    walker->path[parent->depth] = node->level;
    if (parent->holds_names && !name_fits(walker, parent->depth, node->level))
        return pass_by(walker, node);
    bounded = bounded && node->level == walk->after.levels[parent->depth] &&
              node->depth < walk->after.depth;
    if (walk->totals_from > 0 && node->depth >= walk->totals_from && !bounded &&
        !node->may_hold_state && matches_all(walker, node))
        return visit_whole(walker, node);
    if (!bounded && walk->take_node && matches_all(walker, node) &&
        walk->take_node(walk->context, node))
        return true;
    bool go_on = walk_node(walker, node, bounded);
    if (walk->leave_node)
        walk->leave_node(walk->context, node);
    return go_on;
}

/*
 * Walks the children of one kind that the pattern's range allows, and sets `*found` if there was
 * one. The first may be a leaf that starts below the range.
 */
static bool walk_half(struct walker *walker, struct mcr_node *half, bool bounded, bool *found)
{
    const struct mcr_walk *walk = walker->walk;
    bool restricted = half->depth < walk->pattern.depth;
    mcr_level_t low = restricted ? walk->pattern.low[half->depth] : 0;
    mcr_level_t high = restricted ? walk->pattern.high[half->depth] : MCR_LEVEL_MAX;
    if (bounded)
        low = MAX(low, walk->after.levels[half->depth]);
    if (low >= high) {
        mcr_child_t only = low == high ? mcr_node_find(half, low) : NULL;
        *found |= only != NULL;
        return !only || walk_child(walker, half, only, bounded);
    }

    mcr_level_t start = low;
    mcr_child_t child = mcr_node_floor(half, &start);
    if (!child || (mcr_child_is_node(child) && start < low)) {
        start = low;
        child = mcr_node_next(half, &start);
    }
    if (!child || start > high)
        return true;
    *found = true;
    struct mcr_lookahead ahead;
    mcr_lookahead_begin(&ahead, half, child, start, high);
    mcr_level_t prefetched = start;
    while ((child = mcr_lookahead_next(&ahead, walker->children++, &start))) {
        if (start > prefetched && mcr_child_is_node(child))
            prefetched = prefetch_seeks(walker, half, start);
        uint64_t changes = walker->tree->changes;
        if (!walk_child(walker, half, child, bounded && start <= low))
            return false;
        if (walker->tree->changes != changes)
            mcr_lookahead_forget(&ahead);
    }
    return true;
}

/* Numbers sort before names, so a key to start after that has a name here skips all numbers. */
static bool walk_node(struct walker *walker, struct mcr_node *node, bool bounded)
{
    const struct mcr_pattern *pattern = &walker->walk->pattern;
    bool takes_any = node->depth >= pattern->depth || mcr_set_has(pattern->stars, node->depth);
    bool takes_names = mcr_set_has(pattern->names, node->depth);
    bool starts_in_names = bounded && mcr_set_has(walker->walk->after.names, node->depth);
    struct mcr_node *numbers = mcr_node_half(node, false);
    struct mcr_node *names = mcr_node_half(node, true);
    bool found = false;
    if (numbers && !takes_names && !starts_in_names && !walk_half(walker, numbers, bounded, &found))
        return false;
    if (names && (takes_any || takes_names) && !walk_half(walker, names, starts_in_names, &found))
        return false;
    return found || pass_by(walker, node);
}

bool mcr_walk(struct mcr_tree *tree, const struct mcr_walk *walk)
{
    struct walker walker;
    walker.tree = tree;
    walker.walk = walk;
    walker.children = 0;
    walker.filter.tree = tree;
    walker.filter.pattern = &walk->pattern;
    walker.filter.has_verdicts = false;
    return walk_node(&walker, &tree->root, walk->after.depth > 0);
}

void mcr_walk_reached(const struct mcr_rows *rows, struct mcr_entry *entry)
{
    if (rows->leaf) {
        struct mcr_rows last = *rows;
        uint8_t number = (uint8_t)(rows->leaf->count - 1);
        last.numbers = &number;
        entry->key = mcr_rows_get(&last, 0, entry->levels, &entry->value);
        return;
    }
    /* A key under the node that sorts after all of its own. */
    entry->key = mcr_node_key(rows->node, entry->levels);
    entry->key.names |= mcr_set_of(entry->key.depth);
    entry->levels[entry->key.depth++] = MCR_LEVEL_MAX;
}

static bool take_first(void *context, const struct mcr_rows *rows)
{
    struct mcr_entry *entry = context;
    if (rows->count > 0)
        entry->key = mcr_rows_get(rows, 0, entry->levels, &entry->value);
    return rows->count == 0;
}

bool mcr_walk_next(struct mcr_tree *tree, struct mcr_pattern pattern, struct mcr_entry *entry)
{
    struct mcr_walk walk = {
        .pattern = pattern, .after = entry->key, .visit = take_first, .context = entry};
    return !mcr_walk(tree, &walk);
}
