#include "net/server.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/systemd.h"
#include "net/connections.h"
#include "net/listener.h"
#include "net/metrics.h"
#include "store/pool.h"

#define FAREWELL_TIME MCR_SECOND /* for clients to read their last replies */

static const struct timeval tick_interval = {.tv_usec = 100000};

enum {
    EVENTS_MAX = 5,
    ACCEPTS_PER_TURN = 64
};

struct mcr_server {
    struct mcr_database *database;
    struct mcr_server_settings settings;
    struct mcr_stats stats;
    struct mcr_scheduler *scheduler;
    struct mcr_service service;
    struct event_base *base;
    struct mcr_connections *connections;
    struct mcr_metrics *metrics;
    const struct mcr_companion *companion; /* usually NULL */
    bool is_companion_busy;
    struct evconnlistener *listeners[MCR_PORT_METRICS];
    struct event *events[EVENTS_MAX];
    size_t event_count;
    unsigned accepts;
    int64_t stop_at; /* 0 until a stop is asked for */
    int64_t watchdog_due;
};

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd,
                      MCR_UNUSED struct sockaddr *peer, MCR_UNUSED int length, void *context)
{
    struct mcr_server *server = context;
    for (size_t port = 0; port < MCR_PORT_METRICS; port++)
        if (listener == server->listeners[port])
            mcr_connections_add(server->connections, fd, server->settings.fronts[port],
                                port == MCR_PORT_REDIS && server->companion);
    if (++server->accepts % ACCEPTS_PER_TURN == 0)
        mcr_listener_end_turn(listener);
}

static void on_stop(evutil_socket_t signal, MCR_UNUSED short events, void *context)
{
    struct mcr_server *server = context;
    if (server->stop_at)
        return;
    mcr_log(LOG_INFO, "stopping on %s", signal == SIGINT ? "SIGINT" : "SIGTERM");
    server->stop_at = mcr_clock_steady() + FAREWELL_TIME;
    mcr_connections_stop(server->connections);
}

static void on_child(MCR_UNUSED evutil_socket_t signal, MCR_UNUSED short events, void *context)
{
    struct mcr_server *server = context;
    mcr_children_reap(server->service.children);
    if (mcr_database_reap(server->database))
        mcr_connections_end_flush(server->connections,
                                  !mcr_database_flushes(server->database)->last_failed);
}

static void on_synced(MCR_UNUSED evutil_socket_t fd, MCR_UNUSED short events, void *context)
{
    mcr_journal_wake(mcr_database_journal(((struct mcr_server *)context)->database));
}

/* From the loop itself, so that systemd restarts a daemon whose loop hangs. */
static void feed_watchdog(struct mcr_server *server)
{
    uint64_t timeout = mcr_systemd_watchdog_time();
    int64_t now = mcr_clock_steady();
    if (timeout > 0 && now >= server->watchdog_due && mcr_systemd_notify("WATCHDOG=1"))
        server->watchdog_due = now + (int64_t)(timeout / 4);
}

static void on_tick(MCR_UNUSED evutil_socket_t fd, MCR_UNUSED short events, void *context)
{
    struct mcr_server *server = context;
    mcr_scheduler_tick(server->scheduler);
    mcr_database_tick(server->database, server->stop_at != 0);
    mcr_connections_tick(server->connections);
    mcr_metrics_evict_slow(server->metrics);
    mcr_pool_trim();
    feed_watchdog(server);
}

static bool watch(struct mcr_server *server, int what, short kind, event_callback_fn callback)
{
    struct event *event =
        event_new(server->base, what, (short)(kind | EV_PERSIST), callback, server);
    if (!event)
        return false;
    server->events[server->event_count++] = event;
    return event_add(event, kind == EV_TIMEOUT ? &tick_interval : NULL) == 0;
}

static bool listen_on(struct mcr_server *server, const int *sockets)
{
    for (size_t port = 0; port < MCR_PORT_METRICS; port++) {
        if (sockets[port] < 0)
            continue;
        server->listeners[port] = mcr_listener_new(server->base, sockets[port], on_accept, server);
        if (!server->listeners[port])
            return false;
    }
    if (sockets[MCR_PORT_METRICS] < 0)
        return true;
    server->metrics =
        mcr_metrics_new(server->base, sockets[MCR_PORT_METRICS], &server->stats,
                        server->connections, server->settings.fronts[MCR_PORT_METRICS]);
    return server->metrics != NULL;
}

static bool assemble(struct mcr_server *server, const struct mcr_server_settings *settings)
{
    int wake_fd = mcr_journal_wake_fd(mcr_database_journal(server->database));
    server->base = event_base_new();
    mcr_stats_init(&server->stats, server->database);
    server->scheduler = mcr_scheduler_new(server->database, &server->stats, settings->max_memory);
    if (!server->base || !server->scheduler)
        return false;
    server->service = (struct mcr_service){.scheduler = server->scheduler,
                                           .children = mcr_scheduler_children(server->scheduler),
                                           .slices = mcr_scheduler_slices(server->scheduler),
                                           .stats = &server->stats,
                                           .database = server->database,
                                           .passwords = settings->passwords,
                                           .password = &settings->passwords->writers.each[0]};
    if (!mcr_service_init(&server->service, settings->fronts, MCR_COUNT(settings->fronts)))
        return false;
    server->connections = mcr_connections_new(server->base, &server->service, settings->connections,
                                              settings->max_client_memory);
    return server->connections && listen_on(server, settings->sockets) &&
           watch(server, SIGTERM, EV_SIGNAL, on_stop) &&
           watch(server, SIGINT, EV_SIGNAL, on_stop) &&
           watch(server, SIGCHLD, EV_SIGNAL, on_child) && watch(server, -1, EV_TIMEOUT, on_tick) &&
           (wake_fd < 0 || watch(server, wake_fd, EV_READ, on_synced));
}

struct mcr_server *mcr_server_new(struct mcr_database *database,
                                  const struct mcr_server_settings *settings)
{
    struct mcr_server *server = calloc(1, sizeof *server);
    if (!server)
        return NULL;
    server->database = database;
    server->settings = *settings;
    if (assemble(server, settings))
        return server;
    mcr_server_free(server);
    return NULL;
}

void mcr_server_set_companion(struct mcr_server *server, const struct mcr_companion *companion)
{
    server->companion = companion;
    mcr_connections_set_companion(server->connections, companion);
}

struct event_base *mcr_server_base(const struct mcr_server *server)
{
    return server->base;
}

struct mcr_service *mcr_server_service(struct mcr_server *server)
{
    return &server->service;
}

struct mcr_connections *mcr_server_connections(const struct mcr_server *server)
{
    return server->connections;
}

static bool may_stop(const struct mcr_server *server)
{
    if (!server->stop_at)
        return false;
    const struct mcr_companion *companion = server->companion;
    bool has_more = (companion && companion->wind_up(companion->owner)) ||
                    mcr_connections_have_output(server->connections);
    return !mcr_database_is_flushing(server->database) &&
           (!has_more || mcr_clock_steady() >= server->stop_at);
}

static void commit_and_send(struct mcr_server *server)
{
    mcr_scheduler_commit(server->scheduler);
    if (server->companion && server->companion->send(server->companion->owner))
        server->is_companion_busy = true;
    mcr_connections_send(server->connections);
}

/*
 * A client on the same core would wait for the kernel's next tick while the loop has work. But with
 * children running, it is they who would get the core, and all clients would wait for them.
 */
static void share_core(const struct mcr_server *server)
{
    if (!mcr_children_are_running(server->service.children))
        sched_yield();
}

/* Reads each readable connection once, and answers the short requests. */
static void serve_sockets(struct mcr_server *server, bool is_busy)
{
    mcr_connections_begin_pass(server->connections);
    if (event_base_loop(server->base, EVLOOP_ONCE | (is_busy ? EVLOOP_NONBLOCK : 0)) < 0)
        mcr_die("the event loop failed: %m");
    server->is_companion_busy =
        server->companion && server->companion->work(server->companion->owner);
    commit_and_send(server);
}

static void give_long_turns(struct mcr_server *server)
{
    mcr_connections_resume(server->connections);
    commit_and_send(server);
}

/* True if the next pass must not wait for a socket. */
static bool keep_house(struct mcr_server *server)
{
    bool is_tidying = mcr_scheduler_tidy(server->scheduler);
    bool has_clients = mcr_connections_end_pass(server->connections);
    if (is_tidying || has_clients)
        share_core(server);
    if (!server->stop_at)
        mcr_database_compact(server->database);
    return is_tidying || has_clients || server->is_companion_busy;
}

void mcr_server_run(struct mcr_server *server)
{
    mcr_pool_avoid_pauses();
    for (bool is_busy = true; !may_stop(server);) {
        serve_sockets(server, is_busy);
        give_long_turns(server);
        is_busy = keep_house(server);
    }
    mcr_scheduler_tick(server->scheduler);
}

void mcr_server_free(struct mcr_server *server)
{
    mcr_connections_free(server->connections);
    mcr_metrics_free(server->metrics);
    for (size_t port = 0; port < MCR_PORT_METRICS; port++)
        if (server->listeners[port])
            evconnlistener_free(server->listeners[port]);
    for (size_t i = 0; i < server->event_count; i++)
        event_free(server->events[i]);
    if (server->base)
        event_base_free(server->base);
    mcr_service_free(&server->service);
    mcr_scheduler_free(server->scheduler);
    free(server);
}
