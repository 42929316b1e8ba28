/*
 * Writing keys into memcounter. Beside each key KEY goes a receipt, memcounter-import:KEY, with the
 * values that have been taken from Redis. Only the difference from the receipt is added, in the
 * same request that updates it. So every increment counts once, on whichever side it was made,
 * however often an import is repeated or interrupted.
 */
#ifndef MCR_TOOL_IMPORT_TARGET_H
#define MCR_TOOL_IMPORT_TARGET_H

#include "tool/import/source.h"

struct mcr_import_target {
    struct mcr_remote remote;
    char script[41];       /* its SHA-1 */
    bool has_numeric_keys; /* 007 and 7 are one key there */
};

/* A key in several parts has the greatest of their outcomes. */
enum mcr_import_outcome {
    MCR_IMPORT_UNCHANGED,
    MCR_IMPORT_UPDATED, /* it has changed in Redis since an earlier import */
    MCR_IMPORT_MERGED,  /* memcounter had counted it already */
    MCR_IMPORT_CREATED,
    MCR_IMPORT_REFUSED,
    MCR_IMPORT_OUTCOMES
};

/* Call once the remote is open. Fails if the receipts of an earlier import have been removed. */
MCR_CHECKED bool mcr_import_target_prepare(struct mcr_import_target *target);

/* Queues a key. Its outcome must be read, in the same order. */
void mcr_import_target_send(struct mcr_import_target *target, const struct mcr_import_key *key);

/* False if the import cannot go on. If only this key was refused, `reason` says why. */
MCR_CHECKED bool mcr_import_target_read(struct mcr_import_target *target,
                                        const struct mcr_import_key *key,
                                        enum mcr_import_outcome *outcome, struct mcr_error *reason);

#endif
