#include "exec/batch.h"

#include <stdlib.h>

enum {
    TEXTS_MIN = 256 << 10 /* more than one read can bring */
};

static bool allocate(struct mcr_batch *batch, struct mcr_batch_size size)
{
    *batch = (struct mcr_batch){.commands = calloc(size.commands, sizeof *batch->commands),
                                .levels = calloc(size.levels, sizeof *batch->levels),
                                .spellings = calloc(size.levels, sizeof *batch->spellings),
                                .texts = malloc(size.texts),
                                .size = size};
    batch->levels_end = batch->levels;
    return batch->commands && batch->levels && batch->spellings && batch->texts;
}

bool mcr_batch_init(struct mcr_batch *batch, size_t commands, size_t levels)
{
    return allocate(batch,
                    (struct mcr_batch_size){commands, levels, MAX(levels, (size_t)TEXTS_MIN)});
}

bool mcr_batch_enlarge(struct mcr_batch *batch, struct mcr_batch_size extra)
{
    struct mcr_batch *smaller = malloc(sizeof *smaller);
    if (!smaller)
        return false;
    *smaller = *batch;
    bool has_memory =
        allocate(batch, (struct mcr_batch_size){smaller->size.commands + extra.commands,
                                                smaller->size.levels + extra.levels,
                                                smaller->size.texts + extra.texts});
    batch->set_aside = smaller;
    if (!has_memory)
        mcr_batch_shrink(batch);
    return has_memory;
}

void mcr_batch_shrink(struct mcr_batch *batch)
{
    struct mcr_batch *smaller = batch->set_aside;
    mcr_batch_free(batch);
    *batch = *smaller;
    free(smaller);
}

void mcr_batch_clear(struct mcr_batch *batch)
{
    if (batch->set_aside)
        mcr_batch_shrink(batch);
    batch->count = batch->located = batch->texts_used = 0;
    batch->levels_end = batch->levels;
}

void mcr_batch_free(struct mcr_batch *batch)
{
    /* NOLINTBEGIN(clang-analyzer-unix.Malloc): a batch that was set aside has its own arrays */
    free(batch->commands);
    free(batch->levels);
    free(batch->spellings);
    free(batch->texts);
    /* NOLINTEND(clang-analyzer-unix.Malloc) */
}
