/*
 * Hands the replies of a pass to the kernel in one system call, through io_uring. A client on the
 * daemon's own core then cannot take the core away after each of them. Where io_uring is not
 * allowed, as in most containers, each reply gets a `send` of its own.
 */
#ifndef MCR_NET_SENDER_H
#define MCR_NET_SENDER_H

#include <sys/types.h>

#include "base/compiler.h"

#define MCR_SENDS_MAX 64

struct mcr_send {
    int fd;
    const char *bytes;
    size_t length;  /* may be 0 */
    ssize_t result; /* the bytes that the socket took, or a negative errno */
};

struct mcr_sender;

/* NULL if there is no memory. */
MCR_CHECKED struct mcr_sender *mcr_sender_new(void);
void mcr_sender_free(struct mcr_sender *sender);

/* Makes up to MCR_SENDS_MAX sends. None of them waits for its socket. */
void mcr_sender_send(struct mcr_sender *sender, struct mcr_send *sends, size_t count);

#endif
