#include "net/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/event.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

/* Accepted sockets inherit these. A peer that has vanished is dropped after 90 seconds. */
static const struct {
    int level, name, value;
} tcp_options[] = {
    {SOL_SOCKET, SO_REUSEADDR, 1},    {SOL_SOCKET, SO_KEEPALIVE, 1},
    {IPPROTO_TCP, TCP_NODELAY, 1},    {IPPROTO_TCP, TCP_KEEPIDLE, 60},
    {IPPROTO_TCP, TCP_KEEPINTVL, 10}, {IPPROTO_TCP, TCP_KEEPCNT, 3},
};

static const struct timeval rest = {.tv_usec = 100000};

bool mcr_address_from_ip(struct mcr_address *address, const char *ip, unsigned port)
{
    *address =
        (struct mcr_address){.length = sizeof address->v4,
                             .v4 = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)}};
    if (inet_pton(AF_INET, ip, &address->v4.sin_addr) == 1)
        return true;
    address->length = sizeof address->v6;
    address->v6 =
        (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
    return inet_pton(AF_INET6, ip, &address->v6.sin6_addr) == 1;
}

bool mcr_address_from_ip_and_port(struct mcr_address *address, const char *text)
{
    const char *colon = strrchr(text, ':');
    int length = sizeof address->v6;
    /* libevent takes a missing port as 0, and reads one with atoi. */
    if (!colon || strlen(colon) > 6 || colon[1 + strspn(colon + 1, "0123456789")] != '\0' ||
        evutil_parse_sockaddr_port(text, &address->any, &length) != 0)
        return false;
    address->length = (socklen_t)length;
    return address->v4.sin_port != 0;
}

bool mcr_address_from_path(struct mcr_address *address, const char *path)
{
    *address = (struct mcr_address){.length = sizeof address->local, .local.sun_family = AF_UNIX};
    int length = snprintf(address->local.sun_path, sizeof address->local.sun_path, "%s", path);
    return length > 0 && (size_t)length < sizeof address->local.sun_path;
}

struct mcr_address_text mcr_address_format(const struct mcr_address *address)
{
    struct mcr_address_text result;
    char ip[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET)
        (void)snprintf(result.text, sizeof result.text, "%s:%u",
                       inet_ntop(AF_INET, &address->v4.sin_addr, ip, sizeof ip),
                       ntohs(address->v4.sin_port));
    else if (address->any.sa_family == AF_INET6)
        (void)snprintf(result.text, sizeof result.text, "[%s]:%u",
                       inet_ntop(AF_INET6, &address->v6.sin6_addr, ip, sizeof ip),
                       ntohs(address->v6.sin6_port));
    else
        (void)snprintf(result.text, sizeof result.text, "%s", address->local.sun_path);
    return result;
}

bool mcr_address_is_exposed(const struct mcr_address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> 24 != IN_LOOPBACKNET;
    return address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

static void remove_dead_socket(const struct mcr_address *address)
{
    struct stat status;
    if (lstat(address->local.sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return;
    /* A stream would be refused by a daemon that is still loading, too. A datagram is not. */
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return;
    if (connect(probe, &address->any, address->length) != 0 && errno == ECONNREFUSED)
        unlink(address->local.sun_path);
    close(probe);
}

static bool bind_socket(int fd, const struct mcr_address *address)
{
    if (address->any.sa_family == AF_UNIX) {
        remove_dead_socket(address);
        /* On Linux the file that bind makes takes the socket's own mode. */
        if (fchmod(fd, 0600) != 0)
            return false;
    } else {
        for (size_t i = 0; i < MCR_COUNT(tcp_options); i++)
            if (setsockopt(fd, tcp_options[i].level, tcp_options[i].name, &tcp_options[i].value,
                           sizeof(int)) != 0)
                return false;
    }
    return bind(fd, &address->any, address->length) == 0;
}

static bool cannot_listen(const struct mcr_address *address, struct mcr_error *error)
{
    int cause = errno;
    struct mcr_address_text name = mcr_address_format(address);
    return MCR_FAIL(error, "cannot listen on %s: %s", name.text, strerror(cause));
}

int mcr_bind(const struct mcr_address *address, struct mcr_error *error)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind_socket(fd, address))
        return fd;
    cannot_listen(address, error);
    if (fd >= 0)
        close(fd);
    return -1;
}

bool mcr_listen(int fd, const struct mcr_address *address, struct mcr_error *error)
{
    /* The kernel cuts the backlog down to its own limit. */
    return listen(fd, INT_MAX) == 0 || cannot_listen(address, error);
}

static void resume(MCR_UNUSED evutil_socket_t fd, MCR_UNUSED short events, void *listener)
{
    evconnlistener_enable(listener);
}

static void suspend(struct evconnlistener *listener, const struct timeval *time)
{
    struct event_base *base = evconnlistener_get_base(listener);
    if (event_base_once(base, -1, EV_TIMEOUT, resume, listener, time) == 0)
        evconnlistener_disable(listener);
}

void mcr_listener_end_turn(struct evconnlistener *listener)
{
    suspend(listener, NULL);
}

/* The connection stays in the backlog, so without a rest the loop would spin on it. */
static void on_accept_error(struct evconnlistener *listener, MCR_UNUSED void *context)
{
    static struct mcr_log_limit limit;
    mcr_log_limited(&limit, "cannot accept a connection: %m");
    suspend(listener, &rest);
}

struct evconnlistener *mcr_listener_new(struct event_base *base, int fd,
                                        evconnlistener_cb on_accept, void *context)
{
    struct evconnlistener *listener =
        evconnlistener_new(base, on_accept, context, LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    if (listener)
        evconnlistener_set_error_cb(listener, on_accept_error);
    return listener;
}
