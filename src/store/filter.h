/* Which rows of a leaf match a pattern, given that the path to the leaf does. */
#ifndef MCR_STORE_FILTER_H
#define MCR_STORE_FILTER_H

#include "store/tree.h"

/* Whether a name lies in the pattern's span at some depth. */
struct mcr_span_verdict {
    uint32_t id;
    uint16_t depth;
    bool holds;
};

/* Lasts for one walk, in which names may go but none comes. */
struct mcr_filter {
    const struct mcr_tree *tree;
    const struct mcr_pattern *pattern;
    bool has_verdicts; /* they are cleared at their first use, since most patterns have no span */
    struct mcr_span_verdict verdicts[512];
};

/* Sets the rows to the run that the leaf's first column allows, and `after` unless it is NULL. */
void mcr_filter_run(struct mcr_rows *rows, const struct mcr_pattern *pattern,
                    const struct mcr_key *after);

/* Narrows that run to the matches. `kept` is room for MCR_ROWS_MAX numbers. */
void mcr_filter_rows(struct mcr_filter *filter, struct mcr_rows *rows, uint8_t *kept);

/* May drop rows whose whole part is below `least`. There is at least one row. */
void mcr_filter_values(struct mcr_rows *rows, int64_t least, uint8_t *kept);

#endif
