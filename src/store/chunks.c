#include "store/chunks.h"

/* The spare chunks are one run. The kernel maps downwards, so they are taken from its top. */
static struct {
    char *start;
    size_t count;
} spare;

/* Enough for any common request. A larger run is given up before another is asked for. */
enum {
    SMALL_RUN = 4
};

bool mcr_chunks_reserve(size_t count, size_t headroom)
{
    if (MCR_LIKELY(count <= spare.count))
        return true;
    mcr_chunks_keep(SMALL_RUN);
    char *start = mcr_pages_map_aligned(count * MCR_CHUNK_SIZE, headroom);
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
