#include "store/walk.h"

#include "store/leaf_search.h"
#include "store/names/names.h"

#define PREFETCHED_SIZE_MAX ((size_t)4096)

struct walker {
    struct mcr_tree *tree;
    const struct mcr_walk *walk;
    mcr_level_t mark; /* of the sketches that are to be hidden; MCR_NO_NAME if there are none */
    mcr_level_t path[MCR_TREE_LEVELS_MAX];
};

#define FOUR(n) (n), (n) + 1, (n) + 2, (n) + 3
#define SIXTEEN(n) FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN((n) + 16), SIXTEEN((n) + 32), SIXTEEN((n) + 48)

static const uint8_t every_row[MCR_ROWS_MAX] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
                                                SIXTY_FOUR(192)};

/* Narrows the rows, into `kept`, to those with a level from `low` to `high`. */
static void keep_range(struct mcr_rows *rows, uint8_t *kept, unsigned level, mcr_level_t low,
                       mcr_level_t high)
{
    const struct mcr_leaf *leaf = rows->leaf;
    struct mcr_column column = leaf->columns[level - leaf->first];
    mcr_level_t top = column.base | mcr_mask(column.bits);
    if (low <= column.base && top <= high)
        return;
    const uint8_t *first_row = mcr_leaf_row(leaf, 0);
    const uint8_t *numbers = rows->numbers;
    size_t stride = leaf->stride;
    unsigned offered = low <= top && column.base <= high ? rows->count : 0;
    unsigned count = 0;
    for (unsigned i = 0; i < offered; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): rows->count of them are set */
        uint8_t number = numbers[i];
        kept[count] = number;
        /* Each row is written and only a match is counted, so that nothing is mispredicted. */
        count += mcr_column_read(column, first_row + number * stride) - low <= high - low;
    }
    rows->numbers = kept;
    rows->count = count;
}

static void keep_deep(struct mcr_rows *rows, uint8_t *kept, unsigned depth)
{
    unsigned count = 0;
    for (unsigned i = 0; i < rows->count; i++) {
        kept[count] = rows->numbers[i];
        count += mcr_leaf_depth(rows->leaf, rows->numbers[i]) >= depth;
    }
    rows->numbers = kept;
    rows->count = count;
}

/* Keeps the rows whose name at that level lies in the pattern's span. */
static void keep_span(const struct walker *walker, struct mcr_rows *rows, uint8_t *kept,
                      unsigned level)
{
    mcr_level_t last_id = MCR_NO_NAME;
    bool holds = false;
    unsigned count = 0;
    for (unsigned i = 0; i < rows->count; i++) {
        mcr_level_t id = mcr_leaf_level(rows->leaf, rows->numbers[i], level);
        if (id != last_id)
            holds = mcr_span_holds(&walker->walk->pattern, level,
                                   mcr_names_text(walker->tree->names, id));
        last_id = id;
        kept[count] = rows->numbers[i];
        count += holds;
    }
    rows->numbers = kept;
    rows->count = count;
}

static bool has_level(const struct mcr_rows *rows, struct mcr_column column, mcr_level_t level)
{
    if ((level ^ column.base) & ~mcr_mask(column.bits))
        return false;
    const uint8_t *cells = mcr_leaf_row(rows->leaf, 0) + column.offset;
    size_t stride = rows->leaf->stride;
    uint64_t mask = mcr_mask(column.bits) << column.shift;
    uint64_t wanted = (level ^ column.base) << column.shift;
    for (unsigned i = 0; i < rows->count; i++)
        if ((mcr_load64(cells + rows->numbers[i] * stride) & mask) == wanted)
            return true;
    return false;
}

/* Drops the words of sketches that have the mark at that level. */
static void drop_words(const struct walker *walker, struct mcr_rows *rows, uint8_t *kept,
                       unsigned level)
{
    const struct mcr_leaf *leaf = rows->leaf;
    bool is_above = level < leaf->first;
    if (is_above ? walker->path[level] != walker->mark
                 : !has_level(rows, leaf->columns[level - leaf->first], walker->mark))
        return;
    unsigned count = 0;
    for (unsigned i = 0; i < rows->count; i++) {
        uint8_t row = rows->numbers[i];
        struct mcr_key shape = mcr_key_of_shape(NULL, mcr_leaf_shape(leaf, row));
        kept[count] = row;
        count += shape.depth != level + 2 || !mcr_set_has(shape.names, level) ||
                 mcr_set_has(shape.names, level + 1) ||
                 mcr_leaf_level(leaf, row, level + 1) >= MCR_SKETCH_WORDS ||
                 (!is_above && mcr_leaf_level(leaf, row, level) != walker->mark);
    }
    rows->numbers = kept;
    rows->count = count;
}

static void drop_buckets(struct mcr_rows *rows, uint8_t *kept)
{
    unsigned count = 0;
    for (unsigned i = 0; i < rows->count; i++) {
        uint8_t row = rows->numbers[i];
        kept[count] = row;
        count += mcr_leaf_fraction(rows->leaf, row) != MCR_BUCKET_TAG;
    }
    rows->numbers = kept;
    rows->count = count;
}

static void drop_state(const struct walker *walker, struct mcr_rows *rows, uint8_t *kept)
{
    const struct mcr_leaf *leaf = rows->leaf;
    if (leaf->may_have_tags)
        drop_buckets(rows, kept);
    unsigned shortest = MAX(leaf->shape_bytes > 0 ? leaf->first + 1U : leaf->width, 3U);
    for (unsigned depth = shortest; walker->mark != MCR_NO_NAME && depth <= leaf->width; depth++)
        if (mcr_set_has(leaf->names, depth - 2))
            drop_words(walker, rows, kept, depth - 2);
}

/* The rows are all deep enough, and their levels are within the pattern's ranges. */
static void keep_by_names(const struct walker *walker, struct mcr_rows *rows, uint8_t *kept)
{
    const struct mcr_pattern *pattern = &walker->walk->pattern;
    const struct mcr_leaf *leaf = rows->leaf;
    for (unsigned level = leaf->first; level < pattern->depth && rows->count > 0; level++) {
        if (!mcr_set_has(pattern->stars, level))
            *rows = mcr_rows_of_kind(rows, level, mcr_set_has(pattern->names, level), kept);
        if (mcr_pattern_is_span(pattern, level))
            keep_span(walker, rows, kept, level);
    }
}

/* Sets `rows` to the run that the first column allows, and `walk->after` if it is `bounded`. */
static void keep_run(struct mcr_rows *rows, const struct mcr_walk *walk, bool bounded)
{
    const struct mcr_leaf *leaf = rows->leaf;
    unsigned from = 0;
    unsigned to = leaf->count;
    if (leaf->first < walk->pattern.depth) {
        mcr_level_t high = walk->pattern.high[leaf->first];
        from = mcr_leaf_first_from(leaf, walk->pattern.low[leaf->first]);
        to = high < MCR_LEVEL_MAX ? mcr_leaf_first_from(leaf, high + 1) : to;
    }
    if (bounded) {
        unsigned row = 0;
        bool same = mcr_leaf_search(leaf, walk->after, &row) == MCR_COUNTER;
        from = MIN(MAX(from, row + same), to);
    }
    rows->numbers = every_row + from;
    rows->count = walk->pattern.depth <= leaf->width ? to - from : 0;
}

/* Narrows the rows by the pattern's levels from `from` on. There are none if it is too deep. */
MCR_INLINE void keep_matches(const struct walker *walker, struct mcr_rows *rows, uint8_t *kept,
                             unsigned from)
{
    const struct mcr_pattern *pattern = &walker->walk->pattern;
    const struct mcr_leaf *leaf = rows->leaf;
    for (unsigned level = from; level < pattern->depth && rows->count > 0; level++)
        keep_range(rows, kept, level, pattern->low[level], pattern->high[level]);
    if (leaf->shape_bytes > 0 && pattern->depth > leaf->first + 1U)
        keep_deep(rows, kept, pattern->depth);
    if (leaf->names | pattern->names)
        keep_by_names(walker, rows, kept);
    if (pattern->hides_state)
        drop_state(walker, rows, kept);
}

static bool walk_leaf(struct walker *walker, struct mcr_node *node, struct mcr_leaf *leaf,
                      bool bounded)
{
    const struct mcr_walk *walk = walker->walk;
    struct mcr_rows rows = {
        .path = walker->path, .leaf = leaf, .node = node, .value_base = walker->tree->value_base};
    uint8_t kept[MCR_ROWS_MAX];
    keep_run(&rows, walk, bounded);
    walker->tree->scanned += MAX(rows.count, 1);
    keep_matches(walker, &rows, kept, leaf->first + 1U);
    return walk->visit(walk->context, &rows);
}

/* Whether every key under a node matches, given that the path to it does. */
static bool matches_all(const struct walker *walker, struct mcr_node *node)
{
    const struct mcr_pattern *pattern = &walker->walk->pattern;
    unsigned level = node->depth;
    if (pattern->hides_state || pattern->depth > level + 1)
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
static mcr_level_t look_ahead(const struct walker *walker, struct mcr_node *node, mcr_level_t start)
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
    if (!bounded && walk->take_node && matches_all(walker, node) &&
        walk->take_node(walk->context, node))
        return true;
    bool go_on = walk_node(walker, node, bounded);
    if (walk->leave_node)
        walk->leave_node(walk->context, node);
    return go_on;
}

/* As mcr_node_next. If that is a leaf, it is taken to be as large as the one before it. */
static mcr_child_t prefetch_next(const struct mcr_node *half, mcr_child_t leaf, mcr_level_t *start)
{
    mcr_child_t next = mcr_node_next(half, start);
    if (next && !mcr_child_is_node(next))
        mcr_prefetch(next, MIN(mcr_leaf_size(mcr_child_leaf(leaf)), PREFETCHED_SIZE_MAX));
    return next;
}

/*
 * Walks the children of one kind that the pattern's range allows, and sets `*found` if there was
 * one. The first may be a leaf that starts below the range. The next child is looked up early, to
 * be prefetched, and again if a callback has changed the tree meanwhile.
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
    for (mcr_level_t first = start, prefetched = start; child && start <= high;) {
        *found = true;
        if (start > prefetched && mcr_child_is_node(child))
            prefetched = look_ahead(walker, half, start);
        /* Many walks end in their first leaf, so only the later ones fetch their successor. */
        bool peeks = start > first && !mcr_child_is_node(child);
        mcr_level_t next_start = start;
        mcr_child_t next = peeks ? prefetch_next(half, child, &next_start) : NULL;
        uint64_t changes = walker->tree->changes;
        if (!walk_child(walker, half, child, bounded && start <= low))
            return false;
        if (!peeks || walker->tree->changes != changes) {
            next_start = start;
            next = mcr_node_next(half, &next_start);
        }
        child = next;
        start = next_start;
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
    walker.mark = MCR_NO_NAME;
    if (walk->pattern.hides_state && tree->names->sketch_id)
        walker.mark = tree->names->sketch_id - 1;
    return walk_node(&walker, &tree->root, walk->after.depth > 0);
}

void mcr_walk_reached(const struct mcr_rows *rows, struct mcr_entry *entry)
{
    if (rows->leaf) {
        struct mcr_rows last = *rows;
        last.numbers = &every_row[rows->leaf->count - 1];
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
