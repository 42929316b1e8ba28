#include "store/names/bookmarks.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum {
    WAYS = 8,
    PLACES = 1 << 16,
};

/* Each access is one atomic word, so processes that race can only cost each other a bookmark. */
struct mcr_bookmarks {
    _Atomic uint64_t added;
    _Atomic uint64_t marks[PLACES];    /* the high half of a hash, then an id plus one; 0 if free */
    _Atomic uint64_t ages[PLACES];     /* the value of `added` at the time; 1 once passed */
    _Atomic uint32_t reserved[PLACES]; /* an id plus one, at that id's remainder */
};

struct mcr_bookmarks *mcr_bookmarks_create(void)
{
    void *memory = mmap(NULL, sizeof(struct mcr_bookmarks), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void mcr_bookmarks_destroy(struct mcr_bookmarks *bookmarks)
{
    if (bookmarks)
        munmap(bookmarks, sizeof *bookmarks);
}

static bool has_any(const struct mcr_bookmarks *bookmarks)
{
    return bookmarks && bookmarks->added > 0;
}

static bool is_mark_of(uint64_t mark, uint64_t hash)
{
    return mark != 0 && mark >> 32 == hash >> 32;
}

/* The place of a name's bookmark, or else the oldest of the places that it may have. */
static size_t place_of(const struct mcr_bookmarks *bookmarks, uint64_t hash)
{
    size_t first = hash % PLACES / WAYS * WAYS;
    size_t oldest = first;
    for (size_t place = first; place < first + WAYS; place++) {
        if (is_mark_of(bookmarks->marks[place], hash))
            return place;
        if (bookmarks->ages[place] < bookmarks->ages[oldest])
            oldest = place;
    }
    return oldest;
}

void mcr_bookmarks_add(struct mcr_bookmarks *bookmarks, uint64_t hash, uint32_t id)
{
    if (!bookmarks)
        return;
    size_t place = place_of(bookmarks, hash);
    bookmarks->ages[place] = ++bookmarks->added + 1;
    bookmarks->marks[place] = hash >> 32 << 32 | (id + 1);
    bookmarks->reserved[id % PLACES] = id + 1;
}

uint32_t mcr_bookmarks_find(const struct mcr_bookmarks *bookmarks, uint64_t hash)
{
    uint64_t mark = has_any(bookmarks) ? bookmarks->marks[place_of(bookmarks, hash)] : 0;
    return is_mark_of(mark, hash) ? (uint32_t)mark - 1 : MCR_NO_NAME;
}

void mcr_bookmarks_pass(struct mcr_bookmarks *bookmarks, uint64_t hash)
{
    if (mcr_bookmarks_find(bookmarks, hash) != MCR_NO_NAME)
        bookmarks->ages[place_of(bookmarks, hash)] = 1;
}

bool mcr_bookmarks_reserve(const struct mcr_bookmarks *bookmarks, uint32_t id)
{
    return has_any(bookmarks) && bookmarks->reserved[id % PLACES] == id + 1;
}
