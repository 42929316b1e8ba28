/* Applying a journal's changes to a store. */
#ifndef MCR_DISK_LOAD_REPLAY_H
#define MCR_DISK_LOAD_REPLAY_H

#include "disk/format/number.h"
#include "store/store.h"

/* With `force`, a set displaces what is in its way, whose removal a salvage may have missed. */
MCR_CHECKED enum mcr_decoding mcr_replay(struct mcr_store *store, struct mcr_source *changes,
                                         bool force);

#endif
