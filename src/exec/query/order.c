#include "exec/query/order.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "store/naming.h"

enum {
    FEW_TIES_MAX = 32, /* so many are sorted faster by comparing them */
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

/* What the tickets of a sort stand for. */
struct sorting {
    const struct mcr_store *store;
    const struct mcr_group *groups;
};

static struct mcr_name name_of(const struct sorting *sorting, const struct ticket *ticket)
{
    return mcr_store_name(sorting->store, sorting->groups[ticket->group].level);
}

static void prefetch_names(const struct sorting *sorting, const struct ticket *tickets,
                           size_t count)
{
    mcr_level_t ids[MCR_ROWS_MAX];
    size_t some = MIN(count, (size_t)MCR_ROWS_MAX);
    for (size_t i = 0; i < some; i++)
        ids[i] = sorting->groups[tickets[i].group].level;
    mcr_store_prefetch_names(sorting->store, ids, some);
}

/* How many first bytes all the tickets' names share. */
static size_t shared_start(const struct sorting *sorting, const struct ticket *tickets,
                           size_t count)
{
    char first[MCR_NAME_SIZE_MAX];
    struct mcr_name name = name_of(sorting, tickets);
    size_t shared = name.length;
    memcpy(first, name.text, shared);
    for (size_t i = 0; i < count && shared > 0; i++) {
        if (i % MCR_ROWS_MAX == 0)
            prefetch_names(sorting, &tickets[i], count - i);
        name = name_of(sorting, &tickets[i]);
        shared = MIN(shared, name.length);
        while (memcmp(name.text, first, shared) != 0)
            shared--;
    }
    return shared;
}

/* A name's lead is its first eight bytes after those that all the names start with. */
static uint64_t lead_of(struct mcr_name name, size_t shared)
{
    uint64_t lead = 0;
    if (name.length - shared >= sizeof lead)
        memcpy(&lead, name.text + shared, sizeof lead);
    else
        memcpy(&lead, name.text + shared, name.length - shared);
    return be64toh(lead);
}

static int by_name(const void *left, const void *right, void *sorting)
{
    return mcr_name_compare(name_of(sorting, left), name_of(sorting, right));
}

/* Names that share a lead, as the paths of one folder do, are sorted again by their later bytes. */
static void sort_by_name(struct sorting *sorting, struct ticket *tickets, struct ticket *spare,
                         size_t count)
{
    size_t shared = shared_start(sorting, tickets, count);
    for (size_t i = 0; i < count; i++) {
        if (i % MCR_ROWS_MAX == 0)
            prefetch_names(sorting, &tickets[i], count - i);
        tickets[i].lead = lead_of(name_of(sorting, &tickets[i]), shared);
    }
    if (sort_by_lead(tickets, spare, count) == spare)
        memcpy(tickets, spare, count * sizeof *tickets);
    for (size_t from = 0, to = 1; from < count; from = to++) {
        while (to < count && tickets[to].lead == tickets[from].lead)
            to++;
        /* All leads are equal only if some names end where the others have zero bytes. */
        size_t ties = to - from;
        if (ties > FEW_TIES_MAX && ties < count)
            sort_by_name(sorting, &tickets[from], spare, ties);
        else if (ties > 1)
            qsort_r(&tickets[from], ties, sizeof *tickets, by_name, sorting);
    }
}

/* Sorts groups that are all numbers or all names. False if there is no memory. */
static bool sort_one_kind(const struct mcr_store *store, struct mcr_group *groups, size_t count)
{
    if (count < 2)
        return true;
    struct ticket *tickets = malloc(count * (2 * sizeof *tickets + sizeof *groups));
    if (!tickets)
        return false;
    struct ticket *spare = tickets + count;
    struct mcr_group *unsorted = memcpy(spare + count, groups, count * sizeof *groups);
    for (size_t i = 0; i < count; i++)
        tickets[i] = (struct ticket){groups[i].level, i};
    const struct ticket *sorted = tickets;
    if (groups[0].is_name)
        sort_by_name(&(struct sorting){store, unsorted}, tickets, spare, count);
    else
        sorted = sort_by_lead(tickets, spare, count);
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
