/* Gives long requests to child processes, and passes their replies on to the connections. */
#ifndef MCR_NET_WORKERS_H
#define MCR_NET_WORKERS_H

#include "net/connection.h"

void mcr_workers_init(struct mcr_connections *pool);

/* Call once a pass: lets big replies through, and takes back reads that wait behind a long one. */
void mcr_workers_relieve(struct mcr_connections *pool);

/* Forks a child for the queued reads, if there are any and one may start. True if it tried. */
bool mcr_workers_start(struct mcr_connections *pool);

/* For a connection that is closing. A child that works for nobody else is ended. */
void mcr_workers_forget(struct mcr_connection *connection);

/* Call a few times a second. */
void mcr_workers_tick(struct mcr_connections *pool);

#endif
