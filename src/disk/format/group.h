/*
 * A "group" in a data file: 1 to 256 keys in ascending order with their values, column by column.
 *
 *   number  n, how many keys
 *   number  w, the most levels that one of them has; plus 256 times p, the digits after the
 *           point that the values need, 0 to 18. Before version 3, p is 0
 *   column  each key's shape: its number of levels, plus 2^(8 + i) for each level i, counted from
 *           0, that is a name. Such a level holds the name's id. Version 1 has no names
 *   column  w times: each key's first level, second level, ...; 0 where it has none
 *   column  each value rounded down, plus 2^63
 *   column  unless p is 0: the rest of each value, times 10^p. A rest from 1.01 to 1.02 is a
 *           tag: see store/kinds.h
 *
 * At each level, numbers come before names, and names ascend by their ids.
 *
 * A column is n unsigned 64-bit cells:
 *
 *   number  its form: 0 to 56, 64 or 65
 *   number  its base
 *   bytes   up to form 64: each cell less the base, in that many bits, packed from the lowest bit
 *           of the first byte on and filled up with zeros to a whole byte;
 *           form 65: none, and the cells are base, base + 1, base + 2, ...
 */
#ifndef MCR_DISK_FORMAT_GROUP_H
#define MCR_DISK_FORMAT_GROUP_H

#include "disk/format/number.h"
#include "store/table.h"

#define MCR_GROUP_SIZE_MAX                                                                         \
    ((size_t)(MCR_STORAGE_LEVELS_MAX + 4) * (2 * MCR_NUMBER_MAX + 8 * MCR_ROWS_MAX))

/* Needs MCR_GROUP_SIZE_MAX bytes of room. Returns the group's end. */
char *mcr_group_encode(char *to, const struct mcr_table *table);

/* A decoded table's keys ascend, and none is a prefix of another. */
MCR_CHECKED enum mcr_decoding mcr_group_decode(struct mcr_source *source, struct mcr_table *table);

#endif
