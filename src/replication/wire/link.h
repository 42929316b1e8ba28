/*
 * A connection that carries messages. Its events only move bytes; its owner looks at it once in
 * each loop pass. A failure is kept in the link, and later calls then do nothing.
 */
#ifndef MCR_REPLICATION_WIRE_LINK_H
#define MCR_REPLICATION_WIRE_LINK_H

#include <event2/event_struct.h>

#include "base/buffer.h"
#include "protocol/password.h"
#include "replication/wire/messages.h"

/* What a caller needs to reach another daemon. */
struct mcr_dialer {
    struct event_base *base;
    const struct mcr_password *password;
    struct mcr_address own; /* calls come from this IP where they can; or none */
};

/* All zeros is a closed link. An open one must not move in memory. */
struct mcr_link {
    bool is_open;
    bool has_failed;
    bool is_reading;
    bool is_looking_up;              /* the peer's name; `fd` is that of the lookup meanwhile */
    const struct mcr_dialer *dialer; /* NULL unless it called */
    int fd;
    struct event readable;
    struct event writable;
    struct mcr_buffer input;
    size_t taken; /* of the input */
    struct mcr_buffer output;
    size_t sent;          /* of the output */
    size_t prelude;       /* how much of the first output is Redis commands; 0 unless it called */
    unsigned replies_due; /* to those; messages wait until all have come */
    int64_t heard_at;
    int64_t spoke_at;
    struct mcr_error failure;
};

struct mcr_received {
    enum mcr_message_type type;
    struct mcr_source payload; /* valid until the next loop pass */
};

/* Both leave the link open, though perhaps failed. The dialer must last as long. */
void mcr_link_dial(struct mcr_link *link, const struct mcr_dialer *dialer,
                   const struct mcr_peer *peer);
void mcr_link_adopt(struct mcr_link *link, struct event_base *base, int fd);

/* Sends what it can of the output first. */
void mcr_link_close(struct mcr_link *link);

MCR_PRINTF(2) void mcr_link_fail(struct mcr_link *link, const char *format, ...);

/* Fails the link if nothing has come for that many microseconds. */
void mcr_link_expect_word(struct mcr_link *link, int64_t within);

/*
 * The next whole message, even one that came before a failure. It stays the next until it is taken.
 * A refusal is not returned: it becomes the link's failure.
 */
MCR_CHECKED bool mcr_link_peek(struct mcr_link *link, struct mcr_received *message);
void mcr_link_take(struct mcr_link *link, const struct mcr_received *message);

/*
 * For a caller: true once the answer to its greeting has come. It fails the link if connecting, or
 * that answer, takes too long.
 */
MCR_CHECKED bool mcr_link_await_greeting(struct mcr_link *link, struct mcr_greeting *greeting);

/* These only add to the output. */
void mcr_link_say(struct mcr_link *link, enum mcr_message_type type, const void *payload,
                  size_t length);
void mcr_link_say_number(struct mcr_link *link, enum mcr_message_type type, uint64_t number);
void mcr_link_greet(struct mcr_link *link, const struct mcr_greeting *greeting);

/* Tells the other side why, and fails the link with that reason. */
void mcr_link_refuse(struct mcr_link *link, const char *reason);

void mcr_link_flush(struct mcr_link *link);

MCR_INLINE size_t mcr_link_unsent(const struct mcr_link *link)
{
    return link->output.length - link->sent;
}

#endif
