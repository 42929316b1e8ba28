#include "replication/wire/lookup.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"

enum {
    STACK_SIZE = 512 << 10
};

/* The thread owns it, and shares nothing else with the loop. */
struct question {
    struct mcr_peer peer;
    int family;
    int fd;
};

struct result {
    int failure; /* of getaddrinfo */
    struct mcr_address address;
};

static struct result resolve(const struct question *question)
{
    struct result result = {0};
    struct addrinfo *found;
    char port[16];
    (void)snprintf(port, sizeof port, "%u", question->peer.port);
    result.failure = getaddrinfo(question->peer.host, port,
                                 &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (result.failure)
        return result;
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != question->family && chosen->ai_next)
        chosen = chosen->ai_next;
    if (chosen->ai_family != question->family)
        chosen = found;
    result.address.length = chosen->ai_addrlen;
    memcpy(&result.address.local, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    return result;
}

static void *answer(void *argument)
{
    struct question *question = argument;
    struct result result = resolve(question);
    send(question->fd, &result, sizeof result, MSG_NOSIGNAL);
    close(question->fd);
    free(question);
    return NULL;
}

int mcr_lookup_begin(const struct mcr_peer *peer, int family)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    pthread_t thread;
    struct question *question = malloc(sizeof *question);
    if (question)
        *question = (struct question){*peer, family, ends[1]};
    if (question && mcr_thread_start(&thread, STACK_SIZE, answer, question)) {
        pthread_detach(thread);
        return ends[0];
    }
    int cause = errno;
    free(question);
    close(ends[0]);
    close(ends[1]);
    errno = cause;
    return -1;
}

bool mcr_lookup_read(int fd, struct mcr_address *address, struct mcr_error *error)
{
    struct result result = {0};
    if (recv(fd, &result, sizeof result, MSG_DONTWAIT) != sizeof result)
        result.failure = EAI_FAIL;
    *address = result.address;
    return !result.failure ||
           MCR_FAIL(error, "cannot look its name up: %s", gai_strerror(result.failure));
}
