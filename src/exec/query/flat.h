/* Totals by level in a plain array, for levels that lie close together. All zeros is empty. */
#ifndef MCR_EXEC_QUERY_FLAT_H
#define MCR_EXEC_QUERY_FLAT_H

#include "exec/query/groups.h"
#include "store/rows.h"

struct mcr_flat {
    int64_t *cells; /* twice the total, in units of its last place, plus 1; 0 if there is none */
    mcr_level_t first_level;
    size_t size;
    unsigned places;
    bool keeps_places; /* more of them would overflow a cell */
    uint64_t offered;  /* the rows of all leaves so far, which bound its size */
};

/*
 * Adds rows to the totals of their levels, and narrows them to those that it did not take: all if
 * the levels lie too far apart, and some if a cell is full. `left` is room for their numbers.
 */
void mcr_flat_add(struct mcr_flat *flat, struct mcr_rows *rows, unsigned level, uint8_t *left);

/* Moves what it has for a group's level into that group. */
void mcr_flat_move_to(struct mcr_flat *flat, struct mcr_group *group);

/* Reads up to MCR_ROWS_MAX groups from the cell `*next` on. Returns 0 at the end. */
size_t mcr_flat_read(const struct mcr_flat *flat, size_t *next, bool are_names,
                     struct mcr_group *groups);

void mcr_flat_free(struct mcr_flat *flat);

#endif
