/* Prometheus metrics and a health check, over HTTP. */
#ifndef MCR_NET_METRICS_H
#define MCR_NET_METRICS_H

#include <event2/event.h>

#include "net/connections.h"

struct mcr_metrics;

/*
 * Serves on a listening socket, which it does not own. NULL if there is no memory. `exports` is the
 * front for --export, or NULL.
 */
MCR_CHECKED struct mcr_metrics *mcr_metrics_new(struct event_base *base, int fd,
                                                const struct mcr_stats *stats,
                                                struct mcr_connections *connections,
                                                const struct mcr_front *exports);

/* Each of these takes NULL too. */
void mcr_metrics_evict_slow(struct mcr_metrics *metrics);
void mcr_metrics_free(struct mcr_metrics *metrics);

#endif
