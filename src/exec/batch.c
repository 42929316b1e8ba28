#include "exec/batch.h"

#include <stdlib.h>

#include "base/pages.h"

bool mcr_batch_init(struct mcr_batch *batch, size_t commands, size_t levels)
{
    *batch = (struct mcr_batch){.commands = calloc(commands, sizeof *batch->commands),
                                .levels = calloc(levels, sizeof *batch->levels)};
    batch->levels_end = batch->levels;
    return batch->commands && batch->levels;
}

void mcr_batch_clear(struct mcr_batch *batch)
{
    /* A rare, huge transaction does not keep its memory. */
    if (batch->count * sizeof *batch->commands > MCR_HUGE_PAGE) {
        mcr_pages_release(batch->commands, batch->count * sizeof *batch->commands);
        mcr_pages_release(batch->levels,
                          (size_t)(batch->levels_end - batch->levels) * sizeof *batch->levels);
    }
    batch->count = batch->located = 0;
    batch->levels_end = batch->levels;
}

void mcr_batch_free(struct mcr_batch *batch)
{
    free(batch->commands);
    free(batch->levels);
}
