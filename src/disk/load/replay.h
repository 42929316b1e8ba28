/* Applying a journal's changes to a store. */
#ifndef MCR_DISK_LOAD_REPLAY_H
#define MCR_DISK_LOAD_REPLAY_H

#include "disk/format/number.h"
#include "store/store.h"

/*
 * Applies a frame's payload, and moves the store's position on.
 * With `force`, a set displaces what is in its way, whose removal a salvage may have missed.
 */
MCR_CHECKED enum mcr_decoding mcr_replay(struct mcr_store *store, struct mcr_source *changes,
                                         bool force);

/*
 * For a replica, whose loop must go on: expired keys are left to the tidying, as
 * on the primary. It stops at a change that must wait for that, and leaves `changes` there.
 */
MCR_CHECKED enum mcr_decoding mcr_replay_lazily(struct mcr_store *store,
                                                struct mcr_source *changes);

/* Makes these bytes the record of the store's position. */
MCR_CHECKED enum mcr_decoding mcr_replay_record(struct mcr_store *store, struct mcr_source record);

#endif
