/* The daemon's start and stop, step by step. */
#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/systemd.h"
#include "config.h"
#include "daemon/options.h"
#include "daemon/pid_file.h"
#include "protocol/export/front.h"
#include "protocol/native/front.h"
#include "protocol/redis/front.h"
#include "protocol/redis/numeric_keys.h"
#include "store/pool.h"

/* What the start has set up so far. The stop undoes as much as there is. */
struct start {
    struct mcr_options options;
    struct mcr_server_settings settings;
    struct mcr_pid_file pid_file;
    bool has_pid_file;
    struct mcr_database *database;
    struct mcr_server *server;
    struct mcr_replication *replication;
    struct event *hangup;
    int parent_fd; /* -1 in the foreground */
};

static void log_addresses(const struct mcr_options *options)
{
    static const char *const purposes[MCR_PORTS] = {[MCR_PORT_NATIVE] = "",
                                                    [MCR_PORT_UNIX] = "",
                                                    [MCR_PORT_REDIS] = " for Redis clients",
                                                    [MCR_PORT_METRICS] = " for metrics"};
    for (size_t port = 0; port < MCR_PORTS; port++) {
        const struct mcr_address *address = &options->addresses[port];
        if (address->length == 0)
            continue;
        struct mcr_address_text name = mcr_address_format(address);
        mcr_log(LOG_INFO, "listening on %s%s", name.text, purposes[port]);
        if (mcr_address_is_exposed(address) && port == MCR_PORT_METRICS)
            mcr_log(LOG_NOTICE, "anyone who can reach %s can read the metrics%s", name.text,
                    options->exports.count > 0 ? ", with the exported counters" : "");
        else if (mcr_address_is_exposed(address) && !mcr_options_have_password(options))
            mcr_log(LOG_WARNING,
                    "%s is beyond loopback and there is no password: anyone who can reach it can "
                    "read, change and delete every counter",
                    name.text);
    }
}

static void log_cgroup(const struct mcr_options *options)
{
    if (options->cgroup_memory == 0)
        return;
    if (options->max_memory > options->fitting_memory)
        mcr_log(LOG_WARNING,
                "--max-memory %zu does not fit the cgroup's memory limit of %zu MB: above %zu, the "
                "kernel may kill the daemon",
                options->max_memory >> 20, options->cgroup_memory >> 20,
                options->fitting_memory >> 20);
    else if (!options->given[MCR_OPTION_MAX_MEMORY])
        mcr_log(LOG_INFO,
                "the cgroup's memory limit is %zu MB, so --max-memory is %zu and "
                "--max-client-memory is %zu",
                options->cgroup_memory >> 20, options->max_memory >> 20,
                options->max_client_memory >> 20);
}

static bool leave_terminal(struct start *start, struct mcr_error *error)
{
    const char *const *given = start->options.given;
    if (given[MCR_OPTION_VERBOSE])
        mcr_log_be_verbose();
    if (!given[MCR_OPTION_DAEMON])
        return true;
    if (!mcr_process_fork(&start->parent_fd, error))
        return false;
    if (!given[MCR_OPTION_VERBOSE])
        mcr_log_to(MCR_LOG_SYSLOG_AND_WARNINGS);
    return true;
}

static void configure(struct start *start)
{
    const struct mcr_options *options = &start->options;
    start->settings = (struct mcr_server_settings){
        .fronts = {[MCR_PORT_NATIVE] = &mcr_native_front, [MCR_PORT_UNIX] = &mcr_native_front},
        .connections = options->connections,
        .max_memory = options->max_memory,
        .max_client_memory = options->max_client_memory,
        .passwords = &options->secrets.passwords,
    };
    for (size_t port = 0; port < MCR_PORTS; port++)
        start->settings.sockets[port] = -1;
    if (options->addresses[MCR_PORT_REDIS].length > 0)
        start->settings.fronts[MCR_PORT_REDIS] = &mcr_redis_front;
    if (options->exports.count > 0)
        start->settings.fronts[MCR_PORT_METRICS] = mcr_export_front(&options->exports);
    if (options->given[MCR_OPTION_NUMERIC_KEYS])
        mcr_redis_want_numeric_keys(options->has_numeric_keys);
    mcr_redis_limit_script_time((int64_t)options->script_milliseconds * MCR_MILLISECOND);
    mcr_process_fit_descriptors(options->connections);
    log_cgroup(options);
}

static bool open_sockets(struct start *start, struct mcr_error *error)
{
    const struct mcr_options *options = &start->options;
    int *sockets = start->settings.sockets;
    for (size_t port = 0; port < MCR_PORTS; port++) {
        if (options->addresses[port].length == 0)
            continue;
        sockets[port] = mcr_bind(&options->addresses[port], error);
        if (sockets[port] < 0)
            return false;
    }
    const char *path = options->given[MCR_OPTION_SOCKET];
    return !path || !options->user.name ||
           lchown(path, options->user.uid, options->user.gid) == 0 ||
           MCR_FAIL(error, "cannot give the socket %s to %s: %m", path, options->user.name);
}

static bool open_pid_file(struct start *start, struct mcr_error *error)
{
    start->has_pid_file =
        mcr_pid_file_open(&start->pid_file, start->options.given[MCR_OPTION_PID], error);
    return start->has_pid_file;
}

static bool load(struct start *start, struct mcr_error *error)
{
    const struct mcr_options *options = &start->options;
    if (!mcr_pool_preallocate(options->initial_memory))
        return MCR_FAIL(error, "cannot allocate the -m %s MB of memory: %m",
                        options->given[MCR_OPTION_MEMORY]);
    start->database = mcr_database_open(options->given[MCR_OPTION_DATA], options->journal, error);
    return start->database != NULL;
}

static bool start_listening(const struct start *start, struct mcr_error *error)
{
    for (size_t port = 0; port < MCR_PORTS; port++) {
        int fd = start->settings.sockets[port];
        if (fd >= 0 && !mcr_listen(fd, &start->options.addresses[port], error))
            return false;
    }
    return true;
}

static bool make_server(struct start *start, struct mcr_error *error)
{
    start->server = mcr_server_new(start->database, &start->settings);
    if (!start->server)
        return MCR_FAIL(error, "cannot prepare for %zu connections: %s",
                        start->settings.connections,
                        errno == ENOMEM ? mcr_pool_shortage() : strerror(errno));
    start->replication =
        mcr_replication_new(start->server, start->database, &start->options.replication, error);
    return start->replication != NULL;
}

static void on_hangup(MCR_UNUSED evutil_socket_t signal, MCR_UNUSED short events, void *secrets)
{
    mcr_secrets_reload(secrets);
}

static bool watch_hangup(struct start *start, struct mcr_error *error)
{
    start->hangup =
        evsignal_new(mcr_server_base(start->server), SIGHUP, on_hangup, &start->options.secrets);
    return (start->hangup && event_add(start->hangup, NULL) == 0) ||
           MCR_FAIL(error, "cannot watch for SIGHUP: %m");
}

static void serve(struct start *start)
{
    log_addresses(&start->options);
    mcr_systemd_check();
    if (start->parent_fd >= 0)
        mcr_process_detach(start->parent_fd, start->options.given[MCR_OPTION_VERBOSE] != NULL);
    mcr_systemd_notify("READY=1");
    mcr_server_run(start->server);
    mcr_systemd_notify("STOPPING=1");
}

static void close_sockets(struct start *start)
{
    int *sockets = start->settings.sockets;
    if (sockets[MCR_PORT_UNIX] >= 0)
        unlink(start->options.given[MCR_OPTION_SOCKET]);
    for (size_t port = 0; port < MCR_PORTS; port++)
        if (sockets[port] >= 0)
            close(sockets[port]);
}

/* False if the counters could not be saved. */
static bool stop(struct start *start, struct mcr_error *error)
{
    /* A second signal must not cut the last save short. */
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    mcr_replication_free(start->replication);
    if (start->hangup)
        event_free(start->hangup);
    if (start->server)
        mcr_server_free(start->server);
    /* A client that is refused during the save knows that its request did not run. */
    close_sockets(start);
    bool saved = !start->database || mcr_database_close(start->database, error);
    /* Last, so that whoever waits for it to go can start another daemon at once. */
    if (start->has_pid_file)
        mcr_pid_file_close(&start->pid_file);
    return saved;
}

static bool run_daemon(struct start *start, struct mcr_error *error)
{
    if (!leave_terminal(start, error))
        return false;
    configure(start);
    bool started = open_sockets(start, error) && open_pid_file(start, error) &&
                   mcr_user_become(&start->options.user, error) && load(start, error) &&
                   start_listening(start, error) && make_server(start, error) &&
                   watch_hangup(start, error) && mcr_pid_file_write(&start->pid_file, error);
    if (started)
        serve(start);
    struct mcr_error save_error;
    bool saved = stop(start, &save_error);
    return started &&
           (saved || MCR_FAIL(error, "the counters were not saved: %s", save_error.text));
}

static bool run(struct start *start, int argc, char **argv, struct mcr_error *error)
{
    const char *const *given = start->options.given;
    if (!mcr_options_parse(&start->options, argc, argv, error))
        return false;
    if (given[MCR_OPTION_HELP]) {
        mcr_options_print_help(stdout);
        return true;
    }
    if (given[MCR_OPTION_VERSION])
        return puts(PACKAGE_STRING) >= 0 || MCR_FAIL(error, "cannot print the version: %m");
    if (!mcr_options_check(&start->options, error))
        return false;
    if (given[MCR_OPTION_TEST]) {
        mcr_options_print(&start->options, stdout);
        return true;
    }
    return run_daemon(start, error);
}

int main(int argc, char **argv)
{
    struct start start = {.parent_fd = -1};
    struct mcr_error error;
    mcr_process_prepare();
    bool ok = run(&start, argc, argv, &error);
    if (!ok)
        mcr_log(LOG_ERR, "%s", error.text);
    mcr_exports_free(&start.options.exports);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
