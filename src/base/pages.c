#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

static char *map(void *hint, size_t size, int flags)
{
    void *pages =
        mmap(hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void *mcr_pages_map(size_t size)
{
    void *pages = map(NULL, size, 0);
    if (pages)
        mcr_pages_advise(pages, size, false);
    return pages;
}

void mcr_pages_unmap(void *pages, size_t size)
{
    if (pages && size > 0)
        munmap(pages, size);
}

bool mcr_pages_have_room(size_t size)
{
    char *pages = map(NULL, size, MAP_NORESERVE);
    mcr_pages_unmap(pages, size);
    return pages != NULL;
}

bool mcr_pages_map_below(char *pages, size_t size)
{
    if ((uintptr_t)pages <= size)
        return false;
    char *below = map(pages - size, size, MAP_NORESERVE);
    if (below == pages - size)
        return true;
    mcr_pages_unmap(below, size);
    return false;
}

void *mcr_pages_map_aligned(size_t size)
{
    size_t total = size + MCR_HUGE_PAGE;
    char *pages = map(NULL, total, MAP_NORESERVE);
    if (!pages)
        return NULL;
    size_t above = (uintptr_t)(pages + total) % MCR_HUGE_PAGE;
    size_t below = total - above - size;
    mcr_pages_unmap(pages, below);
    mcr_pages_unmap(pages + below + size, above);
    return pages + below;
}

void mcr_pages_advise(void *pages, size_t size, bool huge)
{
    madvise(pages, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

static void release(char *from, size_t size, size_t page)
{
    size_t lead = -(uintptr_t)from % page;
    if (size >= lead + page)
        madvise(from + lead, (size - lead) / page * page, MADV_DONTNEED);
}

void mcr_pages_release(void *from, size_t size)
{
    release(from, size, MCR_HUGE_PAGE);
}

void mcr_pages_release_small(void *from, size_t size)
{
    release(from, size, (size_t)getpagesize());
}
