/* What a daemon's role lets requests do. All zeros lets everything in; only replication sets it. */
#ifndef MCR_EXEC_GATE_H
#define MCR_EXEC_GATE_H

#include "exec/batch.h"
#include "store/store.h"

enum mcr_access {
    MCR_ACCESS_OPEN,
    MCR_ACCESS_LATER,    /* the request waits until the gate changes */
    MCR_ACCESS_REFUSED,  /* EIN */
    MCR_ACCESS_READ_ONLY /* ERO */
};

/* The store's time as the primary keeps it, whatever this machine's wall clock says. */
struct mcr_store_clock {
    bool is_known;
    int64_t offset; /* from mcr_clock_elapsed_ms */
};

struct mcr_gate {
    enum mcr_access reading; /* a request that uses the store, and writes nothing */
    enum mcr_access writing;
    const char *cause; /* of a refusal, for the log */

    /*
     * If set, the store's time is not this daemon's to set, so keys may be there that are due by
     * its own clock. This tells whether a request might see one; it is then answered by a child
     * process, which removes them from its own copy.
     */
    bool (*sees_expired)(struct mcr_store *store, struct mcr_request request, int64_t now);
    struct mcr_store_clock clock; /* with `sees_expired`; if not known, the wall clock is used */
};

#endif
