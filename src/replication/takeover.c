#include "replication/takeover.h"

#include <inttypes.h>

/* How long it waits for members that it could do without. A living primary answers in this time. */
#define GRACE_TIME (250 * MCR_MILLISECOND)

/* The same, where doing without one may lose writes. */
#define FORCED_GRACE_TIME (2 * MCR_SECOND)

void mcr_takeover_begin(struct mcr_takeover *takeover, struct mcr_node *node, enum mcr_bid bid)
{
    takeover->node = node;
    takeover->began_at = node->now;
    takeover->bid = bid;
    takeover->has_outbid = false;
}

static void stop_pulling(struct mcr_takeover *takeover)
{
    mcr_puller_end(&takeover->puller);
    takeover->source = NULL;
}

void mcr_takeover_end(struct mcr_takeover *takeover)
{
    stop_pulling(takeover);
    mcr_calls_end(&takeover->calls);
}

static int64_t age(const struct mcr_takeover *takeover)
{
    return takeover->node->now - takeover->began_at;
}

static bool should_outbid(const struct mcr_takeover *takeover, const struct mcr_greeting *answer)
{
    const struct mcr_node *node = takeover->node;
    return takeover->bid != MCR_BID_QUIETLY && !takeover->has_outbid &&
           age(takeover) < MCR_PATIENCE && answer->term >= node->role.term &&
           mcr_history_is_same_stream(&node->history, &answer->history);
}

/* A member has promised a term as high as ours. All promises must then be had again. */
static void outbid(struct mcr_takeover *takeover, uint64_t term)
{
    struct mcr_role role = takeover->node->role;
    struct mcr_error error;
    role.term = term + 1;
    takeover->has_outbid = true;
    if (mcr_node_set_role(takeover->node, &role, &error))
        mcr_takeover_end(takeover);
    else
        mcr_log(LOG_ERR, "%s", error.text);
}

static void hear_members(struct mcr_takeover *takeover)
{
    struct mcr_node *node = takeover->node;
    for (size_t i = 0; i < takeover->calls.count; i++) {
        struct mcr_call *call = &takeover->calls.all[i];
        if (mcr_call_pursue(call, node, MCR_TO_TAKE_OVER) &&
            !(call->answer.traits & MCR_HAS_YIELDED)) {
            mcr_call_hang_up(call, node->now + MCR_SECOND);
            if (should_outbid(takeover, &call->answer))
                outbid(takeover, call->answer.term);
        } else if (!call->has_answered && call->link.has_failed) {
            mcr_call_hang_up(call, node->now + MCR_CALL_PAUSE);
        }
    }
}

static bool has_the_store(const struct mcr_node *node, const struct mcr_call *call)
{
    return call->has_answered && !(call->answer.traits & MCR_HAS_LOST_DATA) &&
           mcr_history_is_same_stream(&node->history, &call->answer.history);
}

static struct mcr_call *find_newer(struct mcr_takeover *takeover)
{
    const struct mcr_node *node = takeover->node;
    struct mcr_call *newest = NULL;
    mcr_uwide_t best = mcr_history_recency(&node->history, mcr_node_offset(node));
    for (size_t i = 0; i < takeover->calls.count; i++) {
        struct mcr_call *call = &takeover->calls.all[i];
        mcr_uwide_t offered = mcr_history_recency(&call->answer.history, call->answer.offset);
        if (has_the_store(node, call) && offered > best) {
            best = offered;
            newest = call;
        }
    }
    return newest;
}

static void begin_pulling(struct mcr_takeover *takeover, struct mcr_call *source)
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
    struct mcr_call *source = takeover->source;
    if (mcr_puller_work(&takeover->puller))
        return;
    mcr_database_commit(takeover->node->database);
    if (mcr_puller_has_reached(&takeover->puller, source->answer.offset)) {
        stop_pulling(takeover);
    } else if (source->link.has_failed) {
        struct mcr_peer_text name = mcr_peer_format(&source->peer);
        mcr_log(LOG_WARNING, "cannot take the stream from %s: %s", name.text,
                source->link.failure.text);
        int64_t pause = takeover->puller.is_blocked ? MCR_PATIENCE : MCR_CALL_PAUSE;
        stop_pulling(takeover);
        mcr_call_hang_up(source, takeover->node->now + pause);
    }
}

/* The answer of that member, whichever address it came from; or NULL. */
static const struct mcr_call *answer_of(const struct mcr_takeover *takeover,
                                        const struct mcr_peer *member)
{
    for (size_t i = 0; i < takeover->calls.count; i++) {
        const struct mcr_call *call = &takeover->calls.all[i];
        if (call->has_answered &&
            mcr_peer_list_find(&takeover->node->history.members, &call->answer.sender) == member)
            return call;
    }
    return NULL;
}

static bool has_quorum(const struct mcr_takeover *takeover)
{
    const struct mcr_node *node = takeover->node;
    const struct mcr_peer_list *members = &node->history.members;
    const struct mcr_peer *own = mcr_node_as_member(node);
    size_t answered = own ? 1 : 0;
    size_t witnesses = own && !node->has_lost_data && !node->role.is_doubted ? 1 : 0;
    for (size_t i = 0; i < members->count; i++) {
        const struct mcr_call *call = answer_of(takeover, &members->all[i]);
        if (!call || &members->all[i] == own)
            continue;
        answered++;
        if (has_the_store(node, call) && !(call->answer.traits & MCR_IS_DOUBTED))
            witnesses++;
    }
    size_t acks = node->history.acks;
    if (answered == members->count || (acks == 0 && members->count > 1))
        return true; /* the second: with --replica-acks 0 nothing was promised */
    /* The primary of two cannot know whether its replica has gone on alone. */
    if (members->count == 2 && own == &members->all[0])
        return false;
    /* Two candidates must not share a term, unless a write needs every member anyway. */
    return witnesses > 0 && witnesses + acks >= members->count &&
           (2 * answered > members->count || acks + 1 >= members->count);
}

static bool is_in_grace(const struct mcr_takeover *takeover)
{
    int64_t grace = takeover->bid == MCR_BID_BY_FORCE ? FORCED_GRACE_TIME : GRACE_TIME;
    for (size_t i = 0; i < takeover->calls.count && age(takeover) < grace; i++)
        if (!takeover->calls.all[i].has_answered && !takeover->calls.all[i].was_tried)
            return true;
    return false;
}

bool mcr_takeover_work(struct mcr_takeover *takeover)
{
    struct mcr_node *node = takeover->node;
    if (takeover->source)
        pull(takeover);
    if (takeover->source)
        return false;
    /* What is pulled may name more members, and outbidding ends all calls. */
    mcr_calls_add(&takeover->calls, node, &node->history.members);
    hear_members(takeover);
    mcr_calls_add(&takeover->calls, node, &node->history.members);
    struct mcr_call *newer = find_newer(takeover);
    if (newer)
        begin_pulling(takeover, newer);
    return !newer && !is_in_grace(takeover) &&
           (takeover->bid == MCR_BID_BY_FORCE || has_quorum(takeover));
}

struct mcr_peer_list mcr_takeover_members(const struct mcr_takeover *takeover)
{
    const struct mcr_node *node = takeover->node;
    const struct mcr_peer_list *members = &node->history.members;
    bool is_pair = mcr_node_is_one_of_two(node) && members->count <= 2;
    if (takeover->bid != MCR_BID_BY_FORCE && !is_pair)
        return *members;
    struct mcr_peer_list present = {0};
    for (size_t i = 0; i < members->count; i++) {
        const struct mcr_call *call = answer_of(takeover, &members->all[i]);
        if (call && has_the_store(node, call))
            present.all[present.count++] = members->all[i];
    }
    return present;
}

void mcr_takeover_send(struct mcr_takeover *takeover)
{
    if (takeover->source)
        mcr_puller_acknowledge(&takeover->puller);
    mcr_calls_flush(&takeover->calls);
}
