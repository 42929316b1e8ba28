/* Fetches the exported counters for the metrics port, as a client of the daemon's own pool. */
#ifndef MCR_NET_EXPORTER_H
#define MCR_NET_EXPORTER_H

#include <event2/bufferevent.h>

#include "net/connections.h"

/* `text` is empty if the exports could not be read. It lasts until this returns. */
typedef void mcr_exporter_taker(void *owner, struct mcr_text text);

/* The owner sets all fields but the last. */
struct mcr_exporter {
    struct event_base *base;
    struct mcr_connections *connections;
    const struct mcr_front *front; /* see protocol/export/front.h */
    mcr_exporter_taker *take;
    void *owner;
    struct bufferevent *stream; /* NULL unless a fetch is under way */
};

/* Starts a fetch unless one is under way. `take` is called once for each, perhaps at once. */
void mcr_exporter_fetch(struct mcr_exporter *exporter);

/* Ends the fetch that is under way, if any, as one that has failed. */
void mcr_exporter_cancel(struct mcr_exporter *exporter);

#endif
