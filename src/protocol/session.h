/* One client's conversation: bytes in, replies out. Each wire protocol is a front on this. */
#ifndef MCR_PROTOCOL_SESSION_H
#define MCR_PROTOCOL_SESSION_H

#include "exec/executor.h"
#include "protocol/password.h"

struct mcr_text {
    const char *at;
    size_t length;
};

/* What a front parsed, and answers with one reply. */
struct mcr_message {
    struct mcr_text source;     /* the input that it took */
    struct mcr_request request; /* perhaps with no commands */
    size_t parts;               /* the messages after it that belong to its reply */
    bool ends_batch;            /* answering it changes how the next message is parsed */
    bool refused;               /* the executor answered EIN */

    /* For the front's own use. */
    int kind;
    const void *spec;
    const char *error;
    struct mcr_text detail;
    size_t number;
};

/* What all sessions share. They are served one at a time. */
struct mcr_service {
    struct mcr_executor *executor;
    const struct mcr_password *password;
    struct mcr_batch batch;
    struct mcr_message *messages;
};

struct mcr_transaction {
    struct mcr_buffer queue; /* the commands as they were sent */
    size_t count;
    size_t native_commands; /* what they take of a batch */
    size_t levels;
    bool is_open;
    bool is_doomed;
};

struct mcr_session {
    const struct mcr_front *front;
    struct mcr_service *service;
    uint64_t id;
    struct mcr_buffer output;
    struct mcr_buffer held[2]; /* the reply to a flush: if it succeeds, and if it fails */
    bool is_trusted;           /* it has given the password, or none is required */
    bool is_ending;            /* nothing more is read */
    bool is_discarding;        /* native: within a line that is too long */
    bool speaks_resp3;
    size_t checked_length; /* Redis: how much of an unfinished command is known to be sound */
    size_t unchecked_words;
    struct mcr_transaction transaction;
};

struct mcr_front {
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
    const char *no_connection; /* the reply when the pool is full */
};

extern const struct mcr_front mcr_native_front;
extern const struct mcr_front mcr_redis_front;

/* Before it has given the password, a client may send no longer a message. */
#define MCR_STRANGER_INPUT_MAX 1024

/* A field that holds one number, with its separators. */
#define MCR_SHORT_ANSWER_MAX 32

enum mcr_pause {
    MCR_PAUSE_NONE,  /* it needs more input */
    MCR_PAUSE_TURN,  /* it has had its share of this pass */
    MCR_PAUSE_RETRY, /* until the executor says to retry */
    MCR_PAUSE_FLUSH, /* until mcr_session_end_flush */
    MCR_PAUSE_OUTPUT /* until the client has read more; only the connection decides that */
};

MCR_CHECKED bool mcr_service_init(struct mcr_service *service, struct mcr_executor *executor,
                                  const struct mcr_password *password, bool speaks_redis);
void mcr_service_free(struct mcr_service *service);

void mcr_session_init(struct mcr_session *session, struct mcr_service *service,
                      const struct mcr_front *front);
void mcr_session_free(struct mcr_session *session);

/*
 * Answers messages into `output`, and moves `input` past them. A zero and padding follow it.
 * The executor must have read the clock since the input arrived.
 */
MCR_CHECKED enum mcr_pause mcr_session_serve(struct mcr_session *session, struct mcr_text *input);

/* Ends the session, and logs that there was no memory for its "request" or "reply". */
void mcr_session_lacks_memory(struct mcr_session *session, const char *what);

/* Adds the reply that was held for a flush. */
void mcr_session_end_flush(struct mcr_session *session, bool saved);

MCR_INLINE void mcr_session_count(const struct mcr_session *session, enum mcr_stat stat)
{
    session->service->executor->stats[stat]++;
}

#endif
