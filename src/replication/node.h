/* This daemon as one of several: what every part of replication works on, whatever its role. */
#ifndef MCR_REPLICATION_NODE_H
#define MCR_REPLICATION_NODE_H

#include "net/server.h"
#include "replication/backlog.h"
#include "replication/role.h"
#include "replication/settings.h"
#include "replication/wire/link.h"

/* How long clients are kept waiting for other members. No promise depends on it. */
#define MCR_PATIENCE (4 * MCR_SECOND)

/* The store's time as the primary keeps it, whatever this machine's wall clock says. */
struct mcr_store_clock {
    bool is_known;
    int64_t offset; /* from mcr_clock_elapsed_ms */
};

struct mcr_node {
    struct mcr_database *database;
    struct mcr_replication_settings settings;
    struct mcr_dialer dialer;
    int64_t now; /* the steady clock, read once in a loop pass */

    struct mcr_store_clock clock; /* its own while it leads, else the primary's as last heard */
    struct mcr_role role;
    bool has_role_file;
    bool has_name;              /* the role's is that of this run */
    struct mcr_history history; /* the last record in the stream */
    struct mcr_backlog backlog;
    bool has_lost_data; /* a replica has shown that it had more */
    uint64_t copies_sent;
    uint64_t copies_loaded;
    struct mcr_log_limit log;
};

/* Where the journal's stream ends. Changes that await their commit are not counted. */
uint64_t mcr_node_offset(const struct mcr_node *node);

/* The highest term that it has promised to follow, or leads. */
uint64_t mcr_node_term(const struct mcr_node *node);

bool mcr_node_has_counters(const struct mcr_node *node);
bool mcr_node_has_journal(const struct mcr_node *node);

/* Whether it has neither counters nor a stream. */
bool mcr_node_is_empty(const struct mcr_node *node);

MCR_INLINE bool mcr_node_is_primary(const struct mcr_node *node)
{
    return node->role.primary.port == 0;
}

MCR_INLINE bool mcr_node_has_peers(const struct mcr_node *node)
{
    return node->settings.peers.count > 0;
}

/* Whether --peers lists two. Only then does a promoted replica go on alone without an order. */
MCR_INLINE bool mcr_node_is_one_of_two(const struct mcr_node *node)
{
    return node->settings.peers.count == 2;
}

/* Its own entry among the members of its history, or NULL. */
const struct mcr_peer *mcr_node_as_member(const struct mcr_node *node);

/* With a wildcard for its address and no --announce, it is named after its end of a first link. */
void mcr_node_learn_name(struct mcr_node *node, const struct mcr_link *link);

/* Commits the journal, so that the greeting covers every change. */
void mcr_node_describe(struct mcr_node *node, enum mcr_purpose purpose,
                       struct mcr_greeting *greeting);

/* The role changes only once its file has. */
MCR_CHECKED bool mcr_node_set_role(struct mcr_node *node, const struct mcr_role *role,
                                   struct mcr_error *error);

/* If it keeps a role file and that differs from the role, writes it. A failure is logged. */
void mcr_node_save_role(struct mcr_node *node);

/* Takes `history` from the store's record, after a load. */
MCR_CHECKED bool mcr_node_read_history(struct mcr_node *node, struct mcr_error *error);

/* Puts a history into the stream, and makes it the node's. */
MCR_CHECKED bool mcr_node_publish(struct mcr_node *node, const struct mcr_history *history,
                                  struct mcr_error *error);

/* If keys have expired since the last change, tells the stream so. */
void mcr_node_publish_expiry(struct mcr_node *node);

#endif
