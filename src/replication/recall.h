/*
 * A primary keeps calling the members that have no link to it, and asks them to follow. That turns
 * one that comes back as a primary, with no files, or with an address of its primary that is stale.
 */
#ifndef MCR_REPLICATION_RECALL_H
#define MCR_REPLICATION_RECALL_H

#include "replication/calls.h"
#include "replication/leader.h"

/* Call once a pass, after the leader's work. */
void mcr_recall_absent(struct mcr_calls *calls, struct mcr_leader *leader);

#endif
