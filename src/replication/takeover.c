#include "replication/takeover.h"

#include <inttypes.h>

#define CALL_PAUSE (50 * MCR_MILLISECOND)

/* How long it waits for members that it could do without. A living primary answers in this time. */
#define GRACE_TIME (250 * MCR_MILLISECOND)

/* After this, an address may have gone to some other daemon. */
#define CALLING_TIME_MAX (600 * MCR_SECOND)

void mcr_takeover_begin(struct mcr_takeover *takeover, struct mcr_node *node, bool may_outbid)
{
    takeover->node = node;
    takeover->began_at = node->now;
    takeover->may_outbid = may_outbid;
}

static void stop_pulling(struct mcr_takeover *takeover)
{
    mcr_puller_end(&takeover->puller);
    takeover->source = NULL;
}

void mcr_takeover_end(struct mcr_takeover *takeover)
{
    stop_pulling(takeover);
    while (takeover->count > 0)
        mcr_link_close(&takeover->calls[--takeover->count].link);
}

static int64_t age(const struct mcr_takeover *takeover)
{
    return takeover->node->now - takeover->began_at;
}

/* Adds one for the peer if there is none. NULL if there is no room. */
static struct mcr_member_call *call_to(struct mcr_takeover *takeover, const struct mcr_peer *peer)
{
    for (size_t i = 0; i < takeover->count; i++)
        if (mcr_peer_equals(peer, &takeover->calls[i].peer))
            return &takeover->calls[i];
    if (takeover->count == MCR_COUNT(takeover->calls))
        return NULL;
    takeover->calls[takeover->count] = (struct mcr_member_call){.peer = *peer};
    return &takeover->calls[takeover->count++];
}

/* What is pulled may name more members, so this is done in every pass. */
static void list_members(struct mcr_takeover *takeover)
{
    const struct mcr_node *node = takeover->node;
    for (size_t i = 0; i < node->history.member_count; i++)
        if (!mcr_peer_equals(&node->history.members[i], &node->role.self))
            call_to(takeover, &node->history.members[i]);
}

static void call_again(const struct mcr_node *node, struct mcr_member_call *call, int64_t pause)
{
    mcr_link_close(&call->link);
    call->has_answered = false;
    call->was_tried = true;
    call->call_at = node->now + pause;
}

/* True when an answer has just come. */
static bool pursue_call(struct mcr_node *node, struct mcr_member_call *call)
{
    if (call->has_answered || node->now < call->call_at)
        return false;
    if (!call->link.is_open)
        mcr_node_call(node, &call->link, &call->peer, MCR_TO_TAKE_OVER);
    call->has_answered = mcr_link_await_greeting(&call->link, &call->answer);
    if (!call->has_answered && call->link.has_failed)
        call_again(node, call, CALL_PAUSE);
    return call->has_answered;
}

/* A member has promised a term as high as ours. All promises must then be had again. */
static void outbid(struct mcr_takeover *takeover, uint64_t term)
{
    struct mcr_role role = takeover->node->role;
    struct mcr_error error;
    role.term = term + 1;
    takeover->may_outbid = false;
    if (mcr_node_set_role(takeover->node, &role, &error))
        mcr_takeover_end(takeover);
    else
        mcr_log(LOG_ERR, "%s", error.text);
}

static void hear_members(struct mcr_takeover *takeover)
{
    struct mcr_node *node = takeover->node;
    for (size_t i = 0; i < takeover->count; i++) {
        struct mcr_member_call *call = &takeover->calls[i];
        const struct mcr_greeting *answer = &call->answer;
        if (!pursue_call(node, call) || answer->traits & MCR_HAS_YIELDED)
            continue;
        call_again(node, call, MCR_SECOND);
        if (takeover->may_outbid && age(takeover) < MCR_PATIENCE &&
            answer->history.stream_id == node->history.stream_id && answer->term >= node->role.term)
            outbid(takeover, answer->term);
    }
}

static bool has_the_store(const struct mcr_node *node, const struct mcr_member_call *call)
{
    return call->has_answered && !(call->answer.traits & MCR_HAS_LOST_DATA) &&
           mcr_history_exists(&call->answer.history) &&
           call->answer.history.stream_id == node->history.stream_id;
}

/* Streams are ordered by their last term, then by their length. */
static mcr_uwide_t recency(const struct mcr_history *history, uint64_t offset)
{
    return (mcr_uwide_t)mcr_history_term(history) << 64 | offset;
}

static struct mcr_member_call *find_newer(struct mcr_takeover *takeover)
{
    const struct mcr_node *node = takeover->node;
    struct mcr_member_call *newest = NULL;
    mcr_uwide_t best = recency(&node->history, mcr_node_offset(node));
    for (size_t i = 0; i < takeover->count; i++) {
        struct mcr_member_call *call = &takeover->calls[i];
        mcr_uwide_t offered = recency(&call->answer.history, call->answer.offset);
        if (has_the_store(node, call) && offered > best) {
            best = offered;
            newest = call;
        }
    }
    return newest;
}

static void begin_pulling(struct mcr_takeover *takeover, struct mcr_member_call *source)
{
    struct mcr_node *node = takeover->node;
    const struct mcr_greeting *answer = &source->answer;
    struct mcr_peer_text name = mcr_peer_format(&source->peer);
    mcr_log(LOG_INFO, "taking the stream up to offset %" PRIu64 " from %s", answer->offset,
            name.text);
    takeover->source = source;
    source->link.heard_at = node->now;
    mcr_puller_begin(&takeover->puller, node, &source->link,
                     mcr_history_compare(&node->history, mcr_node_offset(node), &answer->history,
                                         answer->offset),
                     answer->offset);
}

static void pull(struct mcr_takeover *takeover)
{
    struct mcr_member_call *source = takeover->source;
    if (mcr_puller_work(&takeover->puller))
        return;
    mcr_database_commit(takeover->node->database);
    if (mcr_puller_has_reached(&takeover->puller, source->answer.offset)) {
        stop_pulling(takeover);
    } else if (source->link.has_failed) {
        struct mcr_peer_text name = mcr_peer_format(&source->peer);
        mcr_log(LOG_WARNING, "cannot take the stream from %s: %s", name.text,
                source->link.failure.text);
        int64_t pause = takeover->puller.is_blocked ? MCR_PATIENCE : CALL_PAUSE;
        stop_pulling(takeover);
        call_again(takeover->node, source, pause);
    }
}

/* A restarted primary may have lost what only a silent member has. If it is behind, it has. */
static bool is_believed(const struct mcr_takeover *takeover, const struct mcr_member_call *call)
{
    const struct mcr_node *node = takeover->node;
    const struct mcr_greeting *answer = &call->answer;
    if (!(answer->traits & MCR_MAY_HAVE_LOST_DATA))
        return true;
    return age(takeover) >= MCR_DOUBT_TIME && recency(&answer->history, answer->offset) >=
                                                  recency(&node->history, mcr_node_offset(node));
}

static bool believes_itself(const struct mcr_takeover *takeover)
{
    const struct mcr_node *node = takeover->node;
    return !node->has_lost_data && (!node->may_have_lost_data || age(takeover) >= MCR_DOUBT_TIME);
}

static bool has_quorum(const struct mcr_takeover *takeover)
{
    const struct mcr_node *node = takeover->node;
    const struct mcr_history *history = &node->history;
    bool is_member = mcr_history_has_member(history, &node->role.self);
    size_t answered = is_member ? 1 : 0;
    size_t believed = is_member && believes_itself(takeover) ? 1 : 0;
    for (size_t i = 0; i < takeover->count; i++) {
        const struct mcr_member_call *call = &takeover->calls[i];
        if (!call->has_answered && !call->was_tried && age(takeover) < GRACE_TIME)
            return false;
        if (!mcr_history_has_member(history, &call->peer))
            continue;
        if (call->has_answered)
            answered++;
        if (has_the_store(node, call) && is_believed(takeover, call))
            believed++;
    }
    /* A primary that waits for nobody has promised nothing. */
    return history->acks == 0 || answered == history->member_count ||
           (believed > 0 && believed + history->acks >= history->member_count);
}

bool mcr_takeover_work(struct mcr_takeover *takeover)
{
    if (takeover->source)
        pull(takeover);
    if (takeover->source)
        return false;
    list_members(takeover);
    hear_members(takeover);
    list_members(takeover); /* again, if it has had to outbid */
    struct mcr_member_call *newer = find_newer(takeover);
    if (newer)
        begin_pulling(takeover, newer);
    return !newer && has_quorum(takeover);
}

bool mcr_takeover_has_followers(const struct mcr_takeover *takeover)
{
    for (size_t i = 0; i < takeover->count; i++)
        if (has_the_store(takeover->node, &takeover->calls[i]))
            return true;
    return false;
}

void mcr_takeover_add_absentee(struct mcr_takeover *takeover, struct mcr_node *node,
                               const struct mcr_peer *peer)
{
    mcr_takeover_begin(takeover, node, false);
    struct mcr_member_call *call = call_to(takeover, peer);
    if (call)
        call_again(node, call, CALL_PAUSE);
}

void mcr_takeover_call_absentees(struct mcr_takeover *takeover)
{
    stop_pulling(takeover);
    size_t answered = 0;
    for (size_t i = 0; i < takeover->count; i++) {
        struct mcr_member_call *call = &takeover->calls[i];
        pursue_call(takeover->node, call);
        if (call->has_answered) {
            mcr_link_close(&call->link);
            answered++;
        }
    }
    if (answered == takeover->count || age(takeover) > CALLING_TIME_MAX)
        mcr_takeover_end(takeover);
}

void mcr_takeover_send(struct mcr_takeover *takeover)
{
    if (takeover->source)
        mcr_puller_acknowledge(&takeover->puller);
    for (size_t i = 0; i < takeover->count; i++)
        mcr_link_flush(&takeover->calls[i].link);
}
