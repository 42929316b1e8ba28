/*
 * What a daemon must remember of its place among the others. It lies beside the data file F in
 * F.role, as lines of a name and a value, and is replaced whole. A backup does not include it.
 */
#ifndef MCR_REPLICATION_ROLE_H
#define MCR_REPLICATION_ROLE_H

#include "disk/directory.h"
#include "replication/wire/peer.h"

#define MCR_ANY_BOOT UINT64_MAX

/* A file of 2.0.0 has no id, and nothing else from there on. */
struct mcr_role {
    struct mcr_peer primary; /* none if this daemon is the primary */
    uint64_t term;           /* it acknowledges nothing to a primary of a lower term */
    bool is_ordered;         /* REPLICAOF or a failover chose the primary, not an option */
    bool has_synced;         /* it has taken data from that primary */
    bool gives_way;          /* it has lost its store, so what it holds now may be set aside */

    struct mcr_identity self;
    uint64_t vote;       /* the id of the daemon to which it promised the term */
    bool is_new;         /* it began with no such file, so it may have forgotten a promise */
    bool is_doubted;     /* it may have lost the end of its stream, and has not caught up since */
    uint64_t boot;       /* of the kernel that holds the unsynced journal; or MCR_ANY_BOOT */
    uint64_t stopped_at; /* where the stream ended at a clean stop; 0 while it runs */
};

struct mcr_path mcr_role_path(const struct mcr_directory *directory);

/* With no file, it succeeds with all zeros and `*exists` false. */
MCR_CHECKED bool mcr_role_read(struct mcr_role *role, const struct mcr_directory *directory,
                               bool *exists, struct mcr_error *error);

/* Whether the file is there, and says just this. */
bool mcr_role_is_stored(const struct mcr_role *role, const struct mcr_directory *directory);

/* Returns when the file would survive a power cut. */
MCR_CHECKED bool mcr_role_write(const struct mcr_role *role, const struct mcr_directory *directory,
                                struct mcr_error *error);

#endif
