/* Another daemon, known by its name: the address of its Redis port, as it announces that. */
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

/* Who a daemon is. A history lists it by its name, or by its former one until the primary hears. */
struct mcr_identity {
    uint64_t id; /* random, and kept for as long as its files; 0 for a daemon of 2.0.0 */
    struct mcr_peer name;
    struct mcr_peer former_name;
};

struct mcr_peer_list_text {
    char text[MCR_MEMBERS_MAX * (MCR_HOST_MAX + 16)];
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

/* As --peers takes it. */
struct mcr_peer_list_text mcr_peer_list_format(const struct mcr_peer_list *list);
bool mcr_peer_list_has(const struct mcr_peer_list *list, const struct mcr_peer *peer);

/* The daemon's entry: that with its name, or else that with its former name; or NULL. */
const struct mcr_peer *mcr_peer_list_find(const struct mcr_peer_list *list,
                                          const struct mcr_identity *daemon);

/* The name counts too, since a copy of a daemon's files has its id. */
bool mcr_identity_equals(const struct mcr_identity *a, const struct mcr_identity *b);
void mcr_identity_rename(struct mcr_identity *daemon, const struct mcr_peer *name);

/* Encoded, a peer is a number, the port; a number, the host's length; and the host. */
#define MCR_PEER_SIZE_MAX (2 * MCR_NUMBER_MAX + MCR_HOST_MAX)
char *mcr_peer_encode(char *to, const struct mcr_peer *peer);
MCR_CHECKED bool mcr_peer_decode(struct mcr_source *source, struct mcr_peer *peer);

#endif
