#include "replication/survey.h"

#define COMPLAINT_PAUSE (10 * MCR_SECOND)

const struct mcr_peer *mcr_survey_ask(struct mcr_survey *survey, const struct mcr_peer_list *list)
{
    if (survey->calls.count == 0)
        survey->began_at = survey->node->now;
    mcr_calls_add(&survey->calls, survey->node, list);
    for (size_t i = 0; i < survey->calls.count; i++) {
        const struct mcr_call *call = &survey->calls.all[i];
        if (!call->has_answered && mcr_peer_list_has(list, &call->peer))
            return &call->peer;
    }
    return NULL;
}

static void check_name(struct mcr_call *call)
{
    const struct mcr_identity *sender = &call->answer.sender;
    if (mcr_peer_equals(&sender->name, &call->peer) ||
        mcr_peer_equals(&sender->former_name, &call->peer))
        return;
    struct mcr_peer_text name = mcr_peer_format(&sender->name);
    mcr_link_fail(&call->link, "the daemon there announces itself as %s", name.text);
    call->has_answered = false;
}

static void complain(struct mcr_survey *survey, const struct mcr_call *call)
{
    int64_t now = survey->node->now;
    if (now - survey->began_at < MCR_SECOND ||
        (survey->complained_at && now - survey->complained_at < COMPLAINT_PAUSE))
        return;
    struct mcr_peer_text name = mcr_peer_format(&call->peer);
    mcr_log(LOG_WARNING, "waiting to hear whether %s has data: %s", name.text,
            call->link.failure.text);
    survey->complained_at = now;
}

void mcr_survey_work(struct mcr_survey *survey)
{
    for (size_t i = 0; i < survey->calls.count; i++) {
        struct mcr_call *call = &survey->calls.all[i];
        if (mcr_call_pursue(call, survey->node, MCR_TO_LOOK))
            check_name(call);
        if (call->has_answered) {
            mcr_link_close(&call->link);
        } else if (call->link.has_failed) {
            complain(survey, call);
            mcr_call_hang_up(call, survey->node->now + MCR_CALL_PAUSE);
        }
    }
}

void mcr_survey_repeat(struct mcr_survey *survey)
{
    for (size_t i = 0; i < survey->calls.count; i++)
        mcr_call_hang_up(&survey->calls.all[i], survey->node->now + MCR_HEARTBEAT);
}

void mcr_survey_end(struct mcr_survey *survey)
{
    mcr_calls_end(&survey->calls);
}

uint64_t mcr_survey_term(const struct mcr_survey *survey, const struct mcr_history *stream)
{
    uint64_t term = 0;
    for (size_t i = 0; i < survey->calls.count; i++) {
        const struct mcr_call *call = &survey->calls.all[i];
        if (call->has_answered &&
            (!stream || mcr_history_is_same_stream(stream, &call->answer.history)))
            term = MAX(term, call->answer.term);
    }
    return term;
}

/* Above 0 for a daemon with data. A stream is worth more than counters alone. */
static mcr_uwide_t worth(const struct mcr_greeting *daemon)
{
    if (mcr_history_exists(&daemon->history))
        return mcr_history_recency(&daemon->history, daemon->offset);
    return daemon->traits & MCR_HAS_COUNTERS ? 1 : 0;
}

bool mcr_survey_elects_this_daemon(const struct mcr_survey *survey)
{
    const struct mcr_peer_list *peers = &survey->node->settings.peers;
    struct mcr_greeting own;
    mcr_node_describe(survey->node, MCR_TO_LOOK, &own);
    for (size_t i = 0; i < survey->calls.count; i++) {
        const struct mcr_call *call = &survey->calls.all[i];
        const struct mcr_greeting *other = &call->answer;
        if (!call->has_answered || (!(other->traits & MCR_IS_JOINING) && worth(other) == 0))
            continue;
        const struct mcr_peer *place = mcr_peer_list_find(peers, &other->sender);
        bool is_earlier = place && place < mcr_peer_list_find(peers, &own.sender);
        if (!(other->traits & MCR_IS_JOINING) || worth(other) > worth(&own) ||
            (worth(other) == worth(&own) && is_earlier))
            return false;
    }
    return true;
}
