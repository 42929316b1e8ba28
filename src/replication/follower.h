/* Being a replica: calling the primary, deciding whether to accept it, and calling again. */
#ifndef MCR_REPLICATION_FOLLOWER_H
#define MCR_REPLICATION_FOLLOWER_H

#include "replication/puller.h"
#include "replication/survey.h"

struct mcr_follower {
    struct mcr_node *node;
    struct mcr_survey *survey;
    struct mcr_call call;
    struct mcr_puller puller;
    int64_t copy_pause; /* before the next full copy; it doubles until the replica catches up */
    int64_t synced_at;  /* when it last had all that the primary had told of */
    int64_t down_since; /* 0 while the link is up: it has a copy, and takes the stream */
    bool was_up;
    bool has_failed;  /* its last call came to nothing, and no other has been accepted since */
    bool is_refusing; /* the primary is empty, another store, or has gone back in time */
    bool is_blocked;  /* its own disk has failed it */
    struct mcr_error last_logged;
};

void mcr_follower_begin(struct mcr_follower *follower, struct mcr_node *node,
                        struct mcr_survey *survey);
void mcr_follower_end(struct mcr_follower *follower);

/* Call before the commit. True if there is more to do at once. */
bool mcr_follower_work(struct mcr_follower *follower);

/* Call after the commit. */
void mcr_follower_send(struct mcr_follower *follower);

#endif
