#include "store/filter.h"

#include "store/lanes.h"
#include "store/leaf_search.h"

#define FOUR(n) (n), (n) + 1, (n) + 2, (n) + 3
#define SIXTEEN(n) FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN((n) + 16), SIXTEEN((n) + 32), SIXTEEN((n) + 48)

static const uint8_t every_row[MCR_ROWS_MAX] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
                                                SIXTY_FOUR(192)};

/* Passed by a row if its word at `offset`, less `low` and under the mask, is at most `span`. */
struct test {
    unsigned offset;
    uint64_t mask;
    uint64_t low;
    uint64_t span;
};

/* A bit for each of up to 64 rows, the first lowest, which is set if the row passes. */
static uint64_t passing(const uint8_t *row, size_t stride, unsigned count, const struct test *test)
{
    const uint8_t *at = row + test->offset;
    mcr_lanes_t bits = {1, 2, 4, 8};
    mcr_lanes_t failed = {0};
    unsigned done = 0;
    for (; done + MCR_LANES <= count; done += MCR_LANES, at += MCR_LANES * stride) {
        mcr_lanes_t words = MCR_LOAD_LANES(at, stride);
        failed |= bits & (mcr_lanes_t)(((words - test->low) & test->mask) > test->span);
        bits <<= MCR_LANES;
    }
    uint64_t all = failed[0] | failed[1] | failed[2] | failed[3];
    for (; done < count; done++, at += stride)
        all |= (uint64_t)(((mcr_load64(at) - test->low) & test->mask) > test->span) << done;
    return ~all & mcr_mask(count);
}

/* Writes `first` plus the place of each set bit, and perhaps junk after them, within 64 bytes. */
static unsigned list_bits(uint64_t bits, unsigned first, uint8_t *numbers)
{
    /* For each group of four bits, the places of those that are set, as bytes. */
    static const uint8_t places[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    unsigned count = 0;
    if (__builtin_popcountll(bits) <= 12) {
        for (; bits; bits &= bits - 1)
            numbers[count++] = (uint8_t)(first + (unsigned)__builtin_ctzll(bits));
        return count;
    }
    for (uint32_t firsts = first * 0x01010101; bits; bits >>= 4, firsts += 0x04040404) {
        uint32_t four;
        memcpy(&four, places[bits % 16], sizeof four);
        four += firsts;
        memcpy(&numbers[count], &four, sizeof four);
        count += (unsigned)__builtin_popcountll(bits % 16);
    }
    return count;
}

/* Narrows a run of rows, into `kept`, to those that pass all tests. */
MCR_VECTORIZED static void keep_passing(struct mcr_rows *rows, uint8_t *kept,
                                        const struct test *tests, unsigned test_count)
{
    const struct mcr_leaf *leaf = rows->leaf;
    unsigned end = rows->numbers[0] + rows->count;
    unsigned count = 0;
    for (unsigned from = rows->numbers[0]; from < end; from += 64) {
        uint64_t bits = UINT64_MAX;
        for (unsigned i = 0; i < test_count && bits; i++)
            bits &=
                passing(mcr_leaf_row(leaf, from), leaf->stride, MIN(end - from, 64U), &tests[i]);
        count += list_bits(bits, from, &kept[count]);
    }
    rows->numbers = kept;
    rows->count = count;
}

/* Narrows a run of rows by the pattern's ranges for the columns after the first. */
static void keep_ranges(const struct mcr_pattern *pattern, struct mcr_rows *rows, uint8_t *kept)
{
    const struct mcr_leaf *leaf = rows->leaf;
    struct test tests[MCR_TREE_LEVELS_MAX];
    unsigned count = 0;
    for (unsigned level = leaf->first + 1U; level < pattern->depth; level++) {
        struct mcr_column column = leaf->columns[level - leaf->first];
        mcr_level_t top = column.base | mcr_mask(column.bits);
        mcr_level_t low = MAX(pattern->low[level], column.base);
        mcr_level_t high = MIN(pattern->high[level], top);
        if (low > high) {
            rows->count = 0;
            return;
        }
        if (low == column.base && high == top)
            continue;
        struct test test = {column.offset, mcr_mask(column.bits) << column.shift,
                            (low - column.base) << column.shift, (high - low) << column.shift};
        /* Single levels in one word are one test. */
        if (count > 0 && tests[count - 1].offset == test.offset &&
            (tests[count - 1].span | test.span) == 0) {
            tests[count - 1].mask |= test.mask;
            tests[count - 1].low |= test.low;
        } else {
            tests[count++] = test;
        }
    }
    if (count > 0)
        keep_passing(rows, kept, tests, count);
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
static void keep_span(struct mcr_filter *filter, struct mcr_rows *rows, uint8_t *kept,
                      unsigned level)
{
    if (rows->count == 0)
        return;
    if (!filter->has_verdicts)
        memset(filter->verdicts, 0, sizeof filter->verdicts);
    filter->has_verdicts = true;
    struct mcr_row_cells cells;
    mcr_rows_read(rows, level, &cells);
    const uint8_t *numbers = rows->numbers;
    unsigned count = 0;
    for (unsigned i = 0, total = rows->count; i < total; i++) {
        mcr_level_t id = cells.levels[i];
        struct mcr_span_verdict *verdict = &filter->verdicts[id % MCR_COUNT(filter->verdicts)];
        if (!MCR_LIKELY(verdict->id == id && verdict->depth == level + 1))
            *verdict = (struct mcr_span_verdict){
                (uint32_t)id, (uint16_t)(level + 1),
                mcr_span_holds(filter->pattern, level, mcr_names_text(filter->tree->names, id))};
        kept[count] = numbers[i];
        count += verdict->holds;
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
static void drop_words(mcr_level_t mark, struct mcr_rows *rows, uint8_t *kept, unsigned level)
{
    const struct mcr_leaf *leaf = rows->leaf;
    bool is_above = level < leaf->first;
    if (is_above ? rows->path[level] != mark
                 : !has_level(rows, leaf->columns[level - leaf->first], mark))
        return;
    unsigned count = 0;
    for (unsigned i = 0; i < rows->count; i++) {
        uint8_t row = rows->numbers[i];
        struct mcr_key shape = mcr_key_of_shape(NULL, mcr_leaf_shape(leaf, row));
        kept[count] = row;
        count += shape.depth != level + 2 || !mcr_set_has(shape.names, level) ||
                 mcr_set_has(shape.names, level + 1) ||
                 mcr_leaf_level(leaf, row, level + 1) >= MCR_SKETCH_WORDS ||
                 (!is_above && mcr_leaf_level(leaf, row, level) != mark);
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
        count += !mcr_is_bucket_tag(mcr_leaf_fraction(rows->leaf, row));
    }
    rows->numbers = kept;
    rows->count = count;
}

static void drop_state(mcr_level_t mark, struct mcr_rows *rows, uint8_t *kept)
{
    const struct mcr_leaf *leaf = rows->leaf;
    if (leaf->may_have_tags)
        drop_buckets(rows, kept);
    unsigned shortest = MAX(leaf->shape_bytes > 0 ? leaf->first + 1U : leaf->width, 3U);
    for (unsigned depth = shortest; mark != MCR_NO_NAME && depth <= leaf->width; depth++)
        if (mcr_set_has(leaf->names, depth - 2))
            drop_words(mark, rows, kept, depth - 2);
}

/* The rows are all deep enough, and their levels are within the pattern's ranges. */
static void keep_by_names(struct mcr_filter *filter, struct mcr_rows *rows, uint8_t *kept)
{
    const struct mcr_pattern *pattern = filter->pattern;
    const struct mcr_leaf *leaf = rows->leaf;
    for (unsigned level = leaf->first; level < pattern->depth && rows->count > 0; level++) {
        if (!mcr_set_has(pattern->stars, level))
            *rows = mcr_rows_of_kind(rows, level, mcr_set_has(pattern->names, level), kept);
        if (mcr_pattern_is_span(pattern, level))
            keep_span(filter, rows, kept, level);
    }
}

void mcr_filter_run(struct mcr_rows *rows, const struct mcr_pattern *pattern,
                    const struct mcr_key *after)
{
    const struct mcr_leaf *leaf = rows->leaf;
    unsigned from = 0;
    unsigned to = leaf->count;
    if (leaf->first < pattern->depth) {
        mcr_level_t low = pattern->low[leaf->first];
        mcr_level_t high = pattern->high[leaf->first];
        from = low > 0 ? mcr_leaf_first_from(leaf, low) : from;
        to = high < MCR_LEVEL_MAX ? mcr_leaf_first_from(leaf, high + 1) : to;
    }
    if (after) {
        unsigned row = 0;
        bool same = mcr_leaf_search(leaf, *after, &row) == MCR_COUNTER;
        from = MIN(MAX(from, row + same), to);
    }
    rows->numbers = every_row + from;
    rows->count = pattern->depth <= leaf->width ? to - from : 0;
}

void mcr_filter_rows(struct mcr_filter *filter, struct mcr_rows *rows, uint8_t *kept)
{
    const struct mcr_pattern *pattern = filter->pattern;
    const struct mcr_leaf *leaf = rows->leaf;
    if (rows->count == 0)
        return;
    keep_ranges(pattern, rows, kept);
    if (leaf->shape_bytes > 0 && pattern->depth > leaf->first + 1U)
        keep_deep(rows, kept, pattern->depth);
    if (leaf->names | pattern->names)
        keep_by_names(filter, rows, kept);
    if (pattern->hides_state && rows->node->may_hold_state)
        drop_state(mcr_tree_sketch_mark(filter->tree), rows, kept);
}

void mcr_filter_values(struct mcr_rows *rows, int64_t least, uint8_t *kept)
{
    const struct mcr_leaf *leaf = rows->leaf;
    uint64_t mask = mcr_mask(8U * leaf->value_bytes);
    int64_t highest = (int64_t)(mask / 2);
    struct test test = {leaf->value_offset, mask, (uint64_t)least,
                        (uint64_t)highest - (uint64_t)least};
    if (least > highest)
        rows->count = 0;
    else if (least > -highest && mcr_rows_are_run(rows))
        keep_passing(rows, kept, &test, 1);
}
