/* What --export asks for: metrics that are sums of counters, with some of their levels as labels.
 */
#ifndef MCR_PROTOCOL_EXPORT_EXPORTS_H
#define MCR_PROTOCOL_EXPORT_EXPORTS_H

#include "base/buffer.h"
#include "base/error.h"
#include "protocol/session.h"

#define MCR_EXPORTS_MAX 64

struct mcr_export_label {
    struct mcr_text name;
    unsigned level; /* counted from 0 */
};

struct mcr_export {
    const char *given; /* the option's value, of which the names are parts */
    struct mcr_text name;
    struct mcr_export_label labels[MCR_STORAGE_LEVELS_MAX];
    unsigned label_count;
};

/* All zeros is an empty list. */
struct mcr_exports {
    struct mcr_export *each;
    size_t count;
    struct mcr_buffer request; /* a native line with a `sum` for each, and a star for each label */
};

/* Adds NAME=PATTERN, which must last as long as the list. */
MCR_CHECKED bool mcr_exports_add(struct mcr_exports *exports, const char *text,
                                 struct mcr_error *error);

void mcr_exports_free(struct mcr_exports *exports);

#endif
