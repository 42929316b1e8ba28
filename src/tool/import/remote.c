#include "tool/import/remote.h"

#include <event2/http.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SCHEME "redis://"

static const struct timeval patience = {.tv_sec = 60};

/* NULL if the address is not of the right form. */
static struct evhttp_uri *parse(struct mcr_remote *remote)
{
    char text[512];
    bool has_scheme = strncasecmp(remote->address, SCHEME, strlen(SCHEME)) == 0;
    int length = snprintf(text, sizeof text, "%s%s", has_scheme ? "" : SCHEME, remote->address);
    struct evhttp_uri *uri = (size_t)length < sizeof text ? evhttp_uri_parse(text) : NULL;
    if (!uri)
        return NULL;
    const char *path = evhttp_uri_get_path(uri);
    const char *digits = path[0] == '/' ? path + 1 : path;
    size_t count = strspn(digits, "0123456789");
    const char *user = evhttp_uri_get_userinfo(uri);
    if (evhttp_uri_get_port(uri) <= 0 || digits[count] != '\0' || count > 6 ||
        evhttp_uri_get_query(uri) || (user && strchr(user, ':'))) {
        evhttp_uri_free(uri);
        return NULL;
    }
    if (count > 0)
        remote->database = (int)strtol(digits, NULL, 10);
    return uri;
}

static bool dial(struct mcr_remote *remote, const struct evhttp_uri *uri)
{
    /* An IPv6 address comes in brackets. */
    const char *given = evhttp_uri_get_host(uri);
    char host[512];
    given += given[0] == '[';
    (void)snprintf(host, sizeof host, "%.*s", (int)strcspn(given, "]"), given);
    remote->connection = redisConnectWithTimeout(host, evhttp_uri_get_port(uri), patience);
    if (remote->connection && !remote->connection->err &&
        redisSetTimeout(remote->connection, patience) == REDIS_OK)
        return true;
    return MCR_FAIL(remote->error, "cannot connect to %s: %s", remote->address,
                    remote->connection ? remote->connection->errstr : "out of memory");
}

static bool log_in(struct mcr_remote *remote, const char *user, const char *password_variable)
{
    const char *password = getenv(password_variable);
    if (password && password[0] &&
        !mcr_remote_done(user ? mcr_remote_ask(remote, "AUTH %s %s", user, password)
                              : mcr_remote_ask(remote, "AUTH %s", password)))
        return false;
    if (mcr_remote_done(remote->database ? mcr_remote_ask(remote, "SELECT %d", remote->database)
                                         : mcr_remote_ask(remote, "PING")))
        return true;
    return strstr(remote->error->text, "NOAUTH") &&
           MCR_FAIL(remote->error, "%s asks for a password: put it in the environment variable %s",
                    remote->address, password_variable);
}

bool mcr_remote_open(struct mcr_remote *remote, const char *password_variable)
{
    struct evhttp_uri *uri = parse(remote);
    /* The address is not repeated, since it may have a password in it. */
    if (!uri)
        return MCR_FAIL(remote->error,
                        "expected an address of the form [USER@]HOST:PORT[/DATABASE], with no TLS, "
                        "and any password in the environment variable %s",
                        password_variable);
    bool ok = dial(remote, uri) && log_in(remote, evhttp_uri_get_userinfo(uri), password_variable);
    evhttp_uri_free(uri);
    return ok;
}

void mcr_remote_close(struct mcr_remote *remote)
{
    redisFree(remote->connection);
}

redisReply *mcr_remote_read(struct mcr_remote *remote)
{
    void *received = NULL;
    if (redisGetReply(remote->connection, &received) != REDIS_OK) {
        mcr_error_set(remote->error, "no reply from %s as a Redis port: %s", remote->address,
                      remote->connection->errstr);
        return NULL;
    }
    redisReply *reply = received;
    if (reply->type != REDIS_REPLY_ERROR)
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

bool mcr_remote_done(redisReply *reply)
{
    freeReplyObject(reply);
    return reply != NULL;
}
