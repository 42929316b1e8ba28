/* The series of one export: its matches, added up by the levels that are its labels. */
#ifndef MCR_PROTOCOL_EXPORT_SERIES_H
#define MCR_PROTOCOL_EXPORT_SERIES_H

#include "exec/context.h"
#include "protocol/export/exports.h"

#define MCR_SERIES_MAX 10000 /* of one export */

struct mcr_series {
    mcr_level_t labels[MCR_STORAGE_LEVELS_MAX];
    mcr_level_set_t names; /* the labels that are ids of names */
    struct mcr_total total;
};

/* In the order of their first keys. Those that are kept have their whole totals. */
struct mcr_series_list {
    size_t count;
    bool is_truncated;
    uint16_t slots[1 << 15]; /* a hash table of places in `each`, counted from 1 */
    struct mcr_series each[MCR_SERIES_MAX];
};

/* Fills the list from the export's `sum`. False if the request's time ran out. */
MCR_CHECKED bool mcr_series_collect(struct mcr_series_list *list, const struct mcr_export *export,
                                    struct mcr_context *context, struct mcr_command *sum);

#endif
