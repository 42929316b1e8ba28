/*
 * A Redis command as it runs. Each is written once, and serves the wire, MULTI and redis.call.
 *
 * It has two steps. When it is parsed, it declares its keys as native commands in the batch, so
 * that the scheduler can admit them and locate a whole pipeline's keys together. Its handler then
 * runs in place of those commands, and answers through the functions below.
 */
#ifndef MCR_PROTOCOL_REDIS_CALL_H
#define MCR_PROTOCOL_REDIS_CALL_H

#include "protocol/native/parser.h"
#include "protocol/redis/resp.h"

/* The Redis version whose behaviour the commands follow; clients choose features by it. */
#define MCR_REDIS_VERSION "7.0.0"

struct mcr_redis_call;

typedef void mcr_redis_handler(struct mcr_redis_call *call);

/* Which of a command's words are keys, and how they are declared. */
enum mcr_redis_keys {
    MCR_REDIS_NO_KEYS,
    MCR_REDIS_KEY,             /* the first word */
    MCR_REDIS_KEYS,            /* every word */
    MCR_REDIS_KEYS_AND_VALUES, /* every other word */
    MCR_REDIS_FIELD,           /* a hash's key, and then one field */
    MCR_REDIS_FIELDS,
    MCR_REDIS_FIELDS_AND_VALUES
};

enum mcr_redis_flag {
    MCR_REDIS_BEFORE_AUTH = 1,
    MCR_REDIS_CHANGES_SESSION = 2, /* it changes how the next command is parsed */
    MCR_REDIS_NEVER_QUEUED = 4,    /* it runs at once, even after MULTI */
    MCR_REDIS_NOT_IN_MULTI = 8,
    MCR_REDIS_NOT_IN_SCRIPT = 16,
    MCR_REDIS_HAS_EFFECTS = 32,    /* beyond the store, so it must run once, and in the daemon */
    MCR_REDIS_USES_STORE = 64,     /* though it may declare nothing */
    MCR_REDIS_ADMIN = 128,         /* closed to readers, as is whatever declares a write */
    MCR_REDIS_OVER_LIMIT = 256,    /* it is answered even while the pool of connections is full */
    MCR_REDIS_MAY_BE_REFUSED = 512 /* as it runs, so a transaction must be able to turn back */
};

struct mcr_redis_command {
    const char *name; /* in lower case, of at most 16 bytes */
    mcr_redis_handler *run;
    unsigned words_min; /* after the name */
    unsigned words_max;
    enum mcr_redis_keys keys;
    enum mcr_op use;            /* the native command as which its keys are declared */
    mcr_redis_handler *declare; /* if set, it declares them */
    unsigned flags;
    unsigned first_value;    /* which word it stores in its first key or field; 0 for none */
    const char *for_readers; /* the subcommands that MCR_REDIS_ADMIN leaves open, with spaces */

    /* What tells apart the commands that share a handler. */
    bool subtracts;       /* DECR */
    bool only_if_missing; /* MSETNX and RENAMENX */
    bool answers_ok;      /* HMSET */
    bool gives_fields;    /* of a hash */
    bool gives_values;
    bool is_on_sorted_set; /* where another is on a hash */
    bool is_by_score;
    bool descends;
    bool is_for_all_databases; /* FLUSHALL */
    bool takes_digest;         /* EVALSHA */
    bool is_read_only;         /* EVAL_RO */
    unsigned time_form;        /* of enum mcr_redis_time */
};

#define MCR_REDIS_ANY_WORDS UINT32_MAX

/* The key that was declared last. Limiters name one key several times in a row. */
struct mcr_redis_last_key {
    const struct mcr_command *declared; /* NULL if there is none, or if it has inner levels */
    struct mcr_text word;
};

struct mcr_redis_call {
    struct mcr_session *session;
    const struct mcr_redis_command *command;
    const struct mcr_text *words; /* after the name */
    size_t count;
    unsigned database;

    /* What declaring it found. */
    struct mcr_request declared;
    struct mcr_redis_last_key last_key; /* it may start as that of the call before */
    const char *refusal;                /* if set, an error that stands in for the handler */
    struct mcr_syntax_error syntax;     /* of a native request in EVAL */
    bool has_parameters;                /* that request has, and so answers with an array */
    bool has_effects;                   /* these two start as the flags of the same names */
    bool uses_store;
    unsigned undeclared; /* MCR_MAY_READ or MCR_MAY_WRITE, if it does more than it declares */
    bool is_native;      /* the declared commands do run, and the handler only answers */

    /* Set before the handler runs. */
    struct mcr_context *context; /* NULL outside a transaction, unless it uses the store */
    struct mcr_buffer *output;
    bool speaks_resp3;
    bool is_in_transaction;
    bool is_in_script;

    /* Set by the handler. */
    bool is_refused; /* it has failed where Redis would not have */
    bool lacks_memory;
};

/* Where its declarations go. */
MCR_INLINE struct mcr_batch *mcr_redis_batch(const struct mcr_redis_call *call)
{
    return &call->session->service->batch;
}

/* Whether any of its declarations writes. */
bool mcr_redis_writes(const struct mcr_redis_call *call);

/*
 * These enclose a handler that is admitted as it goes. Its writes are taken back if it has been
 * refused, unless it is part of a transaction or a script, which decides that for all of itself.
 */
void mcr_redis_begin_undo(struct mcr_redis_call *call);
void mcr_redis_end_undo(struct mcr_redis_call *call);

/* Answers. Each notes in the call if there is no memory for it. */

MCR_INLINE void mcr_redis_check(struct mcr_redis_call *call, bool had_memory)
{
    if (!had_memory)
        call->lacks_memory = true;
}

MCR_INLINE void mcr_redis_put_integer(struct mcr_redis_call *call, int64_t number)
{
    mcr_redis_check(call, mcr_resp_put_head(call->output, ':', number));
}

void mcr_redis_put_ok(struct mcr_redis_call *call);
void mcr_redis_put_status(struct mcr_redis_call *call, const char *status);
void mcr_redis_put_null(struct mcr_redis_call *call);
void mcr_redis_put_string(struct mcr_redis_call *call, struct mcr_text text);
void mcr_redis_put_text(struct mcr_redis_call *call, const char *text);

/* A number as a string, which is how a counter's value is given. */
void mcr_redis_put_amount(struct mcr_redis_call *call, struct mcr_amount value);
void mcr_redis_put_digits(struct mcr_redis_call *call, int64_t number);

/* A sorted set's score, for which RESP3 has a type. */
void mcr_redis_put_score(struct mcr_redis_call *call, struct mcr_amount score);

/* That many values, or pairs of values, must follow. */
void mcr_redis_put_array(struct mcr_redis_call *call, size_t count);
void mcr_redis_put_map(struct mcr_redis_call *call, size_t pairs);

/* Adds plain text, for mcr_redis_wrap_string to make into a string. */
MCR_PRINTF(2) void mcr_redis_print(struct mcr_redis_call *call, const char *format, ...);

/* Each puts a head before what has been written since the output was `from` bytes long. */
void mcr_redis_wrap_string(struct mcr_redis_call *call, size_t from);
void mcr_redis_wrap_array(struct mcr_redis_call *call, size_t from, size_t count);
void mcr_redis_wrap_map(struct mcr_redis_call *call, size_t from, size_t pairs);

/* Errors. Each text starts with its code, and `detail` replaces a % in it. All return false. */

/* The command was sound, and could not be done. */
bool mcr_redis_fail(struct mcr_redis_call *call, const char *error);

/* Redis would have had the room. The second counts and logs a lack of memory first. */
bool mcr_redis_fail_for_room(struct mcr_redis_call *call);
bool mcr_redis_fail_for_memory(struct mcr_redis_call *call, const char *cause);

/* The command was malformed, which is counted. */
bool mcr_redis_reject(struct mcr_redis_call *call, const char *error, struct mcr_text detail);

/* Redis would have done it. Clients may hide the error, so it is also counted apart, and logged. */
bool mcr_redis_refuse(struct mcr_redis_call *call, const char *error, struct mcr_text detail);

/* The same, without an answer. */
void mcr_redis_report(struct mcr_redis_call *call, const char *error, struct mcr_text detail);

bool mcr_redis_reject_syntax(struct mcr_redis_call *call);
bool mcr_redis_reject_count(struct mcr_redis_call *call);
bool mcr_redis_refuse_option(struct mcr_redis_call *call, struct mcr_text option);
bool mcr_redis_refuse_subcommand(struct mcr_redis_call *call);
bool mcr_redis_refuse_range(struct mcr_redis_call *call);

/* The error for a request that has just been refused. Its code is one that clients retry on. */
const char *mcr_redis_verdict_error(const struct mcr_session *session, enum mcr_verdict verdict);

/* The error for a request whose changes could not be recorded, and have been taken back. */
const char *mcr_redis_undo_error(const struct mcr_redis_call *call);

#define MCR_REDIS_NOT_AN_INTEGER "ERR value is not an integer or out of range"
#define MCR_REDIS_TOO_BIG "ERR the request scans too many counters, or its reply is too big"

/* For a scan that may not go on. */
bool mcr_redis_give_up(struct mcr_redis_call *call);

/* Only the spelling that GET would give back, as in Redis: no plus, no leading zero, no -0. */
MCR_CHECKED bool mcr_redis_parse_integer(struct mcr_text word, int64_t *number);

/* Arguments. On false, each has answered with an error. */

MCR_CHECKED bool mcr_redis_read_integer(struct mcr_redis_call *call, struct mcr_text word,
                                        int64_t *number);

/* Any float that fits a counter, rounded to its places. */
MCR_CHECKED bool mcr_redis_read_float(struct mcr_redis_call *call, struct mcr_text word,
                                      struct mcr_amount *amount);

/* Reads the command's values into its declarations, from which mcr_command_amount gives them. */
MCR_CHECKED bool mcr_redis_read_values(struct mcr_redis_call *call);

/* For a declared command that is being queued: sets its refusal if a value is no number. */
void mcr_redis_check_values(struct mcr_redis_call *call);

/* Whether the words from `first` on are none, SYNC or ASYNC. It does not answer. */
bool mcr_redis_is_flush_mode(const struct mcr_redis_call *call, size_t first);

/* The ways to give a time. */
enum mcr_redis_time {
    MCR_REDIS_SECONDS = 0,
    MCR_REDIS_MILLISECONDS = 1,
    MCR_REDIS_SINCE_1970 = 2 /* added to either */
};

/* The time of the request as clients know it, in milliseconds since 1970. */
int64_t mcr_redis_wall_time(const struct mcr_redis_call *call);

/* Gives a time of the store, which is at least 1 and may have passed. */
MCR_CHECKED bool mcr_redis_read_deadline(struct mcr_redis_call *call, struct mcr_text word,
                                         unsigned form, bool must_be_positive, int64_t *deadline);

#endif
