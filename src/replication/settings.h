/* The options for replication. */
#ifndef MCR_REPLICATION_SETTINGS_H
#define MCR_REPLICATION_SETTINGS_H

#include "replication/wire/peer.h"

#define MCR_ACKS_UNSET (-1)

struct mcr_replication_settings {
    struct mcr_address address; /* of the Redis port, if there is one */
    struct mcr_peer name;       /* --announce, or that address; none if that is a wildcard */
    struct mcr_peer_list peers; /* --peers, or empty */
    struct mcr_peer primary;    /* --replica-of, or none */
    int acks;                   /* --replica-acks, or MCR_ACKS_UNSET */
};

/* The options as they were typed, each NULL if it was left out. */
struct mcr_replication_options {
    const char *peers;
    const char *announce;
    const char *replica_of;
    const char *replica_acks;
};

MCR_CHECKED bool mcr_replication_read_options(struct mcr_replication_settings *settings,
                                              struct mcr_replication_options options,
                                              const struct mcr_address *redis, bool has_journal,
                                              struct mcr_error *error);

/* Whether the options say that the daemon is one of several, so that it knows with no files too. */
MCR_INLINE bool mcr_replication_is_configured(const struct mcr_replication_settings *settings)
{
    return settings->peers.count > 0 || settings->primary.port || settings->acks != MCR_ACKS_UNSET;
}

#endif
