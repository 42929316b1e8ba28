#include "exec/query/order.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "store/naming.h"

enum {
    GROUPS_PER_STEP = 1024
};

/* Stands for a group while it is sorted. The lead is a word that mostly decides its place. */
struct ticket {
    uint64_t lead;
    size_t group;
};

/* A radix sort by the bytes in which the leads differ. Returns which of the two arrays has it. */
static struct ticket *sort_by_lead(struct ticket *tickets, struct ticket *spare, size_t count)
{
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= tickets[i].lead ^ tickets[0].lead;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(varying >> shift) == 0)
            continue;
        uint32_t starts[256 + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(tickets[i].lead >> shift) + 1]++;
        for (unsigned byte = 1; byte < 256; byte++)
            starts[byte] += starts[byte - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(uint8_t)(tickets[i].lead >> shift)]++] = tickets[i];
        struct ticket *sorted = spare;
        spare = tickets;
        tickets = sorted;
    }
    return tickets;
}

/* A name's lead is its first eight bytes after those that all the names start with. */
static void lead_by_names(struct ticket *tickets, const struct mcr_name *names, size_t count)
{
    size_t shared = names[0].length;
    for (size_t i = 1; i < count; i++) {
        shared = MIN(shared, names[i].length);
        while (memcmp(names[i].text, names[0].text, shared) != 0)
            shared--;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t lead = 0;
        memcpy(&lead, names[i].text + shared, MIN(names[i].length - shared, sizeof lead));
        tickets[i].lead = be64toh(lead);
    }
}

static int by_name(const void *left, const void *right, void *names)
{
    const struct mcr_name *all = names;
    return mcr_name_compare(all[((const struct ticket *)left)->group],
                            all[((const struct ticket *)right)->group]);
}

static void sort_ties_by_name(struct ticket *tickets, struct mcr_name *names, size_t count)
{
    for (size_t from = 0, to = 1; from < count; from = to++) {
        while (to < count && tickets[to].lead == tickets[from].lead)
            to++;
        if (to - from > 1)
            qsort_r(&tickets[from], to - from, sizeof *tickets, by_name, names);
    }
}

/* Sorts groups that are all numbers or all names. False if there is no memory. */
static bool sort_one_kind(const struct mcr_store *store, struct mcr_group *groups, size_t count)
{
    if (count < 2)
        return true;
    struct ticket *tickets =
        malloc(count * (2 * sizeof *tickets + sizeof *groups + sizeof(struct mcr_name)));
    if (!tickets)
        return false;
    struct mcr_group *unsorted = memcpy(tickets + 2 * count, groups, count * sizeof *groups);
    struct mcr_name *names = (struct mcr_name *)(unsorted + count);
    bool are_names = groups[0].is_name;
    for (size_t i = 0; i < count; i++) {
        tickets[i] = (struct ticket){groups[i].level, i};
        if (are_names)
            names[i] = mcr_store_name(store, groups[i].level);
    }
    if (are_names)
        lead_by_names(tickets, names, count);
    struct ticket *sorted = sort_by_lead(tickets, tickets + count, count);
    if (are_names)
        sort_ties_by_name(sorted, names, count);
    for (size_t i = 0; i < count; i++)
        groups[i] = unsorted[sorted[i].group];
    free(tickets);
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
    return sort_one_kind(store, groups, numbers) &&
           (numbers == count || sort_one_kind(store, groups + numbers, count - numbers));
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

bool mcr_ranking_sort_some(struct mcr_ranking *ranking)
{
    if (ranking->sorted == 0)
        make_heap(ranking);
    for (unsigned step = 0; step < GROUPS_PER_STEP && ranking->sorted < ranking->count; step++) {
        size_t end = ranking->count - ++ranking->sorted;
        struct mcr_group lowest = ranking->heap[0];
        ranking->heap[0] = ranking->heap[end];
        ranking->heap[end] = lowest;
        sift_down(ranking, end, 0);
    }
    return ranking->sorted == ranking->count;
}
