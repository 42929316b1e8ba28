#include "replication/wire/messages.h"

#include <inttypes.h>

enum {
    FORMAT_OF_A_SHORT_GREETING = 2
};

char *mcr_greeting_encode(char *to, const struct mcr_greeting *greeting)
{
    to = mcr_number_put(to, MCR_REPLICATION_VERSION);
    to = mcr_number_put(to, greeting->purpose);
    to = mcr_number_put(to, greeting->traits);
    to = mcr_number_put(to, greeting->term);
    to = mcr_number_put(to, greeting->offset);
    to = mcr_history_encode(mcr_peer_encode(to, &greeting->caller), &greeting->history);
    to = mcr_number_put(to, greeting->format);
    to = mcr_number_put(to, greeting->vote);
    to = mcr_number_put(to, greeting->sender.id);
    to = mcr_peer_encode(to, &greeting->sender.name);
    return mcr_peer_encode(to, &greeting->sender.former_name);
}

static bool decode_sender(struct mcr_source *source, struct mcr_greeting *greeting)
{
    if (source->at == source->end)
        return true;
    greeting->format = (unsigned)mcr_number_get(source);
    greeting->vote = mcr_number_get(source);
    greeting->sender.id = mcr_number_get(source);
    return mcr_peer_decode(source, &greeting->sender.name) &&
           mcr_peer_decode(source, &greeting->sender.former_name);
}

bool mcr_greeting_decode(struct mcr_source source, struct mcr_greeting *greeting,
                         struct mcr_error *error)
{
    uint64_t version = mcr_number_get(&source);
    if (version != MCR_REPLICATION_VERSION)
        return MCR_FAIL(error, "replication versions %" PRIu64 " and %d do not work together",
                        version, MCR_REPLICATION_VERSION);
    uint64_t purpose = mcr_number_get(&source);
    *greeting = (struct mcr_greeting){.purpose = (enum mcr_purpose)purpose,
                                      .format = FORMAT_OF_A_SHORT_GREETING};
    greeting->traits = (unsigned)mcr_number_get(&source);
    greeting->term = mcr_number_get(&source);
    greeting->offset = mcr_number_get(&source);
    return (purpose < MCR_PURPOSES && mcr_peer_decode(&source, &greeting->caller) &&
            mcr_history_decode(&source, &greeting->history) && decode_sender(&source, greeting)) ||
           MCR_FAIL(error, "the greeting makes no sense");
}
