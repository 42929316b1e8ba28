/*
 * Replicas and failover; doc/replication.md says what is promised. This is all that the rest of the
 * daemon knows of them. It does nothing, and the loop never calls it, until the daemon has a role
 * or gets a call for replication.
 *
 * To read this folder, start at wire/history.h and wire/messages.h, and go on to duty.h. A primary
 * is leader.h and feeds.h, a replica is follower.h and puller.h, and a promotion is takeover.h.
 * clients.h decides what all that means for requests, and gate.h and holds.h enforce it.
 */
#ifndef MCR_REPLICATION_REPLICATION_H
#define MCR_REPLICATION_REPLICATION_H

#include "net/server.h"
#include "replication/settings.h"

struct mcr_replication;

/* Takes up the role that the files or the settings give. NULL on failure. */
MCR_CHECKED struct mcr_replication *
mcr_replication_new(struct mcr_server *server, struct mcr_database *database,
                    const struct mcr_replication_settings *settings, struct mcr_error *error);

/* Call before the server is freed. */
void mcr_replication_free(struct mcr_replication *replication);

#endif
