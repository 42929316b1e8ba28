#include "replication/wire/messages.h"

#include <inttypes.h>

char *mcr_greeting_encode(char *to, const struct mcr_greeting *greeting)
{
    to = mcr_number_put(to, MCR_REPLICATION_VERSION);
    to = mcr_number_put(to, greeting->purpose);
    to = mcr_number_put(to, greeting->traits);
    to = mcr_number_put(to, greeting->term);
    to = mcr_number_put(to, greeting->offset);
    return mcr_history_encode(mcr_peer_encode(to, &greeting->caller), &greeting->history);
}

bool mcr_greeting_decode(struct mcr_source source, struct mcr_greeting *greeting,
                         struct mcr_error *error)
{
    uint64_t version = mcr_number_get(&source);
    if (version != MCR_REPLICATION_VERSION)
        return MCR_FAIL(error, "replication versions %" PRIu64 " and %d do not work together",
                        version, MCR_REPLICATION_VERSION);
    uint64_t purpose = mcr_number_get(&source);
    greeting->purpose = (enum mcr_purpose)purpose;
    greeting->traits = (unsigned)mcr_number_get(&source);
    greeting->term = mcr_number_get(&source);
    greeting->offset = mcr_number_get(&source);
    return (purpose < MCR_PURPOSES && mcr_peer_decode(&source, &greeting->caller) &&
            mcr_history_decode(&source, &greeting->history)) ||
           MCR_FAIL(error, "the greeting makes no sense");
}
