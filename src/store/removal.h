/*
 * Removing counters, and with them their deadlines and their uses of names. A removal that would
 * take long is left pending; cover.h says how it takes effect all the same.
 */
#ifndef MCR_STORE_REMOVAL_H
#define MCR_STORE_REMOVAL_H

#include "store/internal.h"

/* Keeps the rest of the store in step with the tree of counters. Its context is the store. */
extern const struct mcr_watcher mcr_counters_watcher;

/* Does some microseconds of the work that pending removals leave. False if there is none. */
bool mcr_removal_tidy(struct mcr_store *store);

#endif
