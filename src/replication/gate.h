/* Replication's hooks in the scheduler: which requests may run, and by whose clock. */
#ifndef MCR_REPLICATION_GATE_H
#define MCR_REPLICATION_GATE_H

#include "replication/node.h"

enum mcr_access {
    MCR_ACCESS_OPEN,
    MCR_ACCESS_LATER,    /* the request waits until the rules change */
    MCR_ACCESS_REFUSED,  /* EIN */
    MCR_ACCESS_READ_ONLY /* ERO */
};

/* What requests may do. All zeros lets everything in. */
struct mcr_rules {
    enum mcr_access reading; /* a request that uses the store, and writes nothing */
    enum mcr_access writing;
    enum mcr_shortage shortage; /* of a refusal */
    const char *cause;          /* the same, for the log */

    /*
     * The store's time is not this daemon's to set, so keys may be there that are due by the
     * node's clock. Admission hides them from each request.
     */
    bool hides_due_keys;
};

/* Whether requests have read the store, or written to it. A write counts as a read too. */
struct mcr_store_use {
    bool reads;
    bool writes;
};

/* All zeros but for `node` and `scheduler` is ready for use. */
struct mcr_gatekeeper {
    struct mcr_node *node;
    struct mcr_scheduler *scheduler;
    struct mcr_gate gate;
    struct mcr_rules rules;
    struct mcr_store_use use;
};

/* Call at least once a pass. Only between requests may `hides_due_keys` change. */
void mcr_gatekeeper_enforce(struct mcr_gatekeeper *keeper, struct mcr_rules rules);

/* What the requests since the last call have done. */
struct mcr_store_use mcr_gatekeeper_take_use(struct mcr_gatekeeper *keeper);

#endif
