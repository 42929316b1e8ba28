/*
 * The changes of role. The role says whether the daemon is the primary, and is stored. The duty is
 * what it is doing about that just now.
 */
#ifndef MCR_REPLICATION_DUTY_H
#define MCR_REPLICATION_DUTY_H

#include "replication/follower.h"
#include "replication/holds.h"
#include "replication/leader.h"
#include "replication/takeover.h"

enum mcr_duty {
    MCR_CHANGING, /* the role has changed, and the next loop pass acts on that */
    MCR_FOLLOWING,
    MCR_TAKING_OVER,
    MCR_LEADING
};

struct mcr_replication {
    struct mcr_server *server;
    struct mcr_service *service;
    struct mcr_companion companion;
    bool is_active;
    bool is_stopping;
    bool has_role_file;
    int64_t tick_at; /* when expiry is next put into the stream */
    int64_t chores_at;

    struct mcr_node node;
    struct mcr_gatekeeper gatekeeper;
    struct mcr_holds holds;
    struct mcr_feeds feeds;
    struct mcr_follower follower;
    struct mcr_takeover takeover;
    struct mcr_leader leader;

    enum mcr_duty duty;
    int64_t duty_since;
    uint64_t highest_term_seen; /* of any replica that has called */
    bool goes_alone;            /* the change is an operator's word to a primary */
    bool owns_clock;            /* it decides when keys expire */
    bool has_given_up;          /* on the writes that lack their replicas */
    bool is_stepping_down;      /* it was the primary, and still holds replies */
};

/* replication.c: makes the loop call it from now on. */
void mcr_replication_activate(struct mcr_replication *replication);

/* These store the new role, and stop writes until the next pass has acted on it. */
MCR_CHECKED bool mcr_duty_follow(struct mcr_replication *replication,
                                 const struct mcr_peer *primary, struct mcr_error *error);
MCR_CHECKED bool mcr_duty_promote(struct mcr_replication *replication, bool is_operator,
                                  struct mcr_error *error);

/* Whether its present duty began more than MCR_PATIENCE ago. */
bool mcr_duty_is_out_of_patience(const struct mcr_replication *replication);

/* Begins the duty that the role gives after a start. */
void mcr_duty_resume(struct mcr_replication *replication);

/* Call once a pass, before the commit. True if there is more to do at once. */
bool mcr_duty_work(struct mcr_replication *replication);

/* Ends the links that it made. */
void mcr_duty_end(struct mcr_replication *replication);

#endif
