#include "replication/settings.h"

#include <stdio.h>

static bool read_peer(struct mcr_peer *peer, const char *flag, const char *text,
                      struct mcr_error *error)
{
    return mcr_peer_parse(peer, text) ||
           MCR_FAIL(error, "bad %s \"%s\": expected HOST:PORT, such as 10.0.0.1:6379", flag, text);
}

static bool read_peers(struct mcr_peer_list *peers, const char *list, struct mcr_error *error)
{
    for (const char *at = list; *(at += strspn(at, ", ")) != '\0';) {
        size_t length = strcspn(at, ", ");
        struct mcr_peer_text item;
        struct mcr_peer peer;
        (void)snprintf(item.text, sizeof item.text, "%.*s", (int)length, at);
        at += length;
        if (!read_peer(&peer, "--peers", item.text, error))
            return false;
        if (mcr_peer_list_has(peers, &peer))
            return MCR_FAIL(error, "--peers has %s twice", item.text);
        if (peers->count == MCR_MEMBERS_MAX)
            return MCR_FAIL(error, "--peers takes at most %d addresses", MCR_MEMBERS_MAX);
        peers->all[peers->count++] = peer;
    }
    return peers->count >= 2 ||
           MCR_FAIL(error, "--peers needs the addresses of at least two daemons, with this one");
}

static bool is_wildcard(const struct mcr_peer *peer)
{
    return strcmp(peer->host, "0.0.0.0") == 0 || strcmp(peer->host, "::") == 0;
}

static bool read_name(struct mcr_replication_settings *settings, const char *announce,
                      struct mcr_error *error)
{
    if (announce)
        return read_peer(&settings->name, "--announce", announce, error) &&
               (!is_wildcard(&settings->name) ||
                MCR_FAIL(error, "--announce needs an address at which others reach this daemon"));
    struct mcr_peer own = mcr_peer_at(&settings->address, ntohs(settings->address.v4.sin_port));
    if (!is_wildcard(&own))
        settings->name = own;
    return true;
}

static bool read_acks(int *acks, const char *text, struct mcr_error *error)
{
    *acks = text[0] - '0';
    return (*acks >= 0 && *acks <= MCR_REPLICAS_MAX && text[1] == '\0') ||
           MCR_FAIL(error, "bad --replica-acks \"%s\": expected a whole number from 0 to %d", text,
                    MCR_REPLICAS_MAX);
}

static bool agree(const struct mcr_replication_settings *settings, struct mcr_error *error)
{
    const struct mcr_peer_list *peers = &settings->peers;
    struct mcr_peer_text name = mcr_peer_format(&settings->name);
    if (settings->primary.port && mcr_peer_equals(&settings->primary, &settings->name))
        return MCR_FAIL(error, "--replica-of names this daemon itself, %s", name.text);
    if (peers->count == 0)
        return true;
    if (!mcr_peer_list_has(peers, &settings->name))
        return MCR_FAIL(error,
                        "--peers lacks this daemon's own address%s%s; add it, or say with "
                        "--announce which of them this daemon is",
                        settings->name.port ? ", " : "", settings->name.port ? name.text : "");
    return settings->acks < (int)peers->count ||
           MCR_FAIL(error, "--replica-acks is %d, but --peers lists only %zu other daemons",
                    settings->acks, peers->count - 1);
}

static const char *first_given(struct mcr_replication_options options)
{
    if (options.peers)
        return "--peers";
    if (options.replica_of)
        return "--replica-of";
    if (options.replica_acks)
        return "--replica-acks";
    return options.announce ? "--announce" : NULL;
}

bool mcr_replication_read_options(struct mcr_replication_settings *settings,
                                  struct mcr_replication_options options,
                                  const struct mcr_address *redis, bool has_journal,
                                  struct mcr_error *error)
{
    *settings = (struct mcr_replication_settings){.address = *redis, .acks = MCR_ACKS_UNSET};
    if (first_given(options) && (redis->length == 0 || !has_journal))
        return MCR_FAIL(error, "%s needs --redis, and a journal that is not off",
                        first_given(options));
    return redis->length == 0 ||
           (read_name(settings, options.announce, error) &&
            (!options.peers || read_peers(&settings->peers, options.peers, error)) &&
            (!options.replica_of ||
             read_peer(&settings->primary, "--replica-of", options.replica_of, error)) &&
            (!options.replica_acks || read_acks(&settings->acks, options.replica_acks, error)) &&
            agree(settings, error));
}
