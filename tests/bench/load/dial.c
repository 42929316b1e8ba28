#include "dial.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static int connect_to(int family, const void *address, socklen_t length)
{
    int fd = socket(family, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, address, length) != 0)
        err(1, "cannot connect");
    return fd;
}

static int dial_unix(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = strlen(path) + 1;
    if (size > sizeof address.sun_path)
        errx(2, "the socket's path is too long");
    memcpy(address.sun_path, path, size);
    return connect_to(AF_UNIX, &address, sizeof address);
}

static int dial_loopback(uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int fd = connect_to(AF_INET, &address, sizeof address);

    /* Closing with a reset leaves no TIME_WAIT, which would use up the ports within a second. */
    struct linger reset = {.l_onoff = 1};
    int on = 1;
    if (setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0)
        err(1, "setsockopt");
    return fd;
}

int dial(const struct options *options)
{
    return options->socket ? dial_unix(options->socket) : dial_loopback((uint16_t)options->port);
}
