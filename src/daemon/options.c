#include "daemon/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <strings.h>

#include "daemon/cgroup.h"
#include "daemon/pid_file.h"

#define MEGABYTES_MAX (UINT64_C(1) << 24)
#define SCRIPT_MILLISECONDS_MAX 60000
#define CONNECTIONS_MAX 1000000
#define MEGABYTE ((size_t)1 << 20)

/* What a cgroup's limit must hold beside the store and clients' buffers: code, batches, scripts. */
#define OWN_MEMORY (48 * MEGABYTE)

struct spec {
    const char *flag;
    const char *argument; /* NULL if it takes none */
    const char *fallback;
    const char *help;
};

static const struct spec specs[MCR_OPTIONS] = {
    [MCR_OPTION_CONNECTIONS] = {"-c", "SIZE", "1024", "size of the connection pool"},
    [MCR_OPTION_DAEMON] = {"-d", NULL, NULL, "become a daemon"},
    [MCR_OPTION_HELP] = {"-h", NULL, NULL, "print these options"},
    [MCR_OPTION_LISTEN] = {"-l", "IP", "127.0.0.1", "address to listen on"},
    [MCR_OPTION_MEMORY] = {"-m", "MB", "1", "initial size of the memory pool"},
    [MCR_OPTION_DATA] = {"-o", "FILE", "./memcounter.dat", "data file"},
    [MCR_OPTION_PORT] = {"-p", "PORT", "11711", "port"},
    [MCR_OPTION_PID] = {"-P", "FILE", MCR_DEFAULT_PID_FILE, "pid file"},
    [MCR_OPTION_TEST] = {"-t", NULL, NULL, "check the options, print them and exit"},
    [MCR_OPTION_USER] = {"-u", "USER", NULL, "run as this user"},
    [MCR_OPTION_VERSION] = {"-v", NULL, NULL, "print the version"},
    [MCR_OPTION_VERBOSE] = {"-V", NULL, NULL, "log more, and keep a daemon's standard streams"},
    [MCR_OPTION_JOURNAL] = {"--journal", "MODE", "second", "journal: second, always or off"},
    [MCR_OPTION_MAX_MEMORY] = {"--max-memory", "MB", NULL, "refuse new counters above this size"},
    [MCR_OPTION_MAX_CLIENT_MEMORY] = {"--max-client-memory", "MB", "256",
                                      "limit on all clients' buffers together"},
    [MCR_OPTION_SOCKET] = {"--socket", "PATH", NULL, "also listen on a Unix socket"},
    [MCR_OPTION_PASSWORD] = {"--password-file", "FILE", NULL, "require a password in this file"},
    [MCR_OPTION_READ_PASSWORD] = {"--read-password-file", "FILE", NULL,
                                  "passwords that can only read"},
    [MCR_OPTION_REQUIRE_PASSWORD] = {"--require-password", "MODE", "off",
                                     "on or off: refuse to start without a password"},
    [MCR_OPTION_METRICS] = {"--metrics", "IP:PORT", NULL, "serve Prometheus metrics at /metrics"},
    [MCR_OPTION_EXPORT] = {"--export", "NAME=PATTERN", NULL, "serve these counters as a metric"},
    [MCR_OPTION_REDIS] = {"--redis", "IP:PORT", NULL, "also speak the Redis protocol"},
    [MCR_OPTION_NUMERIC_KEYS] = {"--redis-numeric-keys", "MODE", NULL,
                                 "on or off: Redis keys of digits are native keys"},
    [MCR_OPTION_SCRIPT_TIME] = {"--script-time", "MS", "5000", "time limit of a Lua script"},
    [MCR_OPTION_PEERS] = {"--peers", "HOST:PORT,...", NULL,
                          "the Redis addresses of a whole replicated set"},
    [MCR_OPTION_ANNOUNCE] = {"--announce", "HOST:PORT", NULL,
                             "this daemon's address, as the others know it"},
    [MCR_OPTION_REPLICA_OF] = {"--replica-of", "HOST:PORT", NULL,
                               "be a replica of the daemon with that Redis port"},
    [MCR_OPTION_REPLICA_ACKS] = {"--replica-acks", "N", NULL,
                                 "replicas that must have a write before its reply"},
};

/* What getopt_long returns for an option: its letter, or a number past all letters. */
static int code_of(size_t option)
{
    return specs[option].flag[1] == '-' ? 256 + (int)option : specs[option].flag[1];
}

static void describe_to_getopt(char *letters, struct option *longs)
{
    *letters++ = ':';
    *longs++ = (struct option){"help", no_argument, NULL, code_of(MCR_OPTION_HELP)};
    *longs++ = (struct option){"version", no_argument, NULL, code_of(MCR_OPTION_VERSION)};
    for (size_t i = 0; i < MCR_OPTIONS; i++) {
        if (specs[i].flag[1] == '-') {
            *longs++ = (struct option){specs[i].flag + 2, required_argument, NULL, code_of(i)};
            continue;
        }
        *letters++ = specs[i].flag[1];
        if (specs[i].argument)
            *letters++ = ':';
    }
}

bool mcr_options_parse(struct mcr_options *options, int argc, char **argv, struct mcr_error *error)
{
    char letters[2 * MCR_OPTIONS + 2] = "";
    struct option longs[MCR_OPTIONS + 3] = {{0}};
    describe_to_getopt(letters, longs);
    *options = (struct mcr_options){0};
    for (size_t i = 0; i < MCR_OPTIONS; i++)
        options->given[i] = specs[i].fallback;

    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        for (size_t i = 0; code == ':' && i < MCR_OPTIONS; i++)
            if (optopt == code_of(i))
                return MCR_FAIL(error, "the option %s needs a value", specs[i].flag);
        if (code == '?' && optopt)
            return MCR_FAIL(error, "unknown option -%c; -h lists the options", optopt);
        if (code == '?')
            return MCR_FAIL(error, "unknown option %s; -h lists the options", argv[optind - 1]);
        for (size_t i = 0; i < MCR_OPTIONS; i++)
            if (code == code_of(i))
                options->given[i] = specs[i].argument ? optarg : "yes";
        if (code == code_of(MCR_OPTION_EXPORT) &&
            !mcr_exports_add(&options->exports, optarg, error))
            return false;
    }
    return optind == argc ||
           MCR_FAIL(error, "unexpected argument \"%s\"; -h lists the options", argv[optind]);
}

static bool complain(const struct mcr_options *options, enum mcr_option option, const char *wanted,
                     struct mcr_error *error)
{
    return MCR_FAIL(error, "bad %s \"%s\" (%s): expected %s", specs[option].flag,
                    options->given[option], specs[option].help, wanted);
}

/* Leaves 0 if the option was not given. */
static bool read_number(const struct mcr_options *options, enum mcr_option option, size_t max,
                        size_t *number, struct mcr_error *error)
{
    const char *text = options->given[option];
    char *end = NULL;
    *number = text ? strtoull(text, &end, 10) : 0;
    if (!text || (*text >= '0' && *text <= '9' && *end == '\0' && *number >= 1 && *number <= max))
        return true;
    char wanted[64];
    (void)snprintf(wanted, sizeof wanted, "a whole number from 1 to %zu", max);
    return complain(options, option, wanted, error);
}

/* Leaves false if the option was not given. */
static bool read_switch(const struct mcr_options *options, enum mcr_option option, bool *is_on,
                        struct mcr_error *error)
{
    const char *text = options->given[option];
    *is_on = text && strcasecmp(text, "on") == 0;
    return !text || *is_on || strcasecmp(text, "off") == 0 ||
           complain(options, option, "on or off", error);
}

static bool has_fallback(const struct mcr_options *options, enum mcr_option option)
{
    return options->given[option] == specs[option].fallback;
}

/* The store and the copies that child processes make of it take up to 2.5 times its size. */
static void fit_to_cgroup(struct mcr_options *options)
{
    size_t limit = options->cgroup_memory = mcr_cgroup_memory_limit();
    if (limit == 0)
        return;
    if (has_fallback(options, MCR_OPTION_MAX_CLIENT_MEMORY))
        options->max_client_memory = MIN(options->max_client_memory, roundup(limit / 8, MEGABYTE));
    size_t others = OWN_MEMORY + MIN(options->max_client_memory, limit / 2);
    size_t store = (limit - MIN(limit, others)) * 2 / 5;
    options->fitting_memory = MAX(store - store % MEGABYTE, MEGABYTE);
    if (has_fallback(options, MCR_OPTION_MAX_MEMORY))
        options->max_memory = options->fitting_memory;
}

static bool read_memory(struct mcr_options *options, struct mcr_error *error)
{
    if (!read_number(options, MCR_OPTION_MEMORY, MEGABYTES_MAX, &options->initial_memory, error) ||
        !read_number(options, MCR_OPTION_MAX_CLIENT_MEMORY, MEGABYTES_MAX,
                     &options->max_client_memory, error) ||
        !read_number(options, MCR_OPTION_MAX_MEMORY, MEGABYTES_MAX, &options->max_memory, error))
        return false;
    options->initial_memory *= MEGABYTE;
    options->max_memory *= MEGABYTE;
    options->max_client_memory *= MEGABYTE;
    fit_to_cgroup(options);
    return true;
}

static bool read_passwords(struct mcr_options *options, struct mcr_error *error)
{
    bool is_required;
    options->secrets.writers_file = options->given[MCR_OPTION_PASSWORD];
    options->secrets.readers_file = options->given[MCR_OPTION_READ_PASSWORD];
    if (!mcr_secrets_load(&options->secrets, error) ||
        !read_switch(options, MCR_OPTION_REQUIRE_PASSWORD, &is_required, error))
        return false;
    return !is_required || mcr_options_have_password(options) ||
           MCR_FAIL(error, "there is no password: set " MCR_PASSWORD_VARIABLE
                           " or give --password-file. To let anyone who can reach the daemon "
                           "change every counter, give --require-password off");
}

static bool read_journal(struct mcr_options *options, struct mcr_error *error)
{
    static const char *const modes[] = {[MCR_JOURNAL_OFF] = "off",
                                        [MCR_JOURNAL_SECOND] = "second",
                                        [MCR_JOURNAL_ALWAYS] = "always"};
    for (size_t mode = 0; mode < MCR_COUNT(modes); mode++) {
        options->journal = (enum mcr_journal_mode)mode;
        if (strcasecmp(options->given[MCR_OPTION_JOURNAL], modes[mode]) == 0)
            return true;
    }
    return complain(options, MCR_OPTION_JOURNAL, "one of those three", error);
}

static bool read_endpoint(struct mcr_options *options, enum mcr_option option, enum mcr_port port,
                          struct mcr_error *error)
{
    return !options->given[option] ||
           mcr_address_from_ip_and_port(&options->addresses[port], options->given[option]) ||
           complain(options, option, "IP:PORT, such as 127.0.0.1:9000 or [::1]:9000", error);
}

static bool read_addresses(struct mcr_options *options, struct mcr_error *error)
{
    struct mcr_address *addresses = options->addresses;
    const char *const *given = options->given;
    size_t port;
    if (!read_number(options, MCR_OPTION_PORT, UINT16_MAX, &port, error))
        return false;
    if (!mcr_address_from_ip(&addresses[MCR_PORT_NATIVE], given[MCR_OPTION_LISTEN], (unsigned)port))
        return complain(options, MCR_OPTION_LISTEN, "an IP address, such as 127.0.0.1 or ::1",
                        error);
    if (given[MCR_OPTION_SOCKET] &&
        !mcr_address_from_path(&addresses[MCR_PORT_UNIX], given[MCR_OPTION_SOCKET]))
        return complain(options, MCR_OPTION_SOCKET, "a path of at most 107 bytes", error);
    if (!read_endpoint(options, MCR_OPTION_METRICS, MCR_PORT_METRICS, error) ||
        !read_endpoint(options, MCR_OPTION_REDIS, MCR_PORT_REDIS, error))
        return false;
    if (given[MCR_OPTION_EXPORT] && !given[MCR_OPTION_METRICS])
        return MCR_FAIL(error, "--export needs --metrics");
    if (mcr_address_is_exposed(&addresses[MCR_PORT_REDIS]) && !mcr_options_have_password(options) &&
        !mcr_address_is_exposed(&addresses[MCR_PORT_NATIVE]))
        return MCR_FAIL(error,
                        "--redis %s would let other machines in without a password. Give "
                        "--password-file, or ask for that with an -l address beyond loopback",
                        given[MCR_OPTION_REDIS]);
    return true;
}

static bool read_replication(struct mcr_options *options, struct mcr_error *error)
{
    const char *const *given = options->given;
    struct mcr_replication_options typed = {.peers = given[MCR_OPTION_PEERS],
                                            .announce = given[MCR_OPTION_ANNOUNCE],
                                            .replica_of = given[MCR_OPTION_REPLICA_OF],
                                            .replica_acks = given[MCR_OPTION_REPLICA_ACKS]};
    return mcr_replication_read_options(&options->replication, typed,
                                        &options->addresses[MCR_PORT_REDIS],
                                        options->journal != MCR_JOURNAL_OFF, error);
}

bool mcr_options_check(struct mcr_options *options, struct mcr_error *error)
{
    const char *const *given = options->given;
    for (size_t i = 0; i < MCR_OPTIONS; i++)
        if (given[i] && given[i][0] == '\0')
            return complain(options, (enum mcr_option)i, specs[i].argument, error);
    return read_number(options, MCR_OPTION_CONNECTIONS, CONNECTIONS_MAX, &options->connections,
                       error) &&
           read_number(options, MCR_OPTION_SCRIPT_TIME, SCRIPT_MILLISECONDS_MAX,
                       &options->script_milliseconds, error) &&
           read_memory(options, error) && read_journal(options, error) &&
           read_switch(options, MCR_OPTION_NUMERIC_KEYS, &options->has_numeric_keys, error) &&
           read_passwords(options, error) && read_addresses(options, error) &&
           read_replication(options, error) &&
           (!given[MCR_OPTION_USER] ||
            mcr_user_find(&options->user, given[MCR_OPTION_USER], error));
}

bool mcr_options_have_password(const struct mcr_options *options)
{
    return options->secrets.passwords.writers.count > 0;
}

void mcr_options_print_help(FILE *stream)
{
    (void)fputs("Usage: memcounter [OPTION]...\nA daemon that keeps counters.\n\n", stream);
    for (const struct spec *spec = specs; spec < specs + MCR_OPTIONS; spec++) {
        (void)fprintf(stream, "  %s %-*s %s", spec->flag, 24 - (int)strlen(spec->flag),
                      spec->argument ? spec->argument : "", spec->help);
        if (spec->fallback)
            (void)fprintf(stream, " (default %s)", spec->fallback);
        (void)fputc('\n', stream);
    }
}

static void print_line(FILE *stream, const struct spec *spec, const char *value)
{
    (void)fprintf(stream, "%-20s %-20s %s\n", spec->flag, value, spec->help);
}

void mcr_options_print(const struct mcr_options *options, FILE *stream)
{
    /* These two may come from the cgroup. */
    const size_t bytes[MCR_OPTIONS] = {[MCR_OPTION_MAX_MEMORY] = options->max_memory,
                                       [MCR_OPTION_MAX_CLIENT_MEMORY] = options->max_client_memory};
    for (size_t i = 0; i < MCR_OPTIONS; i++) {
        char megabytes[24];
        (void)snprintf(megabytes, sizeof megabytes, "%zu", bytes[i] / MEGABYTE);
        const char *value = bytes[i] > 0 ? megabytes : options->given[i];
        if (!value)
            value = specs[i].argument ? "none" : "no";
        for (size_t nth = 0; i == MCR_OPTION_EXPORT && nth + 1 < options->exports.count; nth++)
            print_line(stream, &specs[i], options->exports.each[nth].given);
        if (i != MCR_OPTION_HELP && i != MCR_OPTION_TEST && i != MCR_OPTION_VERSION)
            print_line(stream, &specs[i], value);
    }
}
