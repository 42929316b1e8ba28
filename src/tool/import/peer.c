#include "tool/import/peer.h"

#include <event2/http.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SCHEME "redis://"

static const struct timeval patience = {.tv_sec = 60};

/* NULL if the address is not of the right form. */
static struct evhttp_uri *parse(struct mcr_peer *peer)
{
    char text[512];
    bool has_scheme = strncasecmp(peer->address, SCHEME, strlen(SCHEME)) == 0;
    int length = snprintf(text, sizeof text, "%s%s", has_scheme ? "" : SCHEME, peer->address);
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
        peer->database = (int)strtol(digits, NULL, 10);
    return uri;
}

static bool dial(struct mcr_peer *peer, const struct evhttp_uri *uri)
{
    /* An IPv6 address comes in brackets. */
    const char *given = evhttp_uri_get_host(uri);
    char host[512];
    given += given[0] == '[';
    (void)snprintf(host, sizeof host, "%.*s", (int)strcspn(given, "]"), given);
    peer->connection = redisConnectWithTimeout(host, evhttp_uri_get_port(uri), patience);
    if (peer->connection && !peer->connection->err &&
        redisSetTimeout(peer->connection, patience) == REDIS_OK)
        return true;
    return MCR_FAIL(peer->error, "cannot connect to %s: %s", peer->address,
                    peer->connection ? peer->connection->errstr : "out of memory");
}

static bool log_in(struct mcr_peer *peer, const char *user, const char *password_variable)
{
    const char *password = getenv(password_variable);
    if (password && password[0] &&
        !mcr_peer_done(user ? mcr_peer_ask(peer, "AUTH %s %s", user, password)
                            : mcr_peer_ask(peer, "AUTH %s", password)))
        return false;
    if (mcr_peer_done(peer->database ? mcr_peer_ask(peer, "SELECT %d", peer->database)
                                     : mcr_peer_ask(peer, "PING")))
        return true;
    return strstr(peer->error->text, "NOAUTH") &&
           MCR_FAIL(peer->error, "%s asks for a password: put it in the environment variable %s",
                    peer->address, password_variable);
}

bool mcr_peer_open(struct mcr_peer *peer, const char *password_variable)
{
    struct evhttp_uri *uri = parse(peer);
    /* The address is not repeated, since it may have a password in it. */
    if (!uri)
        return MCR_FAIL(peer->error,
                        "expected an address of the form [USER@]HOST:PORT[/DATABASE], with no TLS, "
                        "and any password in the environment variable %s",
                        password_variable);
    bool ok = dial(peer, uri) && log_in(peer, evhttp_uri_get_userinfo(uri), password_variable);
    evhttp_uri_free(uri);
    return ok;
}

void mcr_peer_close(struct mcr_peer *peer)
{
    redisFree(peer->connection);
}

redisReply *mcr_peer_read(struct mcr_peer *peer)
{
    void *received = NULL;
    if (redisGetReply(peer->connection, &received) != REDIS_OK) {
        mcr_error_set(peer->error, "no reply from %s as a Redis port: %s", peer->address,
                      peer->connection->errstr);
        return NULL;
    }
    redisReply *reply = received;
    if (reply->type != REDIS_REPLY_ERROR)
        return reply;
    mcr_error_set(peer->error, "%s answered: %s", peer->address, reply->str);
    freeReplyObject(reply);
    return NULL;
}

redisReply *mcr_peer_ask(struct mcr_peer *peer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisvAppendCommand(peer->connection, format, arguments);
    va_end(arguments);
    return mcr_peer_read(peer);
}

bool mcr_peer_done(redisReply *reply)
{
    freeReplyObject(reply);
    return reply != NULL;
}
