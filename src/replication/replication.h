/*
 * Replicas and failover; doc/replication.md says what is promised. This is all that the rest of the
 * daemon knows of them. It does nothing, and the loop never calls it, until the daemon has a role
 * or gets a call for replication.
 *
 * To read this folder, start at wire/history.h and wire/messages.h. Each part uses only those
 * below:
 *
 *   replication             the start, the stop and the loop's calls
 *   commands, status        what Sentinel and operators say, and are told
 *   clients, gate, holds    which requests run, and which replies leave
 *   callers, refusals       the answers to other daemons, and why requests are refused
 *   failover                the states, and the changes between them
 *   leader, recall          a primary
 *   follower, survey        a replica, and a member that starts with no role
 *   takeover                a promotion
 *   feeds, puller, calls    the two ends of a stream, and calling another daemon
 *   startup, node           this daemon's role, history and backlog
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
