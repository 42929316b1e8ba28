#include "store/chunks.h"

/*
 * The spare chunks are one run, which is used up at its top and renewed at its bottom. So the
 * chunks in use lie side by side, as one mapping that a fork copies quickly.
 */
static struct {
    char *start;
    size_t count;
} spare;

/* What is kept of a run while another is asked for, in case that fails. */
enum {
    SMALL_RUN = 4
};

static bool lengthen_run(size_t count)
{
    if (!mcr_pages_map_below(spare.start, count * MCR_CHUNK_SIZE))
        return false;
    spare.start -= count * MCR_CHUNK_SIZE;
    spare.count += count;
    return true;
}

bool mcr_chunks_reserve(size_t count, size_t headroom)
{
    if (MCR_LIKELY(count <= spare.count))
        return true;
    size_t lacking = count - spare.count;
    if (!mcr_pages_have_room(lacking * MCR_CHUNK_SIZE + headroom))
        return false;
    if (lengthen_run(lacking))
        return true;
    mcr_chunks_keep(SMALL_RUN);
    char *start = mcr_pages_map_aligned(count * MCR_CHUNK_SIZE);
    if (!start)
        return false;
    mcr_chunks_keep(0);
    spare.start = start;
    spare.count = count;
    return true;
}

void *mcr_chunks_take(void)
{
    if (spare.count == 0)
        return NULL;
    spare.count--;
    return spare.start + spare.count * MCR_CHUNK_SIZE;
}

void *mcr_chunks_take_extra(size_t headroom)
{
    if (!mcr_pages_have_room(MCR_CHUNK_SIZE + headroom))
        return NULL;
    return lengthen_run(1) ? mcr_chunks_take() : mcr_pages_map_aligned(MCR_CHUNK_SIZE);
}

void mcr_chunks_keep(size_t count)
{
    if (spare.count <= count)
        return;
    size_t excess = (spare.count - count) * MCR_CHUNK_SIZE;
    mcr_pages_unmap(spare.start, excess);
    spare.start += excess;
    spare.count = count;
}

size_t mcr_chunks_spare(void)
{
    return spare.count;
}
