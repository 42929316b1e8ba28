/* The command line. */
#ifndef MCR_DAEMON_OPTIONS_H
#define MCR_DAEMON_OPTIONS_H

#include <stdio.h>

#include "daemon/process.h"
#include "daemon/secrets.h"
#include "net/listener.h"
#include "net/server.h"
#include "protocol/export/exports.h"
#include "replication/replication.h"

enum mcr_option {
    MCR_OPTION_CONNECTIONS,
    MCR_OPTION_DAEMON,
    MCR_OPTION_HELP,
    MCR_OPTION_LISTEN,
    MCR_OPTION_MEMORY,
    MCR_OPTION_DATA,
    MCR_OPTION_PORT,
    MCR_OPTION_PID,
    MCR_OPTION_TEST,
    MCR_OPTION_USER,
    MCR_OPTION_VERSION,
    MCR_OPTION_VERBOSE,
    MCR_OPTION_JOURNAL,
    MCR_OPTION_MAX_MEMORY,
    MCR_OPTION_MAX_CLIENT_MEMORY,
    MCR_OPTION_SOCKET,
    MCR_OPTION_PASSWORD,
    MCR_OPTION_READ_PASSWORD,
    MCR_OPTION_REQUIRE_PASSWORD,
    MCR_OPTION_METRICS,
    MCR_OPTION_EXPORT,
    MCR_OPTION_REDIS,
    MCR_OPTION_NUMERIC_KEYS,
    MCR_OPTION_SCRIPT_TIME,
    MCR_OPTION_PEERS,
    MCR_OPTION_ANNOUNCE,
    MCR_OPTION_REPLICA_OF,
    MCR_OPTION_REPLICA_ACKS,
    MCR_OPTIONS
};

struct mcr_options {
    const char *given[MCR_OPTIONS]; /* or the default; NULL if there is neither */
    struct mcr_exports exports;     /* from every --export */

    /* What mcr_options_check makes of them. */
    size_t connections;
    size_t initial_memory;
    size_t max_memory;
    size_t max_client_memory;
    size_t cgroup_memory;  /* the limit on all of the daemon's memory; 0 if there is none */
    size_t fitting_memory; /* the largest `max_memory` that is safe under that limit */
    size_t script_milliseconds;
    bool has_numeric_keys; /* if that option was given */
    enum mcr_journal_mode journal;
    struct mcr_address addresses[MCR_PORTS];
    struct mcr_user user;
    struct mcr_secrets secrets;
    struct mcr_replication_settings replication;
};

MCR_CHECKED bool mcr_options_parse(struct mcr_options *options, int argc, char **argv,
                                   struct mcr_error *error);
MCR_CHECKED bool mcr_options_check(struct mcr_options *options, struct mcr_error *error);

bool mcr_options_have_password(const struct mcr_options *options);

void mcr_options_print_help(FILE *stream);
void mcr_options_print(const struct mcr_options *options, FILE *stream);

#endif
