#include "base/pages.h"

#include <sys/mman.h>

void *mcr_pages_map(size_t size, bool huge)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return pages;
}

void mcr_pages_unmap(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

void mcr_pages_release(void *from, size_t size)
{
    size_t lead = -(uintptr_t)from % MCR_HUGE_PAGE;
    if (size >= lead + MCR_HUGE_PAGE)
        madvise((char *)from + lead, (size - lead) / MCR_HUGE_PAGE * MCR_HUGE_PAGE, MADV_DONTNEED);
}
