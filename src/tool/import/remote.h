/* A connection to a Redis or to memcounter's Redis port, through hiredis. */
#ifndef MCR_TOOL_IMPORT_REMOTE_H
#define MCR_TOOL_IMPORT_REMOTE_H

#include <hiredis/hiredis.h>

#include "base/error.h"

#define MCR_REMOTE_TEXT_MAX 512

struct mcr_remote {
    char address[2 * MCR_REMOTE_TEXT_MAX]; /* for messages */
    char host[MCR_REMOTE_TEXT_MAX];
    int port;
    char user[MCR_REMOTE_TEXT_MAX]; /* empty for the default one */
    int database;
    const char *password_variable; /* of the environment; it need not be set */
    redisContext *connection;
    struct mcr_error *error; /* takes every failure */
};

/* Reads [redis://][USER@]HOST:PORT[/DATABASE]. `database` stays unless the address names one. */
MCR_CHECKED bool mcr_remote_parse(struct mcr_remote *remote, const char *address);

/* Connects and logs in. Close it in either case. */
MCR_CHECKED bool mcr_remote_open(struct mcr_remote *remote);

/* The same, after closing it, for another server with the same user and database. */
MCR_CHECKED bool mcr_remote_move(struct mcr_remote *remote, const char *host, int port);
void mcr_remote_close(struct mcr_remote *remote);

/* The next reply, which the caller frees. It may be an error. NULL if there is none. */
MCR_CHECKED redisReply *mcr_remote_read_any(struct mcr_remote *remote);

/* The same, but NULL for an error too. */
MCR_CHECKED redisReply *mcr_remote_read(struct mcr_remote *remote);

/* Sends one command in hiredis's format, and reads its reply. No other may be outstanding. */
MCR_CHECKED redisReply *mcr_remote_ask(struct mcr_remote *remote, const char *format, ...);

/* The same for a command without arguments to fill in, whose reply may be an error. */
MCR_CHECKED redisReply *mcr_remote_try(struct mcr_remote *remote, const char *command);

/* Frees a reply whose content does not matter. False if it is NULL. */
MCR_CHECKED bool mcr_remote_done(redisReply *reply);

/* Whether the reply is that text. */
bool mcr_remote_is(const redisReply *reply, const char *text);

#endif
