/* The stats and the latency histogram in Prometheus's text format. */
#ifndef MCR_NET_EXPOSITION_H
#define MCR_NET_EXPOSITION_H

#include <event2/buffer.h>

#include "exec/stats.h"

#define MCR_EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

void mcr_exposition_write(struct evbuffer *body, const struct mcr_stats *stats);

/* Adds the text of the exports, and a metric that says whether there is any. */
void mcr_exposition_add_exports(struct evbuffer *body, const char *text, size_t length);

#endif
