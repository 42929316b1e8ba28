#include "replication/follower.h"

#include <inttypes.h>

#define REFUSAL_PAUSE MCR_SECOND
#define COPY_PAUSE_MAX (300 * MCR_SECOND)

void mcr_follower_begin(struct mcr_follower *follower, struct mcr_node *node,
                        struct mcr_survey *survey)
{
    *follower = (struct mcr_follower){.node = node,
                                      .survey = survey,
                                      .call.peer = node->role.primary,
                                      .synced_at = node->now,
                                      .down_since = node->now};
    if (node->role.is_new)
        mcr_survey_ask(survey, &node->settings.peers);
}

void mcr_follower_end(struct mcr_follower *follower)
{
    mcr_puller_end(&follower->puller);
    mcr_link_close(&follower->call.link);
}

/* Why following that primary would throw data away, or NULL. */
static const char *objection(const struct mcr_node *node, const struct mcr_greeting *primary,
                             enum mcr_relation relation)
{
    if (relation == MCR_UNRELATED && mcr_node_has_counters(node) && !node->role.gives_way)
        return primary->traits & MCR_HAS_COUNTERS
                   ? "the primary is another store, and following it would throw away this "
                     "replica's counters"
                   : "the primary is empty, and following it would throw away this replica's "
                     "counters";
    if (relation == MCR_AHEAD)
        return "the primary has gone back in time without a failover: it lacks changes that this "
               "replica has";
    if (primary->traits & MCR_HAS_LOST_DATA)
        return "the primary has lost data that another replica has";
    return NULL;
}

/* The promise must be on the disk before anything is acknowledged. */
static bool accept_primary(struct mcr_node *node, const struct mcr_greeting *primary,
                           struct mcr_error *error)
{
    struct mcr_role role = node->role;
    role.term = primary->term;
    role.vote = primary->sender.id;
    role.has_synced = true;
    role.is_new = false;
    /* A primary of 2.0.0 lists its replicas by where they call from. */
    if (primary->sender.id == 0)
        role.self.former_name = primary->caller;
    if (!mcr_role_is_stored(&role, mcr_database_directory(node->database)))
        return mcr_node_set_role(node, &role, error);
    node->role = role;
    return true;
}

/* For a member that may have forgotten a promise. If not, it refuses on the link. */
static bool knows_primary_is_current(struct mcr_follower *follower,
                                     const struct mcr_greeting *primary)
{
    const struct mcr_peer_list *members = &primary->history.members;
    struct mcr_error reason = {"the primary was replaced by a later one"};
    /* One that is not listed counts only once the members have confirmed that it does. */
    if (primary->history.acks == 0 || !mcr_peer_list_find(members, &follower->node->role.self))
        return true;
    const struct mcr_peer *silent = mcr_survey_ask(follower->survey, members);
    if (!silent && mcr_survey_term(follower->survey, &primary->history) <= primary->term)
        return true;
    if (silent) {
        struct mcr_peer_text name = mcr_peer_format(silent);
        mcr_error_set(&reason, "a member that starts empty must first hear from %s", name.text);
    } else {
        mcr_survey_repeat(follower->survey);
    }
    mcr_link_refuse(&follower->call.link, reason.text);
    return false;
}

static void take_answer(struct mcr_follower *follower, const struct mcr_greeting *primary)
{
    struct mcr_node *node = follower->node;
    struct mcr_link *link = &follower->call.link;
    enum mcr_relation relation = mcr_history_compare(&node->history, mcr_node_offset(node),
                                                     &primary->history, primary->offset);
    const char *reason = objection(node, primary, relation);
    struct mcr_error error;
    follower->is_refusing = reason && primary->traits & MCR_IS_PRIMARY;
    if (!(primary->traits & MCR_IS_PRIMARY)) {
        mcr_link_fail(link, "it is a replica itself");
    } else if (reason) {
        mcr_link_refuse(link, reason);
    } else if (relation != MCR_UNRELATED && primary->term < mcr_node_term(node)) {
        mcr_link_refuse(link, "the primary was replaced by a later one");
    } else if (node->role.is_new && !knows_primary_is_current(follower, primary)) {
        return;
    } else if (!accept_primary(node, primary, &error)) {
        follower->is_blocked = true;
        mcr_link_refuse(link, error.text);
    } else {
        follower->has_failed = false;
        mcr_survey_end(follower->survey);
        mcr_puller_begin(&follower->puller, node, link, relation, primary->offset);
    }
}

/* A primary that is doubted itself can vouch for a stream only once it has begun a new epoch. */
static void end_doubt(struct mcr_node *node, const struct mcr_greeting *primary)
{
    if (primary->traits & MCR_IS_DOUBTED && mcr_node_offset(node) <= primary->offset)
        return;
    node->role.is_doubted = false;
    mcr_node_save_role(node);
}

static void track_progress(struct mcr_follower *follower)
{
    struct mcr_node *node = follower->node;
    struct mcr_puller *puller = &follower->puller;
    /* A refusal empties the link, and so would lose the rest of a request that is half applied. */
    if (puller->needs_copy || follower->call.link.has_failed ||
        mcr_database_is_torn(node->database))
        return;
    if (node->role.gives_way) {
        struct mcr_role role = node->role;
        struct mcr_error error;
        role.gives_way = false;
        if (!mcr_node_set_role(node, &role, &error))
            mcr_link_refuse(&follower->call.link, error.text);
    }
    if (!mcr_puller_has_reached(puller, puller->head))
        return;
    if (node->role.is_doubted)
        end_doubt(node, &follower->call.answer);
    if (follower->down_since) {
        struct mcr_peer_text name = mcr_peer_format(&node->role.primary);
        mcr_log(LOG_NOTICE, "caught up with the primary %s at offset %" PRIu64, name.text,
                mcr_node_offset(node));
    }
    follower->synced_at = follower->call.link.heard_at;
    follower->down_since = follower->copy_pause = 0;
    follower->was_up = true;
    follower->is_blocked = node->has_lost_data = false;
    follower->last_logged.text[0] = '\0';
}

static void hang_up(struct mcr_follower *follower)
{
    struct mcr_node *node = follower->node;
    const struct mcr_error *failure = &follower->call.link.failure;
    if (strcmp(failure->text, follower->last_logged.text) != 0) {
        struct mcr_peer_text name = mcr_peer_format(&node->role.primary);
        mcr_log(follower->is_refusing ? LOG_ERR : LOG_WARNING, "%s %s: %s",
                follower->is_refusing ? "refusing to follow" : "cannot follow", name.text,
                failure->text);
        follower->last_logged = *failure;
    }
    if (follower->puller.is_blocked)
        follower->is_blocked = true;
    int64_t pause = follower->is_refusing || follower->is_blocked ? REFUSAL_PAUSE : MCR_CALL_PAUSE;
    /* A replica that cannot keep up must not make the primary write snapshots without end. */
    if (follower->puller.has_copied && follower->down_since) {
        pause = MAX(pause, follower->copy_pause);
        follower->copy_pause = MIN(MAX(2 * follower->copy_pause, MCR_SECOND), COPY_PAUSE_MAX);
    }
    follower->has_failed = true;
    if (!follower->down_since)
        follower->down_since = node->now;
    mcr_puller_end(&follower->puller);
    mcr_call_hang_up(&follower->call, node->now + pause);
}

bool mcr_follower_work(struct mcr_follower *follower)
{
    if (mcr_call_pursue(&follower->call, follower->node, MCR_TO_FOLLOW))
        take_answer(follower, &follower->call.answer);
    if (follower->puller.link && mcr_puller_work(&follower->puller))
        return true;
    if (follower->call.link.has_failed)
        hang_up(follower);
    return false;
}

void mcr_follower_send(struct mcr_follower *follower)
{
    if (follower->puller.link) {
        mcr_puller_acknowledge(&follower->puller);
        track_progress(follower);
    }
    mcr_link_flush(&follower->call.link);
}
