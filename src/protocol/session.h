/* One client's conversation: bytes in, replies out. Each wire protocol is a front on this. */
#ifndef MCR_PROTOCOL_SESSION_H
#define MCR_PROTOCOL_SESSION_H

#include "exec/scheduler.h"
#include "protocol/password.h"

struct mcr_text {
    const char *at;
    size_t length;
};

/* What a front parsed, and answers with one reply. Each front's own message starts with this. */
struct mcr_message {
    struct mcr_text source;     /* the input that it took */
    struct mcr_request request; /* perhaps with no commands */
    size_t parts;               /* the messages after it that belong to its reply */
    bool ends_batch;            /* answering it changes how the next message is parsed */
    enum mcr_verdict verdict;   /* set before the reply is made */
};

/* What all sessions share. They are served one at a time. */
struct mcr_service {
    struct mcr_scheduler *scheduler;
    struct mcr_stats *stats;
    const struct mcr_database *database;
    const struct mcr_password *password;

    /* Set by mcr_service_init. */
    struct mcr_batch batch;
    void *messages;    /* an array of the front that is being served */
    size_t state_size; /* enough for any front */
};

struct mcr_session {
    const struct mcr_front *front;
    void *state; /* the front's own; it starts as zeros */
    struct mcr_service *service;
    uint64_t id;
    struct mcr_buffer output;
    struct mcr_buffer held[2]; /* the reply to a flush: if it succeeds, and if it fails */
    bool is_trusted;           /* it has given the password, or none is required */
    bool is_ending;            /* nothing more is read */
};

/* The most that one message adds to a batch. */
struct mcr_room {
    size_t parts;
    size_t commands;
    size_t levels;
};

struct mcr_front {
    size_t state_size;
    size_t message_size;
    struct mcr_room room;
    /*
     * Parses the message at the start of `input` into `message`, which has no source yet, and
     * its commands into the batch. Returns the bytes taken, or 0 if it must wait for more input
     * or for an empty batch. The message may be parsed again, so only `reply` changes a session.
     */
    size_t (*parse)(struct mcr_session *session, struct mcr_text input,
                    struct mcr_message *message);
    /* False if there was no memory for it. Room for short answers has been reserved. */
    bool (*reply)(struct mcr_session *session, const struct mcr_message *message,
                  struct mcr_buffer *output);
    /* Both are NULL if the state never holds memory. The bytes count as the client's buffers. */
    size_t (*state_bytes)(const struct mcr_session *session);
    void (*free_state)(struct mcr_session *session);
    const char *no_connection; /* the reply when the pool is full */
};

/* Before it has given the password, a client may send no longer a message. */
#define MCR_STRANGER_INPUT_MAX 1024

/* A field that holds one number, with its separators. */
#define MCR_SHORT_ANSWER_MAX 32

enum mcr_pause {
    MCR_PAUSE_NONE,  /* it needs more input */
    MCR_PAUSE_TURN,  /* it has had its share of this pass */
    MCR_PAUSE_RETRY, /* until the scheduler says to retry */
    MCR_PAUSE_FLUSH, /* until mcr_session_end_flush */
    MCR_PAUSE_OUTPUT /* until the client has read more; only the connection decides that */
};

/* Makes room for the messages of these fronts, some of which may be NULL. */
MCR_CHECKED bool mcr_service_init(struct mcr_service *service,
                                  const struct mcr_front *const *fronts, size_t count);
void mcr_service_free(struct mcr_service *service);

/* `state` is room for the service's state_size, and stays the caller's. */
void mcr_session_init(struct mcr_session *session, struct mcr_service *service,
                      const struct mcr_front *front, void *state, uint64_t id);
void mcr_session_free(struct mcr_session *session);

/*
 * Answers messages into `output`, and moves `input` past them. A zero and padding follow it.
 * The scheduler must have read the clock since the input arrived.
 */
MCR_CHECKED enum mcr_pause mcr_session_serve(struct mcr_session *session, struct mcr_text *input);

/* Ends the session, and logs that there was no memory for its "request" or "reply". */
void mcr_session_lacks_memory(struct mcr_session *session, const char *what);

/* Adds the reply that was held for a flush. */
void mcr_session_end_flush(struct mcr_session *session, bool saved);

MCR_INLINE void mcr_session_count(const struct mcr_session *session, enum mcr_stat stat)
{
    mcr_stats_add(session->service->stats, stat, 1);
}

#endif
