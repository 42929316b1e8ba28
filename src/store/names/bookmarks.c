#include "store/names/bookmarks.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum {
    WAYS = 8, /* the places that one name's bookmark may have */
    PLACES = 1 << 16,
    PATIENCE_MS = 10 * 60 * 1000,
};

/* The hash and the id share a word, so that no process reads the one without the other. */
struct bookmark {
    _Atomic uint64_t hash_and_id;   /* the high half of a hash, then an id plus one; 0 if free */
    _Atomic uint64_t serial;        /* of the latest page that ended here */
    _Atomic int64_t awaited_until;  /* when that page's client is given up */
    _Atomic int64_t in_doubt_until; /* the same for the last page with another id; or 0 */
    _Atomic uint32_t awaited;       /* clients */
};

struct mcr_bookmarks {
    _Atomic uint64_t last_serial;
    struct bookmark places[PLACES];
    _Atomic uint32_t kept_ids[PLACES]; /* an id plus one, at that id's remainder */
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

/* Even reading a shared page makes it resident, so a table is left alone until it is used. */
static bool has_any(const struct mcr_bookmarks *bookmarks)
{
    return bookmarks && bookmarks->last_serial > 0;
}

static size_t first_place(uint64_t hash)
{
    return hash % PLACES / WAYS * WAYS;
}

static uint32_t id_in(uint64_t hash_and_id, uint64_t hash)
{
    bool is_of_hash = hash_and_id != 0 && hash_and_id >> 32 == hash >> 32;
    return is_of_hash ? (uint32_t)hash_and_id - 1 : MCR_NO_NAME;
}

/* PLACES if the name has no bookmark. */
static size_t place_of(const struct mcr_bookmarks *bookmarks, uint64_t hash)
{
    if (!has_any(bookmarks))
        return PLACES;
    for (size_t place = first_place(hash); place < first_place(hash) + WAYS; place++)
        if (id_in(bookmarks->places[place].hash_and_id, hash) != MCR_NO_NAME)
            return place;
    return PLACES;
}

static bool goes_before(const struct bookmark *a, const struct bookmark *b)
{
    if ((a->awaited == 0) != (b->awaited == 0))
        return a->awaited == 0;
    return a->serial < b->serial;
}

/* Frees the least needed of the places that a name's bookmark may have. */
static size_t make_place(struct mcr_bookmarks *bookmarks, uint64_t hash)
{
    size_t chosen = first_place(hash);
    for (size_t place = chosen + 1; place < first_place(hash) + WAYS; place++)
        if (goes_before(&bookmarks->places[place], &bookmarks->places[chosen]))
            chosen = place;
    struct bookmark *bookmark = &bookmarks->places[chosen];
    bookmark->hash_and_id = 0;
    bookmark->awaited = 0;
    bookmark->in_doubt_until = 0;
    return chosen;
}

void mcr_bookmarks_add(struct mcr_bookmarks *bookmarks, uint64_t hash, uint32_t id, int64_t now)
{
    if (!bookmarks)
        return;
    size_t place = place_of(bookmarks, hash);
    if (place == PLACES)
        place = make_place(bookmarks, hash);
    struct bookmark *bookmark = &bookmarks->places[place];
    if (now >= bookmark->awaited_until)
        bookmark->awaited = 0;
    if (bookmark->awaited > 0 && id_in(bookmark->hash_and_id, hash) != id)
        bookmark->in_doubt_until = bookmark->awaited_until;
    bookmark->awaited++;
    bookmark->awaited_until = now + PATIENCE_MS;
    bookmark->serial = ++bookmarks->last_serial;
    bookmark->hash_and_id = hash >> 32 << 32 | (id + 1);
    bookmarks->kept_ids[id % PLACES] = id + 1;
}

void mcr_bookmarks_release(struct mcr_bookmarks *bookmarks, uint64_t hash)
{
    size_t place = place_of(bookmarks, hash);
    if (place == PLACES)
        return;
    struct bookmark *bookmark = &bookmarks->places[place];
    if (bookmark->awaited > 0)
        bookmark->awaited--;
    /* A client that asks a second time may be one from the old place. */
    if (bookmark->awaited == 0 && bookmark->in_doubt_until != 0)
        bookmark->hash_and_id = 0;
}

uint32_t mcr_bookmarks_find(const struct mcr_bookmarks *bookmarks, uint64_t hash)
{
    size_t place = place_of(bookmarks, hash);
    return place == PLACES ? MCR_NO_NAME : id_in(bookmarks->places[place].hash_and_id, hash);
}

bool mcr_bookmarks_is_in_doubt(const struct mcr_bookmarks *bookmarks, uint64_t hash, int64_t now)
{
    size_t place = place_of(bookmarks, hash);
    return place != PLACES && now < bookmarks->places[place].in_doubt_until;
}

bool mcr_bookmarks_keep_id(const struct mcr_bookmarks *bookmarks, uint32_t id)
{
    return has_any(bookmarks) && bookmarks->kept_ids[id % PLACES] == id + 1;
}
