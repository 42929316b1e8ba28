/*
 * Removing counters, and with them their deadlines and their uses of names.
 *
 * A removal that takes long is left pending. It has taken effect, since nothing may use what it
 * covers, and tidying carries it out. Pending removals run in the order in which they began.
 */
#ifndef MCR_STORE_REMOVAL_H
#define MCR_STORE_REMOVAL_H

#include "store/internal.h"

/* Keeps the deadlines and the names in step with the tree of counters. Its context is the store. */
extern const struct mcr_watcher mcr_counters_watcher;

/* Does some microseconds of the oldest pending removal. False if there is none. */
bool mcr_pending_advance(struct mcr_store *store);

/* How the pending removals bear on the keys that a pattern matches. The graver come later. */
enum mcr_threat {
    MCR_UNTHREATENED,
    MCR_THREATENED,        /* one of them may match the same keys */
    MCR_THREATENED_IN_TURN /* and it has a limit, so removing any of those changes what it takes */
};

enum mcr_threat mcr_pending_threat(const struct mcr_store *store, struct mcr_pattern pattern);

/* The same for one counter, or a key that may become one. For these it is exact. */
enum mcr_threat mcr_pending_threat_to_counter(const struct mcr_store *store, struct mcr_key key);

#endif
