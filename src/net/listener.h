/* Listening sockets. They are bound before privileges are dropped, and listen after the load. */
#ifndef MCR_NET_LISTENER_H
#define MCR_NET_LISTENER_H

#include <event2/listener.h>
#include <netinet/in.h>
#include <sys/un.h>

#include "base/error.h"

struct mcr_address {
    socklen_t length; /* 0 for no address */
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
};

struct mcr_address_text {
    char text[sizeof(struct sockaddr_un) + 16];
};

/* Each is false if the text is not such an address. An IPv6 address with a port is in brackets. */
MCR_CHECKED bool mcr_address_from_ip(struct mcr_address *address, const char *ip, unsigned port);
MCR_CHECKED bool mcr_address_from_ip_and_port(struct mcr_address *address, const char *text);
MCR_CHECKED bool mcr_address_from_path(struct mcr_address *address, const char *path);

struct mcr_address_text mcr_address_format(const struct mcr_address *address);

/* Whether other machines may be able to reach it. */
bool mcr_address_is_exposed(const struct mcr_address *address);

/* Returns the socket, or -1. A Unix socket that a dead daemon left is replaced. */
MCR_CHECKED int mcr_bind(const struct mcr_address *address, struct mcr_error *error);

/* Until this, connections are refused, so not even a health check that only connects passes. */
MCR_CHECKED bool mcr_listen(int fd, const struct mcr_address *address, struct mcr_error *error);

/* Accepts on a socket, which it does not own, and rests while there is no descriptor left. */
MCR_CHECKED struct evconnlistener *mcr_listener_new(struct event_base *base, int fd,
                                                    evconnlistener_cb on_accept, void *context);

/* From `on_accept`: no more in this loop pass. libevent accepts for as long as clients come. */
void mcr_listener_end_turn(struct evconnlistener *listener);

#endif
