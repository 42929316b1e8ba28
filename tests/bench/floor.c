/* The floor: a server that answers every line with "1" and does no work.
 * A request costs it one epoll_wait, one read and one write. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_SIZE = 16384,
    BACKLOG = 4096
};

static void on_readable(evutil_socket_t fd, short what, void *event)
{
    static char input[READ_SIZE];
    static char output[2 * READ_SIZE];
    (void)what;

    ssize_t got = read(fd, input, sizeof input);
    if (got < 0 && errno == EAGAIN)
        return;
    if (got > 0) {
        const char *end = input + got;
        ssize_t length = 0;
        for (const char *at = input; (at = memchr(at, '\n', (size_t)(end - at))); at++) {
            output[length++] = '1';
            output[length++] = '\n';
        }
        if (length == 0 || write(fd, output, (size_t)length) == length)
            return;
    }
    event_free(event);
    close(fd);
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer,
                      int peer_length, void *base)
{
    (void)listener, (void)peer, (void)peer_length;
    struct event *event =
        event_new(base, fd, EV_READ | EV_PERSIST, on_readable, event_self_cbarg());
    if (!event || event_add(event, NULL) != 0)
        errx(1, "cannot watch a connection");
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: floor PORT");
    (void)signal(SIGPIPE, SIG_IGN);

    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    struct event_base *base = event_base_new();
    if (!base)
        errx(1, "cannot create the event loop");
    struct evconnlistener *listener = evconnlistener_new_bind(
        base, on_accept, base, LEV_OPT_REUSEABLE, BACKLOG, (void *)&address, sizeof address);
    if (!listener)
        err(1, "cannot listen on port %s", argv[1]);

    /* Accepted sockets inherit the option. */
    int on = 1;
    if (setsockopt(evconnlistener_get_fd(listener), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0)
        err(1, "TCP_NODELAY");
    return event_base_dispatch(base);
}
