/* Starting and stopping, and the calls from the loop. */
#include <stdlib.h>

#include "net/connections.h"
#include "replication/clients.h"
#include "replication/commands.h"
#include "replication/status.h"

#define TICK (20 * MCR_MILLISECOND)

static void on_frame(void *context, uint64_t start, struct mcr_source changes)
{
    struct mcr_replication *replication = context;
    struct mcr_node *node = &replication->node;
    /* Until there is a stream nobody can ask for it. Its first record precedes every copy. */
    if (!mcr_history_exists(&node->history))
        return;
    mcr_backlog_add(&node->backlog, mcr_database_journal(node->database), start,
                    (size_t)(changes.end - changes.at));
    mcr_feeds_offer(&replication->feeds, start, changes);
}

/* Without its role, a replica would start again as a primary. */
static void keep_role_file(struct mcr_replication *replication)
{
    struct mcr_node *node = &replication->node;
    struct mcr_path path = mcr_role_path(mcr_database_directory(node->database));
    struct mcr_error error;
    bool has_role = node->role.self.port || node->role.is_ordered;
    /* Until the other files are mended, the folder may not be this daemon's. */
    if (!has_role || !mcr_database_has_its_files(node->database) ||
        mcr_role_is_stored(&node->role, mcr_database_directory(node->database)))
        return;
    bool is_written = mcr_node_set_role(node, &node->role, &error);
    mcr_log_limited(&replication->feeds.log, "%s is gone or was changed; %s", path.text,
                    is_written ? "wrote it again" : error.text);
}

static bool work(void *context)
{
    struct mcr_replication *replication = context;
    struct mcr_node *node = &replication->node;
    node->now = mcr_clock_steady();
    bool is_busy = mcr_duty_work(replication);
    mcr_clients_set_gate(replication);
    if (replication->owns_clock) {
        node->clock.is_known = true;
        node->clock.offset = mcr_scheduler_timekeeper(replication->service->scheduler)->offset;
    }
    if (node->now >= replication->tick_at)
        replication->tick_at = node->now + TICK;
    if (node->now >= replication->chores_at) {
        replication->chores_at = node->now + MCR_SECOND;
        mcr_backlog_trim(&node->backlog, mcr_feeds_wanted(&replication->feeds));
        keep_role_file(replication);
    }
    return is_busy;
}

static bool send_all(void *context)
{
    struct mcr_replication *replication = context;
    bool has_more = mcr_feeds_send(&replication->feeds);
    mcr_follower_send(&replication->follower);
    mcr_takeover_send(&replication->takeover);
    mcr_clients_release(replication);
    return has_more || replication->duty == MCR_CHANGING;
}

/* A clean stop leaves no journal, so the replicas must get all of it first. */
static bool wind_up(void *context)
{
    struct mcr_replication *replication = context;
    struct mcr_node *node = &replication->node;
    if (replication->owns_clock)
        mcr_node_publish_expiry(node);
    replication->is_stopping = true;
    replication->owns_clock = false;
    mcr_clients_set_gate(replication);
    mcr_database_commit(node->database);
    mcr_feeds_send(&replication->feeds);
    for (size_t i = 0; i < replication->feeds.count; i++) {
        const struct mcr_feed *feed = replication->feeds.all[i];
        if (feed->state == MCR_FEED_STREAMING && mcr_feed_is_replica(feed) &&
            feed->acked < mcr_node_offset(node))
            return true;
    }
    return false;
}

static void on_served(void *context, struct mcr_session *session, bool by_child)
{
    struct mcr_replication *replication = context;
    struct mcr_store_use use = mcr_gatekeeper_take_use(&replication->gatekeeper);
    /* A child shows the store as it was at the fork, which may be later than the request's turn. */
    if (by_child)
        use.reads = true;
    mcr_holds_add_use(&replication->holds, session, use);
}

static size_t release_output(void *context, struct mcr_session *session, size_t waiting)
{
    struct mcr_replication *replication = context;
    return mcr_holds_release(&replication->holds, session, waiting,
                             mcr_node_offset(&replication->node));
}

static bool on_session_end(void *context, struct mcr_session *session, int fd)
{
    struct mcr_replication *replication = context;
    mcr_holds_forget(&replication->holds, session);
    bool becomes_link = mcr_commands_has_asked_for_link(session) && !session->is_dropped &&
                        session->output.length == 0 && !replication->is_stopping;
    if (becomes_link)
        mcr_feeds_adopt(&replication->feeds, fd);
    return becomes_link;
}

void mcr_replication_activate(struct mcr_replication *replication)
{
    struct mcr_node *node = &replication->node;
    if (replication->is_active)
        return;
    replication->is_active = true;
    node->now = mcr_clock_steady();
    mcr_journal_listen(mcr_database_journal(node->database), on_frame, replication);
    replication->companion = (struct mcr_companion){.owner = replication,
                                                    .work = work,
                                                    .send = send_all,
                                                    .wind_up = wind_up,
                                                    .served = on_served,
                                                    .release = release_output,
                                                    .end = on_session_end};
    mcr_server_set_companion(replication->server, &replication->companion);
}

/* --replica-of holds for as long as nobody has ordered another role. */
static bool apply_option(struct mcr_node *node, const struct mcr_peer *primary,
                         struct mcr_error *error)
{
    if (node->role.is_ordered || mcr_peer_equals(&node->role.primary, primary))
        return true;
    struct mcr_role role = node->role;
    role.primary = *primary;
    role.has_synced = false;
    /* A replica that has lost the option is being promoted, and must ask the others as usual. */
    if (!primary->port)
        role.term = mcr_node_term(node) + 1;
    return mcr_node_set_role(node, &role, error);
}

static bool take_up_role(struct mcr_replication *replication,
                         const struct mcr_replication_settings *settings, struct mcr_error *error)
{
    struct mcr_node *node = &replication->node;
    struct mcr_database *database = node->database;
    bool has_journal = mcr_journal_mode(mcr_database_journal(database)) != MCR_JOURNAL_OFF;
    if (!mcr_role_read(&node->role, mcr_database_directory(database), &replication->has_role_file,
                       error))
        return false;
    if (replication->has_role_file && (!has_journal || !node->port)) {
        struct mcr_path path = mcr_role_path(mcr_database_directory(database));
        return MCR_FAIL(error,
                        "%s says that this daemon takes part in replication, which needs --redis "
                        "and the journal. To use its data alone, remove that file",
                        path.text);
    }
    /* Changes that no journal counts would make the stream's offset a lie. */
    if (!has_journal)
        mcr_store_position(mcr_database_store(database))->record.length = 0;
    if (!mcr_node_read_history(node, error) || !apply_option(node, &settings->primary, error))
        return false;
    mcr_duty_resume(replication);
    if (mcr_history_exists(&node->history))
        mcr_backlog_recover(&node->backlog, database, mcr_node_offset(node));
    if (mcr_history_exists(&node->history) || !mcr_node_is_primary(node) || settings->acks > 0) {
        mcr_replication_activate(replication);
        work(replication);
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
    if (!replication || !mcr_holds_init(&replication->holds, connections)) {
        free(replication);
        mcr_error_set(error, "out of memory");
        return NULL;
    }
    struct mcr_node *node = &replication->node;
    replication->server = server;
    replication->service = mcr_server_service(server);
    replication->gatekeeper.node = node;
    replication->gatekeeper.scheduler = replication->service->scheduler;
    replication->feeds.node = node;
    node->database = database;
    node->dialer = (struct mcr_dialer){mcr_server_base(server), replication->service->password,
                                       settings->address};
    node->port = settings->address.length ? ntohs(settings->address.v4.sin_port) : 0;
    node->acks_option = settings->acks;
    node->now = mcr_clock_steady();
    if (!take_up_role(replication, settings, error)) {
        mcr_replication_free(replication);
        return NULL;
    }
    mcr_commands_register(replication);
    mcr_status_add_stats(replication);
    return replication;
}

void mcr_replication_free(struct mcr_replication *replication)
{
    if (!replication)
        return;
    mcr_duty_end(replication);
    mcr_scheduler_set_gate(replication->service->scheduler, NULL);
    mcr_journal_listen(mcr_database_journal(replication->node.database), NULL, NULL);
    mcr_server_set_companion(replication->server, NULL);
    mcr_stats_extend((struct mcr_stats_extension){0});
    mcr_holds_free(&replication->holds);
    mcr_feeds_free(&replication->feeds);
    mcr_backlog_clear(&replication->node.backlog);
    free(replication);
}
