#include "tool/import/remote.h"

#include <event2/http.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SCHEME "redis://"

static const struct timeval patience = {.tv_sec = 60};

static bool take_parts(struct mcr_remote *remote, const struct evhttp_uri *uri)
{
    const char *path = evhttp_uri_get_path(uri);
    const char *digits = path[0] == '/' ? path + 1 : path;
    size_t count = strspn(digits, "0123456789");
    const char *user = evhttp_uri_get_userinfo(uri);
    remote->port = evhttp_uri_get_port(uri);
    if (remote->port <= 0 || digits[count] != '\0' || count > 6 || evhttp_uri_get_query(uri) ||
        (user && strchr(user, ':')))
        return false;
    if (count > 0)
        remote->database = (int)strtol(digits, NULL, 10);
    (void)snprintf(remote->user, sizeof remote->user, "%s", user ? user : "");
    /* An IPv6 address comes in brackets. */
    const char *host = evhttp_uri_get_host(uri);
    host += host[0] == '[';
    (void)snprintf(remote->host, sizeof remote->host, "%.*s", (int)strcspn(host, "]"), host);
    return true;
}

bool mcr_remote_parse(struct mcr_remote *remote, const char *address)
{
    char text[MCR_REMOTE_TEXT_MAX];
    bool has_scheme = strncasecmp(address, SCHEME, strlen(SCHEME)) == 0;
    int length = snprintf(text, sizeof text, "%s%s", has_scheme ? "" : SCHEME, address);
    struct evhttp_uri *uri = (size_t)length < sizeof text ? evhttp_uri_parse(text) : NULL;
    bool ok = uri && take_parts(remote, uri);
    if (uri)
        evhttp_uri_free(uri);
    /* The address is not repeated, since it may have a password in it. */
    return ok || MCR_FAIL(remote->error,
                          "expected an address of the form [USER@]HOST:PORT[/DATABASE], with no "
                          "TLS, and any password in the environment variable %s",
                          remote->password_variable);
}

static bool dial(struct mcr_remote *remote)
{
    remote->connection = redisConnectWithTimeout(remote->host, remote->port, patience);
    if (remote->connection && !remote->connection->err &&
        redisSetTimeout(remote->connection, patience) == REDIS_OK)
        return true;
    return MCR_FAIL(remote->error, "cannot connect to %s: %s", remote->address,
                    remote->connection ? remote->connection->errstr : "out of memory");
}

static bool log_in(struct mcr_remote *remote)
{
    const char *password = getenv(remote->password_variable);
    if (password && password[0] &&
        !mcr_remote_done(remote->user[0]
                             ? mcr_remote_ask(remote, "AUTH %s %s", remote->user, password)
                             : mcr_remote_ask(remote, "AUTH %s", password)))
        return false;
    if (mcr_remote_done(remote->database ? mcr_remote_ask(remote, "SELECT %d", remote->database)
                                         : mcr_remote_ask(remote, "PING")))
        return true;
    if (strstr(remote->error->text, "NOAUTH"))
        return MCR_FAIL(remote->error,
                        "%s asks for a password: put it in the environment variable %s",
                        remote->address, remote->password_variable);
    /* A user who may only read is denied even PING. */
    return !remote->database && strstr(remote->error->text, "NOPERM");
}

bool mcr_remote_open(struct mcr_remote *remote)
{
    (void)snprintf(remote->address, sizeof remote->address,
                   strchr(remote->host, ':') ? "[%s]:%d" : "%s:%d", remote->host, remote->port);
    return dial(remote) && log_in(remote);
}

bool mcr_remote_move(struct mcr_remote *remote, const char *host, int port)
{
    mcr_remote_close(remote);
    (void)snprintf(remote->host, sizeof remote->host, "%s", host);
    remote->port = port;
    return mcr_remote_open(remote);
}

void mcr_remote_close(struct mcr_remote *remote)
{
    redisFree(remote->connection);
    remote->connection = NULL;
}

redisReply *mcr_remote_read_any(struct mcr_remote *remote)
{
    void *reply = NULL;
    if (redisGetReply(remote->connection, &reply) == REDIS_OK)
        return reply;
    mcr_error_set(remote->error, "no reply from %s as a Redis port: %s", remote->address,
                  remote->connection->errstr);
    return NULL;
}

redisReply *mcr_remote_read(struct mcr_remote *remote)
{
    redisReply *reply = mcr_remote_read_any(remote);
    if (!reply || reply->type != REDIS_REPLY_ERROR)
        return reply;
    mcr_error_set(remote->error, "%s answered: %s", remote->address, reply->str);
    freeReplyObject(reply);
    return NULL;
}

redisReply *mcr_remote_ask(struct mcr_remote *remote, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisvAppendCommand(remote->connection, format, arguments);
    va_end(arguments);
    return mcr_remote_read(remote);
}

redisReply *mcr_remote_try(struct mcr_remote *remote, const char *command)
{
    redisAppendCommand(remote->connection, command);
    return mcr_remote_read_any(remote);
}

bool mcr_remote_done(redisReply *reply)
{
    freeReplyObject(reply);
    return reply != NULL;
}

bool mcr_remote_is(const redisReply *reply, const char *text)
{
    return reply->str && strcmp(reply->str, text) == 0;
}
