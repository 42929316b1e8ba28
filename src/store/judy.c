#include "store/judy.h"

#include <Judy.h>
#include <assert.h>
#include <stdlib.h>

#include "base/log.h"
#include "store/pool.h"

/*
 * Judy can lose keys when it runs out of memory in the middle of a change. So malloc is first
 * shown to have room, which it keeps for the next calls.
 */
static void make_room(void)
{
    void *volatile room = malloc(4 * MCR_JUDY_INSERT_MAX);
    while (!room && mcr_pool_yield())
        room = malloc(4 * MCR_JUDY_INSERT_MAX);
    free(room);
}

_Noreturn static void give_up(const JError_t *error)
{
    if (JU_ERRNO(error) == JU_ERRNO_NOMEM)
        mcr_die("%s", mcr_pool_shortage());
    mcr_die("the index is damaged: Judy's error %d at its line %d", JU_ERRNO(error),
            JU_ERRID(error));
}

void **mcr_judy_insert(void **index, uint64_t key)
{
    make_room();
    size_t old_size = JudyLMemUsed(*index);
    JError_t error;
    PPvoid_t slot = JudyLIns(index, key, &error);
    if (slot == PPJERR)
        give_up(&error);
    mcr_pool_count_malloc(old_size, JudyLMemUsed(*index));
    return slot;
}

void mcr_judy_remove(void **index, uint64_t key)
{
    make_room();
    size_t old_size = JudyLMemUsed(*index);
    JError_t error;
    int removed = JudyLDel(index, key, &error);
    if (removed == JERR)
        give_up(&error);
    assert(removed == 1);
    mcr_pool_count_malloc(old_size, JudyLMemUsed(*index));
}
