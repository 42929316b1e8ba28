/* Another daemon, known by the address of its Redis port. */
#ifndef MCR_REPLICATION_WIRE_PEER_H
#define MCR_REPLICATION_WIRE_PEER_H

#include "disk/format/number.h"
#include "net/listener.h"

#define MCR_HOST_MAX 255
#define MCR_REPLICAS_MAX 7
#define MCR_MEMBERS_MAX (1 + MCR_REPLICAS_MAX)

struct mcr_peer {
    char host[MCR_HOST_MAX + 1]; /* a name, or an IP address with no brackets */
    unsigned port;               /* 0 for no peer */
};

struct mcr_peer_list {
    size_t count;
    struct mcr_peer all[MCR_MEMBERS_MAX];
};

struct mcr_peer_text {
    char text[MCR_HOST_MAX + 16];
};

/* Each is false if the host or the port cannot be one. The second takes HOST:PORT. */
MCR_CHECKED bool mcr_peer_set(struct mcr_peer *peer, const char *host, size_t length,
                              uint64_t port);
MCR_CHECKED bool mcr_peer_parse(struct mcr_peer *peer, const char *text);

/* The address's IP, with the given port. */
struct mcr_peer mcr_peer_at(const struct mcr_address *address, unsigned port);

struct mcr_peer_text mcr_peer_format(const struct mcr_peer *peer);
bool mcr_peer_equals(const struct mcr_peer *a, const struct mcr_peer *b);
bool mcr_peer_list_has(const struct mcr_peer_list *list, const struct mcr_peer *peer);

/* Encoded, a peer is a number, the port; a number, the host's length; and the host. */
#define MCR_PEER_SIZE_MAX (2 * MCR_NUMBER_MAX + MCR_HOST_MAX)
char *mcr_peer_encode(char *to, const struct mcr_peer *peer);
MCR_CHECKED bool mcr_peer_decode(struct mcr_source *source, struct mcr_peer *peer);

#endif
