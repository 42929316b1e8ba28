/* One client's conversation: bytes in, replies out. Each wire protocol is a front on this. */
#ifndef MCR_PROTOCOL_SESSION_H
#define MCR_PROTOCOL_SESSION_H

#include "base/queue.h"
#include "exec/scheduler.h"
#include "exec/slow_log.h"
#include "protocol/password.h"

struct mcr_text {
    const char *at;
    size_t length;
};

struct mcr_session;
struct mcr_message;

/*
 * Runs in place of a message's commands, and may write to the session's output. If the message
 * moves to a child, that output is dropped and the procedure is run again.
 */
typedef void mcr_procedure(struct mcr_session *session, struct mcr_message *message,
                           struct mcr_context *context);

/* What a front parsed, and answers with one reply. Each front's own message starts with this. */
struct mcr_message {
    struct mcr_text source;     /* the input that it took */
    struct mcr_request request; /* perhaps with no commands */
    size_t parts;               /* the messages after it that belong to its reply */
    bool ends_batch;            /* answering it changes how the next message is parsed */
    bool stays_inline;          /* it must not move to a child process */
    unsigned flags;             /* MCR_MAY_READ and MCR_MAY_WRITE */
    mcr_procedure *procedure;   /* usually NULL */
    enum mcr_verdict verdict;   /* set before the reply is made */
};

/* What all sessions share. They are served one at a time. */
struct mcr_service {
    struct mcr_scheduler *scheduler;
    struct mcr_children *children; /* these two are the scheduler's */
    struct mcr_slices *slices;
    struct mcr_stats *stats;
    const struct mcr_database *database;
    const struct mcr_passwords *passwords;
    const struct mcr_password *password; /* the first of them, which it presents to its peers */

    /* Set by whoever owns the connections. */
    void (*name_peer)(const struct mcr_session *session, char name[MCR_PEER_NAME_SIZE]);
    void (*wake)(struct mcr_session *session); /* its output or `is_dropped` has changed */

    /* Set by mcr_service_init. */
    TAILQ_HEAD(, mcr_session) sessions; /* the oldest first */
    struct mcr_slow_log slow_log;
    struct mcr_batch batch;
    void *messages;    /* an array of the front that is being served */
    size_t state_size; /* enough for any front */
};

/* What became of the message that a session was waiting for a child to answer. */
enum mcr_child_outcome {
    MCR_CHILD_NONE,
    MCR_CHILD_ANSWERED,
    MCR_CHILD_FAILED,
    MCR_CHILD_UNAVAILABLE /* so the daemon runs it */
};

struct mcr_session {
    const struct mcr_front *front;
    void *state; /* the front's own; it starts as zeros */
    struct mcr_service *service;
    uint64_t id;
    struct mcr_buffer output;
    struct mcr_buffer held[2]; /* the reply to a flush: if it succeeds, and if it fails */
    bool is_trusted;           /* it has given the password, or none is required */
    bool is_reader;            /* that password allows no writes */
    bool is_over_limit; /* the pool is full, so its front serves only checks of health and replicas
                         */
    bool is_ending;     /* nothing more is read */
    bool is_dropped;    /* nothing more is sent either */
    enum mcr_child_outcome child_outcome;
    int64_t waiting_since; /* when its next message was first tried; 0 if it has not had to wait */
    size_t answered;       /* messages, since their latency was last counted */
    TAILQ_ENTRY(mcr_session) link;

    /* Kept by its connection. The times are on the steady clock. */
    int64_t accepted_at;
    int64_t read_at;
    size_t buffer_bytes;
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
    /*
     * False if there was no memory for it. Room for short answers has been reserved. When a child
     * has sent the reply, this is called with the verdict MCR_REFUSED and its text is dropped.
     */
    bool (*reply)(struct mcr_session *session, const struct mcr_message *message,
                  struct mcr_buffer *output);
    /* Optional: answers the unfinished message with which the input has ended. */
    bool (*reply_to_rest)(struct mcr_session *session, struct mcr_text rest,
                          struct mcr_buffer *output);
    /* Optional: writes a message's start as a line of text, with a zero, for the slow log. */
    void (*describe)(struct mcr_text source, char text[MCR_SLOW_TEXT_SIZE]);
    /* Both are NULL if the state never holds memory. The bytes count as the client's buffers. */
    size_t (*state_bytes)(const struct mcr_session *session);
    void (*free_state)(struct mcr_session *session);
    const char *no_connection; /* the reply when the pool is full */
};

/* Before it has given the password, a client may send no longer a message. */
#define MCR_INPUT_MAX_BEFORE_AUTH 1024

/* A field that holds one number, with its separators. */
#define MCR_SHORT_ANSWER_MAX 32

enum mcr_pause {
    MCR_PAUSE_NONE,  /* it needs more input */
    MCR_PAUSE_TURN,  /* it has had its share of this pass */
    MCR_PAUSE_RETRY, /* until the scheduler says to retry */
    MCR_PAUSE_FLUSH, /* until mcr_session_end_flush */
    MCR_PAUSE_CHILD, /* until one has run mcr_session_answer_in_child, and `child_outcome` is set */
    MCR_PAUSE_OUTPUT, /* until the client has read more; only the connection decides that */
    MCR_PAUSES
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
 * A turn must have begun, and the scheduler have read the clock since the input arrived.
 */
MCR_CHECKED enum mcr_pause mcr_session_serve(struct mcr_session *session, struct mcr_text *input);

/* In a child process: sends the reply to the message that paused with MCR_PAUSE_CHILD. */
void mcr_session_answer_in_child(struct mcr_session *session, struct mcr_text input);

/* Takes the outcome of a good password. The latest one counts. */
void mcr_session_grant(struct mcr_session *session, enum mcr_rights rights);

/* Whether any of a request's commands is closed to readers. */
bool mcr_request_needs_writer(struct mcr_request request);

/* Logs that a reader was refused, since client libraries may swallow the error. */
void mcr_session_log_denial(const struct mcr_session *session);

/* Ends the session, because the client has sent all that it will. `rest` is what was left over. */
void mcr_session_end_input(struct mcr_session *session, struct mcr_text rest);

/* Has any session's connection closed at the end of this pass, with its replies unsent. */
void mcr_session_drop(struct mcr_session *session);

/* The memory that it holds for its client. */
size_t mcr_session_bytes(const struct mcr_session *session);

/* Ends the session, and logs that there was no memory for its "request" or "reply". */
void mcr_session_lacks_memory(struct mcr_session *session, const char *what);

/* Adds the reply that was held for a flush. */
void mcr_session_end_flush(struct mcr_session *session, bool saved);

MCR_INLINE void mcr_session_count(const struct mcr_session *session, enum mcr_stat stat)
{
    mcr_stats_add(session->service->stats, stat, 1);
}

#endif
