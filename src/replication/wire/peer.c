#include "replication/wire/peer.h"

#include <ctype.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

bool mcr_peer_set(struct mcr_peer *peer, const char *host, size_t length, uint64_t port)
{
    if (length == 0 || length > MCR_HOST_MAX || port == 0 || port > UINT16_MAX)
        return false;
    /* A host goes into INFO, the log and the role file as it is. */
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)host[i]) && !memchr(".-_:%", host[i], 5))
            return false;
    *peer = (struct mcr_peer){.port = (unsigned)port};
    memcpy(peer->host, host, length);
    return true;
}

bool mcr_peer_parse(struct mcr_peer *peer, const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon || !isdigit((unsigned char)colon[1]))
        return false;
    char *end;
    uint64_t port = strtoull(colon + 1, &end, 10);
    size_t length = (size_t)(colon - text);
    if (length >= 2 && text[0] == '[' && colon[-1] == ']')
        return *end == '\0' && mcr_peer_set(peer, text + 1, length - 2, port);
    return *end == '\0' && !memchr(text, ':', length) && mcr_peer_set(peer, text, length, port);
}

struct mcr_peer mcr_peer_at(const struct mcr_address *address, unsigned port)
{
    static const char mapped[] = "::ffff:";
    struct mcr_peer peer = {.port = port};
    getnameinfo(&address->any, address->length, peer.host, sizeof peer.host, NULL, 0,
                NI_NUMERICHOST);
    /* That is how a socket that listens on "::" shows an IPv4 address. */
    if (strncmp(peer.host, mapped, strlen(mapped)) == 0 && strchr(peer.host, '.'))
        memmove(peer.host, peer.host + strlen(mapped), sizeof peer.host - strlen(mapped));
    return peer;
}

struct mcr_peer_text mcr_peer_format(const struct mcr_peer *peer)
{
    struct mcr_peer_text name;
    (void)snprintf(name.text, sizeof name.text, strchr(peer->host, ':') ? "[%s]:%u" : "%s:%u",
                   peer->host, peer->port);
    return name;
}

bool mcr_peer_equals(const struct mcr_peer *a, const struct mcr_peer *b)
{
    return a->port == b->port && strcasecmp(a->host, b->host) == 0;
}

struct mcr_peer_list_text mcr_peer_list_format(const struct mcr_peer_list *list)
{
    struct mcr_peer_list_text all = {""};
    char *end = all.text;
    for (size_t i = 0; i < list->count; i++) {
        struct mcr_peer_text name = mcr_peer_format(&list->all[i]);
        end = stpcpy(stpcpy(end, i > 0 ? "," : ""), name.text);
    }
    return all;
}

static const struct mcr_peer *find(const struct mcr_peer_list *list, const struct mcr_peer *peer)
{
    for (size_t i = 0; i < list->count; i++)
        if (mcr_peer_equals(&list->all[i], peer))
            return &list->all[i];
    return NULL;
}

bool mcr_peer_list_has(const struct mcr_peer_list *list, const struct mcr_peer *peer)
{
    return find(list, peer) != NULL;
}

const struct mcr_peer *mcr_peer_list_find(const struct mcr_peer_list *list,
                                          const struct mcr_identity *daemon)
{
    const struct mcr_peer *named = find(list, &daemon->name);
    return named ? named : find(list, &daemon->former_name);
}

bool mcr_identity_equals(const struct mcr_identity *a, const struct mcr_identity *b)
{
    return a->id == b->id && mcr_peer_equals(&a->name, &b->name);
}

void mcr_identity_rename(struct mcr_identity *daemon, const struct mcr_peer *name)
{
    if (daemon->name.port && !mcr_peer_equals(&daemon->name, name))
        daemon->former_name = daemon->name;
    daemon->name = *name;
}

char *mcr_peer_encode(char *to, const struct mcr_peer *peer)
{
    size_t length = peer->port ? strlen(peer->host) : 0;
    return mempcpy(mcr_number_put(mcr_number_put(to, peer->port), length), peer->host, length);
}

bool mcr_peer_decode(struct mcr_source *source, struct mcr_peer *peer)
{
    uint64_t port = mcr_number_get(source);
    uint64_t length = mcr_number_get(source);
    if (mcr_source_overrun(source) || length > (uint64_t)(source->end - source->at))
        return false;
    *peer = (struct mcr_peer){0};
    source->at += length;
    return (port == 0 && length == 0) || mcr_peer_set(peer, source->at - length, length, port);
}
