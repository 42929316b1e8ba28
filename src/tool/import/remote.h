/* A connection to a Redis or to memcounter's Redis port, through hiredis. */
#ifndef MCR_TOOL_IMPORT_REMOTE_H
#define MCR_TOOL_IMPORT_REMOTE_H

#include <hiredis/hiredis.h>

#include "base/error.h"

struct mcr_remote {
    const char *address; /* as it was given */
    int database;
    redisContext *connection;
    struct mcr_error *error; /* takes every failure */
};

/*
 * Connects to [redis://][USER@]HOST:PORT[/DATABASE], with the password in that environment variable
 * if it is set. `database` stays unless the address names one. Close it in either case.
 */
MCR_CHECKED bool mcr_remote_open(struct mcr_remote *remote, const char *password_variable);
void mcr_remote_close(struct mcr_remote *remote);

/* The next reply, which the caller frees. NULL if there is none, or if it is an error. */
MCR_CHECKED redisReply *mcr_remote_read(struct mcr_remote *remote);

/* Sends one command in hiredis's format, and reads its reply. No other may be outstanding. */
MCR_CHECKED redisReply *mcr_remote_ask(struct mcr_remote *remote, const char *format, ...);

/* Frees a reply whose content does not matter. False if it is NULL. */
MCR_CHECKED bool mcr_remote_done(redisReply *reply);

#endif
