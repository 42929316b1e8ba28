/* The loop: one thread that reads, runs, journals, replies and tidies, in that order. */
#ifndef MCR_NET_SERVER_H
#define MCR_NET_SERVER_H

#include "disk/database.h"
#include "net/companion.h"

enum mcr_port {
    MCR_PORT_NATIVE,
    MCR_PORT_UNIX,
    MCR_PORT_REDIS,
    MCR_PORT_METRICS,
    MCR_PORTS
};

struct mcr_server_settings {
    int sockets[MCR_PORTS]; /* listening; -1 where there is none */
    const struct mcr_front
        *fronts[MCR_PORTS]; /* what each speaks, or NULL; for metrics, the exports */
    size_t connections;
    size_t max_memory;
    size_t max_client_memory;
    const struct mcr_passwords *passwords;
};

struct mcr_server;

/* NULL if there is no memory. From here on SIGTERM and SIGINT ask for a stop. */
MCR_CHECKED struct mcr_server *mcr_server_new(struct mcr_database *database,
                                              const struct mcr_server_settings *settings);

/* The companion stays the caller's. NULL takes it away again. */
void mcr_server_set_companion(struct mcr_server *server, const struct mcr_companion *companion);

/* What a companion works on. */
struct event_base *mcr_server_base(const struct mcr_server *server);
struct mcr_service *mcr_server_service(struct mcr_server *server);
struct mcr_connections *mcr_server_connections(const struct mcr_server *server);

/* Returns when a stop was asked for, no snapshot runs, and the last replies have had their time. */
void mcr_server_run(struct mcr_server *server);

void mcr_server_free(struct mcr_server *server);

#endif
