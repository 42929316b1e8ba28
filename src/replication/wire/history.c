#include "replication/wire/history.h"

#include <stdlib.h>

#include "base/random.h"

uint64_t mcr_history_term(const struct mcr_history *history)
{
    return mcr_history_exists(history) ? history->epochs[history->epoch_count - 1].term : 0;
}

void mcr_history_begin_epoch(struct mcr_history *history, uint64_t term, uint64_t start)
{
    if (!mcr_history_exists(history))
        mcr_random_fill(&history->stream_id, sizeof history->stream_id);
    if (history->epoch_count == MCR_EPOCHS_MAX)
        memmove(history->epochs, history->epochs + 1,
                --history->epoch_count * sizeof *history->epochs);
    struct mcr_epoch *epoch = &history->epochs[history->epoch_count++];
    *epoch = (struct mcr_epoch){.term = term, .start = start};
    mcr_random_fill(&epoch->id, sizeof epoch->id);
}

bool mcr_history_is_same_stream(const struct mcr_history *a, const struct mcr_history *b)
{
    return mcr_history_exists(a) && mcr_history_exists(b) && a->stream_id == b->stream_id;
}

mcr_uwide_t mcr_history_recency(const struct mcr_history *history, uint64_t offset)
{
    return (mcr_uwide_t)mcr_history_term(history) << 64 | offset;
}

enum mcr_relation mcr_history_compare(const struct mcr_history *own, uint64_t own_offset,
                                      const struct mcr_history *other, uint64_t other_offset)
{
    if (!mcr_history_is_same_stream(own, other))
        return MCR_UNRELATED;
    const struct mcr_epoch *last = &own->epochs[own->epoch_count - 1];
    for (size_t i = 0; i < other->epoch_count; i++) {
        uint64_t end = i + 1 < other->epoch_count ? other->epochs[i + 1].start : other_offset;
        if (other->epochs[i].id == last->id && own_offset <= end)
            return MCR_PREFIX;
    }
    /* It may well be a prefix then, but that can no longer be shown. */
    bool is_forgotten = other->epoch_count == MCR_EPOCHS_MAX &&
                        own_offset <= other->epochs[0].start && last->term <= other->epochs[0].term;
    return mcr_history_term(other) > last->term || is_forgotten ? MCR_SUPERSEDED : MCR_AHEAD;
}

char *mcr_history_encode(char *to, const struct mcr_history *history)
{
    to = mcr_number_put(to, history->stream_id);
    to = mcr_number_put(to, history->epoch_count);
    for (size_t i = 0; i < history->epoch_count; i++) {
        to = mcr_number_put(to, history->epochs[i].id);
        to = mcr_number_put(to, history->epochs[i].term);
        to = mcr_number_put(to, history->epochs[i].start);
    }
    to = mcr_number_put(to, history->acks);
    to = mcr_number_put(to, history->members.count);
    for (size_t i = 0; i < history->members.count; i++)
        to = mcr_peer_encode(to, &history->members.all[i]);
    return to;
}

bool mcr_history_decode(struct mcr_source *source, struct mcr_history *history)
{
    history->stream_id = mcr_number_get(source);
    history->epoch_count = mcr_number_get(source);
    if (history->epoch_count > MCR_EPOCHS_MAX)
        return false;
    for (size_t i = 0; i < history->epoch_count; i++) {
        history->epochs[i].id = mcr_number_get(source);
        history->epochs[i].term = mcr_number_get(source);
        history->epochs[i].start = mcr_number_get(source);
    }
    history->acks = mcr_number_get(source);
    history->members.count = mcr_number_get(source);
    if (history->acks > MCR_REPLICAS_MAX || history->members.count > MCR_MEMBERS_MAX)
        return false;
    for (size_t i = 0; i < history->members.count; i++)
        if (!mcr_peer_decode(source, &history->members.all[i]))
            return false;
    return !mcr_source_overrun(source);
}
