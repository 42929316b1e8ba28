/* Which rows of a leaf match a pattern, given that the path to the leaf does. */
#ifndef MCR_STORE_FILTER_H
#define MCR_STORE_FILTER_H

#include "store/tree.h"

/* Sets the rows to the run that the leaf's first column allows, and `after` unless it is NULL. */
void mcr_filter_run(struct mcr_rows *rows, const struct mcr_pattern *pattern,
                    const struct mcr_key *after);

/* Narrows that run to the matches. `kept` is room for MCR_ROWS_MAX numbers. */
void mcr_filter_rows(const struct mcr_tree *tree, const struct mcr_pattern *pattern,
                     struct mcr_rows *rows, uint8_t *kept);

#endif
