/* Removing counters, and with them their deadlines and their uses of names. */
#ifndef MCR_STORE_REMOVAL_H
#define MCR_STORE_REMOVAL_H

#include "store/internal.h"

/* Keeps the rest of the store in step with the tree of counters. Its context is the store. */
extern const struct mcr_watcher mcr_counters_watcher;

#endif
