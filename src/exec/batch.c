#include "exec/batch.h"

#include <stdlib.h>

#include "base/pages.h"

enum {
    TEXTS_MIN = 256 << 10 /* more than one read can bring */
};

bool mcr_batch_init(struct mcr_batch *batch, size_t commands, size_t levels)
{
    *batch = (struct mcr_batch){.commands = calloc(commands, sizeof *batch->commands),
                                .levels = calloc(levels, sizeof *batch->levels),
                                .spellings = calloc(levels, sizeof *batch->spellings),
                                .texts_size = MAX(levels, (size_t)TEXTS_MIN)};
    batch->texts = malloc(batch->texts_size);
    batch->levels_end = batch->levels;
    return batch->commands && batch->levels && batch->spellings && batch->texts;
}

struct mcr_name mcr_batch_keep(struct mcr_batch *batch, struct mcr_name name)
{
    if (name.length > batch->texts_size - batch->texts_used)
        return (struct mcr_name){NULL, 0};
    char *copy = memcpy(batch->texts + batch->texts_used, name.text, name.length);
    batch->texts_used += name.length;
    return (struct mcr_name){copy, name.length};
}

void mcr_batch_clear(struct mcr_batch *batch)
{
    /* A rare, huge transaction does not keep its memory. */
    if (batch->count * sizeof *batch->commands > MCR_HUGE_PAGE) {
        mcr_pages_release(batch->commands, batch->count * sizeof *batch->commands);
        size_t levels = (size_t)(batch->levels_end - batch->levels);
        mcr_pages_release(batch->levels, levels * sizeof *batch->levels);
        mcr_pages_release(batch->spellings, levels * sizeof *batch->spellings);
        mcr_pages_release(batch->texts, batch->texts_used);
    }
    batch->count = batch->located = batch->texts_used = 0;
    batch->levels_end = batch->levels;
}

void mcr_batch_free(struct mcr_batch *batch)
{
    free(batch->commands);
    free(batch->levels);
    free(batch->spellings);
    free(batch->texts);
}
