/* The action that shows which branches hold the counters and the memory. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/pool.h"
#include "store/spelling.h"
#include "tool/tool.h"

enum {
    BRANCHES_WEIGHED = 500, /* those with the most counters */
    BRANCHES_SHOWN = 20
};

struct branch {
    mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
    uint64_t shape;
    uint64_t counters;
    uint64_t deadlines;
    uint64_t bytes;
    char *text; /* its key, spelled while the store still had the names */
};

struct survey {
    unsigned depth;
    uint64_t done;
    uint64_t total;
    uint64_t branches;
    struct branch current;
    size_t kept;
    struct branch largest[BRANCHES_WEIGHED]; /* in descending order of their counters */
};

static struct mcr_key key_of(const struct branch *branch)
{
    return mcr_key_of_shape(branch->levels, branch->shape);
}

static void end_branch(struct survey *survey)
{
    if (survey->current.counters == 0)
        return;
    survey->branches++;
    size_t place = survey->kept;
    while (place > 0 && survey->largest[place - 1].counters < survey->current.counters)
        place--;
    if (place == BRANCHES_WEIGHED)
        return;
    survey->kept = MIN(survey->kept + 1, (size_t)BRANCHES_WEIGHED);
    struct branch *slot = &survey->largest[place];
    memmove(slot + 1, slot, (survey->kept - 1 - place) * sizeof *slot);
    *slot = survey->current;
}

static bool count_rows(void *context, const struct mcr_rows *rows)
{
    struct survey *survey = context;
    struct branch *current = &survey->current;
    for (unsigned i = 0; i < rows->count; i++) {
        mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
        int64_t value;
        struct mcr_key key = mcr_key_prefix(mcr_rows_get(rows, i, levels, &value), survey->depth);
        if (mcr_key_shared(key, key_of(current)) < key.depth) {
            end_branch(survey);
            *current = (struct branch){.shape = mcr_key_shape(key)};
            memcpy(current->levels, levels, key.depth * sizeof *levels);
        }
        current->counters++;
    }
    survey->done += rows->count;
    mcr_progress_show(NULL, "counted", survey->done, survey->total);
    return true;
}

/* A branch takes what its removal frees, with its deadlines, indexes and own names. */
static bool weigh(struct mcr_store *store, struct branch *branch)
{
    static char text[MCR_KEY_TEXT_MAX + MCR_PADDING];
    struct mcr_key key = key_of(branch);
    *mcr_spell_key(text, store, key) = '\0';
    branch->text = strdup(text);
    branch->deadlines = mcr_store_branch_totals(store, key).deadlines;
    size_t before = mcr_pool_live_bytes();
    mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT);
    mcr_store_expire_until(store, 0);
    branch->bytes = before - MIN(before, mcr_pool_live_bytes());
    return branch->text != NULL;
}

static int by_bytes(const void *first, const void *second)
{
    const struct branch *a = first;
    const struct branch *b = second;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? 1 : -1;
    return strcmp(a->text, b->text);
}

static void print_row(const struct branch *branch, const char *label)
{
    printf("%14" PRIu64 " %12" PRIu64 " %12" PRIu64 "  %s\n", branch->bytes, branch->counters,
           branch->deadlines, label);
}

static void print_table(struct survey *survey, const struct branch *all)
{
    qsort(survey->largest, survey->kept, sizeof *survey->largest, by_bytes);
    size_t shown = MIN(survey->kept, (size_t)BRANCHES_SHOWN);
    struct branch rest = *all;
    printf("%14s %12s %12s  %s\n", "bytes", "counters", "deadlines", "branch");
    for (const struct branch *branch = survey->largest; branch < survey->largest + shown;
         branch++) {
        print_row(branch, branch->text);
        rest.bytes -= MIN(branch->bytes, rest.bytes);
        rest.counters -= branch->counters;
        rest.deadlines -= branch->deadlines;
    }
    if (survey->branches > shown) {
        char label[48];
        (void)snprintf(label, sizeof label, "(%" PRIu64 " others)", survey->branches - shown);
        print_row(&rest, label);
    }
    print_row(all, "(all)");
}

static bool read_depth(const char *text, unsigned *depth, struct mcr_error *error)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    *depth = (unsigned)number;
    return (*end == '\0' && number >= 1 && number <= MCR_STORAGE_LEVELS_MAX) ||
           MCR_FAIL(error, "bad DEPTH \"%s\": expected a whole number from 1 to %d", text,
                    MCR_STORAGE_LEVELS_MAX);
}

bool mcr_tool_usage(struct mcr_load *load, char **arguments)
{
    static struct survey survey;
    if (!read_depth(arguments[1], &survey.depth, load->error) || !mcr_tool_load(load, arguments[0]))
        return false;
    while (mcr_store_build_index(load->store))
        continue;
    struct mcr_store_totals totals = mcr_store_totals(load->store);
    struct branch all = {
        .counters = totals.counters, .deadlines = totals.deadlines, .bytes = mcr_pool_live_bytes()};
    survey.total = totals.counters;
    mcr_store_scan(load->store, MCR_EVERY_KEY, MCR_NO_KEY, count_rows, &survey);
    end_branch(&survey);

    /* The smallest go first, so that a name that several share counts for the largest. */
    bool ok = true;
    for (size_t i = survey.kept; ok && i-- > 0;)
        ok = weigh(load->store, &survey.largest[i]);
    mcr_progress_clear();
    if (ok)
        print_table(&survey, &all);
    for (size_t i = 0; i < survey.kept; i++)
        free(survey.largest[i].text);
    return ok || MCR_FAIL(load->error, "out of memory");
}
