#include "net/sender.h"

#include <errno.h>
#include <liburing.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

#define SEND_FLAGS (MSG_NOSIGNAL | MSG_DONTWAIT)

struct mcr_sender {
    struct io_uring ring;
    bool has_ring;
};

struct mcr_sender *mcr_sender_new(void)
{
    struct mcr_sender *sender = malloc(sizeof *sender);
    if (sender)
        sender->has_ring =
            io_uring_queue_init(MCR_SENDS_MAX, &sender->ring, IORING_SETUP_SUBMIT_ALL) == 0;
    return sender;
}

static void close_ring(struct mcr_sender *sender)
{
    if (sender->has_ring)
        io_uring_queue_exit(&sender->ring);
    sender->has_ring = false;
}

void mcr_sender_free(struct mcr_sender *sender)
{
    if (sender)
        close_ring(sender);
    free(sender);
}

/* Returns how many of the sends were made. Only a kernel that lacks memory makes fewer than all. */
static size_t send_together(struct io_uring *ring, struct mcr_send *sends, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct io_uring_sqe *entry = io_uring_get_sqe(ring);
        if (sends[i].length > 0)
            io_uring_prep_send(entry, sends[i].fd, sends[i].bytes, sends[i].length, SEND_FLAGS);
        else
            io_uring_prep_nop(entry);
        io_uring_sqe_set_data64(entry, i);
    }
    int submitted = io_uring_submit(ring);
    /* No send may wait for its socket, so each has ended by now. */
    for (int i = 0; i < submitted; i++) {
        struct io_uring_cqe *completion;
        int failure;
        while ((failure = io_uring_wait_cqe(ring, &completion)) != 0)
            if (failure != -EINTR)
                mcr_die("cannot tell which replies were sent: %s", strerror(-failure));
        sends[completion->user_data].result = completion->res;
        io_uring_cqe_seen(ring, completion);
    }
    return (size_t)MAX(submitted, 0);
}

static void send_alone(struct mcr_send *one)
{
    ssize_t count = one->length > 0 ? send(one->fd, one->bytes, one->length, SEND_FLAGS) : 0;
    one->result = count < 0 ? -errno : count;
}

void mcr_sender_send(struct mcr_sender *sender, struct mcr_send *sends, size_t count)
{
    size_t made = 0;
    if (sender->has_ring && count > 1) {
        made = send_together(&sender->ring, sends, count);
        /* The ring still holds the others, and would send them a second time. */
        if (made < count) {
            mcr_log(LOG_WARNING,
                    "io_uring has refused a reply; from now on each is sent by itself");
            close_ring(sender);
        }
    }
    for (size_t i = made; i < count; i++)
        send_alone(&sends[i]);
}
