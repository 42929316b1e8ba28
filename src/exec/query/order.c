#include "exec/query/order.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "store/naming.h"

/* A group, with a word that mostly decides its place without a look at its name. */
struct sortable {
    uint64_t lead;
    struct mcr_name name;
    struct mcr_group group;
};

static int by_lead(const void *left, const void *right)
{
    const struct sortable *a = *(struct sortable *const *)left;
    const struct sortable *b = *(struct sortable *const *)right;
    if (a->lead != b->lead)
        return a->lead < b->lead ? -1 : 1;
    return mcr_name_compare(a->name, b->name);
}

static int by_number(const void *left, const void *right)
{
    const struct mcr_group *a = left;
    const struct mcr_group *b = right;
    return (a->level > b->level) - (a->level < b->level);
}

static size_t shared_length(const struct sortable *names, size_t count)
{
    size_t shared = names[0].name.length;
    for (size_t i = 1; i < count; i++) {
        shared = MIN(shared, names[i].name.length);
        while (memcmp(names[i].name.text, names[0].name.text, shared) != 0)
            shared--;
    }
    return shared;
}

/* The lead is the first eight bytes after those that all the names start with. */
static bool sort_names(const struct mcr_store *store, struct mcr_group *groups, size_t count)
{
    struct sortable *names = malloc(count * (sizeof *names + sizeof(void *)));
    if (!names)
        return false;
    struct sortable **sorted = (struct sortable **)(names + count);
    for (size_t i = 0; i < count; i++)
        names[i] = (struct sortable){0, mcr_store_name(store, groups[i].level), groups[i]};
    size_t shared = shared_length(names, count);
    for (size_t i = 0; i < count; i++) {
        memcpy(&names[i].lead, names[i].name.text + shared,
               MIN(names[i].name.length - shared, sizeof names[i].lead));
        names[i].lead = be64toh(names[i].lead);
        sorted[i] = &names[i];
    }
    qsort(sorted, count, sizeof(void *), by_lead);
    for (size_t i = 0; i < count; i++)
        groups[i] = sorted[i]->group;
    free(names);
    return true;
}

bool mcr_sort_by_level(const struct mcr_store *store, struct mcr_group *groups, size_t count)
{
    size_t numbers = 0;
    for (size_t i = 0; i < count; i++) {
        struct mcr_group group = groups[i];
        if (!group.is_name) {
            groups[i] = groups[numbers];
            groups[numbers++] = group;
        }
    }
    if (numbers > 1)
        qsort(groups, numbers, sizeof *groups, by_number);
    return count - numbers < 2 || sort_names(store, groups + numbers, count - numbers);
}

MCR_INLINE bool are_tied(const struct mcr_group *a, const struct mcr_group *b)
{
    return a->total == b->total && a->carries == b->carries;
}

MCR_INLINE bool outranks(const struct mcr_store *store, const struct mcr_group *a,
                         const struct mcr_group *b)
{
    if (!are_tied(a, b))
        return mcr_group_total(a) > mcr_group_total(b);
    if (a->is_name != b->is_name)
        return b->is_name;
    if (!a->is_name)
        return a->level < b->level;
    return mcr_name_compare(mcr_store_name(store, a->level), mcr_store_name(store, b->level)) < 0;
}

/* Only a tie needs the names, and those may lie anywhere. */
static void prefetch_ties(const struct mcr_store *store, const struct mcr_group *groups,
                          size_t count, const struct mcr_group *other)
{
    mcr_level_t ids[MCR_ROWS_MAX];
    size_t ties = 0;
    for (size_t i = 0; other->is_name && i < count; i++)
        if (groups[i].is_name && are_tied(&groups[i], other))
            ids[ties++] = groups[i].level;
    if (ties > 0)
        mcr_store_prefetch_names(store, ids, ties);
}

size_t mcr_count_outranking(const struct mcr_store *store, const struct mcr_group *groups,
                            size_t count, const struct mcr_group *other)
{
    size_t ahead = 0;
    prefetch_ties(store, groups, count, other);
    for (size_t i = 0; i < count; i++)
        ahead += outranks(store, &groups[i], other);
    return ahead;
}

/* Restores a heap of `count` groups that has its lowest-ranking one first. */
static void sift_down(struct mcr_ranking *ranking, size_t count, size_t at)
{
    struct mcr_group *heap = ranking->heap;
    struct mcr_group sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && outranks(ranking->store, &heap[child], &heap[child + 1]))
            child++;
        if (outranks(ranking->store, &heap[child], &sinking))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static void make_heap(struct mcr_ranking *ranking)
{
    for (size_t at = ranking->count / 2; at-- > 0;)
        sift_down(ranking, ranking->count, at);
}

void mcr_ranking_offer(struct mcr_ranking *ranking, const struct mcr_group *groups, size_t count)
{
    for (; count > 0 && ranking->count < ranking->limit; count--) {
        ranking->heap[ranking->count++] = *groups++;
        if (ranking->count == ranking->limit)
            make_heap(ranking);
    }
    if (count > 0)
        prefetch_ties(ranking->store, groups, count, ranking->heap);
    for (size_t i = 0; i < count; i++) {
        if (outranks(ranking->store, &groups[i], ranking->heap)) {
            ranking->heap[0] = groups[i];
            sift_down(ranking, ranking->count, 0);
        }
    }
}

void mcr_ranking_sort(struct mcr_ranking *ranking)
{
    make_heap(ranking);
    for (size_t end = ranking->count; end-- > 1;) {
        struct mcr_group lowest = ranking->heap[0];
        ranking->heap[0] = ranking->heap[end];
        ranking->heap[end] = lowest;
        sift_down(ranking, end, 0);
    }
}
