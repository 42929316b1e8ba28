/* Starting and stopping, and the calls from the loop. */
#include "replication/replication.h"

#include <stdlib.h>

#include "net/connections.h"
#include "protocol/redis/numeric_keys.h"
#include "replication/callers.h"
#include "replication/clients.h"
#include "replication/commands.h"
#include "replication/startup.h"
#include "replication/status.h"

struct mcr_replication {
    struct mcr_server *server;
    struct mcr_companion hooks;
    bool is_active;
    int64_t chores_at;
    struct mcr_failover failover;
    struct mcr_clients clients;
};

static void on_frame(void *context, uint64_t start, struct mcr_source changes)
{
    struct mcr_failover *failover = context;
    struct mcr_node *node = &failover->node;
    /* Until there is a stream nobody can ask for it. Its first record precedes every copy. */
    if (!mcr_history_exists(&node->history))
        return;
    mcr_backlog_add(&node->backlog, mcr_journal_file(mcr_database_journal(node->database)), start,
                    (size_t)(changes.end - changes.at));
    mcr_feeds_offer(&failover->feeds, start, changes);
}

static bool work(void *context)
{
    struct mcr_replication *replication = context;
    struct mcr_failover *failover = &replication->failover;
    struct mcr_node *node = &failover->node;
    node->now = mcr_clock_steady();
    mcr_feeds_listen(&failover->feeds);
    mcr_failover_work(failover);
    mcr_callers_answer(failover);
    if (failover->owns_clock || failover->state == MCR_FOLLOWING)
        mcr_redis_settle_numeric_keys(node->database, failover->owns_clock);
    bool is_busy = mcr_failover_pull(failover);
    mcr_clients_set_gate(&replication->clients);
    if (failover->owns_clock) {
        node->clock.is_known = true;
        node->clock.offset =
            mcr_scheduler_timekeeper(replication->clients.service->scheduler)->offset;
    }
    if (node->now >= replication->chores_at) {
        replication->chores_at = node->now + MCR_SECOND;
        mcr_backlog_trim(&node->backlog, mcr_feeds_wanted(&failover->feeds));
        mcr_node_save_role(node); /* in case somebody has removed or changed the file */
    }
    return is_busy;
}

static bool send_all(void *context)
{
    struct mcr_replication *replication = context;
    bool has_more = mcr_failover_send(&replication->failover);
    mcr_clients_release(&replication->clients);
    return has_more;
}

/* A clean stop leaves no journal, so the replicas must get all of it first. */
static bool wind_up(void *context)
{
    struct mcr_replication *replication = context;
    struct mcr_failover *failover = &replication->failover;
    struct mcr_node *node = &failover->node;
    if (failover->owns_clock)
        mcr_node_publish_expiry(node);
    failover->is_stopping = true;
    failover->owns_clock = false;
    mcr_clients_set_gate(&replication->clients);
    mcr_database_commit(node->database);
    mcr_feeds_send(&failover->feeds);
    for (size_t i = 0; i < failover->feeds.count; i++) {
        const struct mcr_feed *feed = failover->feeds.all[i];
        if (feed->state == MCR_FEED_STREAMING && mcr_feed_is_replica(feed) &&
            feed->acked < mcr_node_offset(node))
            return true;
    }
    return false;
}

static void on_served(void *context, struct mcr_session *session, bool by_child)
{
    struct mcr_replication *replication = context;
    struct mcr_store_use use = mcr_gatekeeper_take_use(&replication->clients.gatekeeper);
    /* A child shows the store as it was at the fork, which may be later than the request's turn. */
    if (by_child)
        use.reads = true;
    mcr_holds_add_use(&replication->clients.holds, session, use);
}

static size_t release_output(void *context, struct mcr_session *session, size_t waiting)
{
    struct mcr_replication *replication = context;
    return mcr_holds_release(&replication->clients.holds, session, waiting,
                             mcr_node_offset(&replication->failover.node));
}

static bool on_session_end(void *context, struct mcr_session *session, int fd)
{
    struct mcr_replication *replication = context;
    mcr_holds_forget(&replication->clients.holds, session);
    bool becomes_link = mcr_commands_has_asked_for_link(session) && !session->is_dropped &&
                        session->output.length == 0 && !replication->failover.is_stopping;
    if (becomes_link)
        mcr_feeds_adopt(&replication->failover.feeds, fd);
    return becomes_link;
}

/* Makes the loop call it from now on. */
static void activate(struct mcr_replication *replication)
{
    struct mcr_node *node = &replication->failover.node;
    if (replication->is_active)
        return;
    replication->is_active = true;
    node->now = mcr_clock_steady();
    mcr_journal_listen(mcr_database_journal(node->database), on_frame, &replication->failover);
    replication->hooks = (struct mcr_companion){.owner = replication,
                                                .work = work,
                                                .send = send_all,
                                                .wind_up = wind_up,
                                                .served = on_served,
                                                .release = release_output,
                                                .end = on_session_end};
    mcr_server_set_companion(replication->server, &replication->hooks);
}

static void on_command(void *context)
{
    struct mcr_replication *replication = context;
    struct mcr_failover *failover = &replication->failover;
    /* A daemon that has been alone so far has kept its own time. */
    if (!replication->is_active)
        failover->owns_clock = true;
    activate(replication);
    mcr_clients_set_gate(&replication->clients);
}

static bool take_up_role(struct mcr_replication *replication, struct mcr_error *error)
{
    struct mcr_node *node = &replication->failover.node;
    if (!mcr_startup_read_role(node, error))
        return false;
    mcr_failover_begin(&replication->failover);
    if (mcr_history_exists(&node->history))
        mcr_backlog_recover(&node->backlog, node->database, mcr_node_offset(node));
    if (mcr_history_exists(&node->history) || !mcr_node_is_primary(node) ||
        mcr_node_has_peers(node) || node->settings.acks > 0) {
        activate(replication);
        work(replication);
    } else {
        mcr_redis_settle_numeric_keys(node->database, true);
    }
    return true;
}

struct mcr_replication *mcr_replication_new(struct mcr_server *server,
                                            struct mcr_database *database,
                                            const struct mcr_replication_settings *settings,
                                            struct mcr_error *error)
{
    struct mcr_replication *replication = calloc(1, sizeof *replication);
    size_t connections = mcr_connections_size(mcr_server_connections(server));
    if (!replication || !mcr_holds_init(&replication->clients.holds, connections)) {
        free(replication);
        mcr_error_set(error, "out of memory");
        return NULL;
    }
    struct mcr_service *service = mcr_server_service(server);
    struct mcr_clients *clients = &replication->clients;
    struct mcr_node *node = &replication->failover.node;
    replication->server = server;
    clients->failover = &replication->failover;
    clients->service = service;
    clients->gatekeeper.node = node;
    clients->gatekeeper.scheduler = service->scheduler;
    node->database = database;
    node->settings = *settings;
    node->dialer =
        (struct mcr_dialer){mcr_server_base(server), service->password, settings->address};
    node->now = mcr_clock_steady();
    if (!take_up_role(replication, error)) {
        mcr_holds_free(&clients->holds);
        free(replication);
        return NULL;
    }
    mcr_commands_register(&replication->failover, on_command, replication);
    mcr_status_add_stats(&replication->failover);
    return replication;
}

void mcr_replication_free(struct mcr_replication *replication)
{
    if (!replication)
        return;
    struct mcr_failover *failover = &replication->failover;
    mcr_failover_end(failover);
    mcr_scheduler_set_gate(replication->clients.service->scheduler, NULL);
    mcr_journal_listen(mcr_database_journal(failover->node.database), NULL, NULL);
    mcr_server_set_companion(replication->server, NULL);
    mcr_stats_extend((struct mcr_stats_extension){0});
    mcr_holds_free(&replication->clients.holds);
    mcr_feeds_free(&failover->feeds);
    mcr_backlog_clear(&failover->node.backlog);
    mcr_startup_note_stop(&failover->node);
    free(replication);
}
