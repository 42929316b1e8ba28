/* The Redis commands. Each is a translation into native commands, and one of their answers back. */
#ifndef MCR_PROTOCOL_REDIS_COMMANDS_H
#define MCR_PROTOCOL_REDIS_COMMANDS_H

#include "protocol/native/parser.h"
#include "protocol/redis/resp.h"

enum mcr_redis_kind {
    MCR_REDIS_COMMAND, /* its error, if it has one, does not doom a transaction */
    MCR_REDIS_REJECTED,
    MCR_REDIS_UNAUTHENTICATED,
    MCR_REDIS_QUEUED,
    MCR_REDIS_BLANK,
    MCR_REDIS_NOT_RESP
};

enum mcr_redis_guess {
    MCR_REDIS_NO_PASSWORD,
    MCR_REDIS_RIGHT_PASSWORD,
    MCR_REDIS_WRONG_PASSWORD
};

struct mcr_redis_message {
    struct mcr_message base;
    enum mcr_redis_kind kind;
    const struct mcr_redis_command *spec;
    const char *error;      /* NULL if there is none */
    struct mcr_text detail; /* of the error */

    /* What a command's translator leaves for its replier. */
    union {
        struct {
            size_t native_commands;
            size_t levels;
        } queued;
        struct {
            enum mcr_redis_guess guess;
            bool wants_resp3;
        } login;
        struct {
            struct mcr_syntax_error error;
            bool final_semicolon;
        } eval;
        struct mcr_text echo;
        bool exec_has_arguments;
        bool config_is_save;
    };
};

/* One command being translated. Its words start after its name. */
struct mcr_redis_call {
    struct mcr_session *session;
    struct mcr_batch *batch;
    struct mcr_redis_message *message;
    const struct mcr_text *words;
    size_t count;
};

/* Adds native commands to the batch. False, through mcr_redis_fail, drops them again. */
typedef bool mcr_redis_translator(struct mcr_redis_call *call);

/* Writes the reply. False if there is no memory. */
typedef bool mcr_redis_replier(struct mcr_session *session, const struct mcr_redis_message *message,
                               struct mcr_buffer *output);

enum mcr_redis_flag {
    MCR_REDIS_BEFORE_AUTH = 1,
    MCR_REDIS_CHANGES_SESSION = 2,
    MCR_REDIS_NEVER_QUEUED = 4,
    MCR_REDIS_NOT_IN_MULTI = 8
};

struct mcr_redis_command {
    char name[8];
    unsigned words_min; /* after the name */
    unsigned words_max;
    mcr_redis_translator *translate; /* NULL if there is nothing to translate */
    mcr_redis_replier *reply;        /* NULL if the command is only known, to explain its refusal */
    unsigned flags;
    int64_t parameter; /* for a translator or replier that serves several commands */
    const char *refusal;
};

/* NULL if it is unknown. */
const struct mcr_redis_command *mcr_redis_find(struct mcr_text name);

MCR_INLINE int64_t mcr_redis_parameter(const struct mcr_redis_message *message)
{
    return message->spec->parameter;
}

#define MCR_NO_TEXT ((struct mcr_text){NULL, 0})

/* The arguments are those of mcr_resp_put_error. */
MCR_INLINE bool mcr_redis_fail(struct mcr_redis_message *message, const char *error,
                               struct mcr_text detail)
{
    message->error = error;
    message->detail = detail;
    return false;
}

#define MCR_REDIS_EIN "ERR EIN: no memory or disk space; nothing was applied, and the log says more"

/* counters.c */
mcr_redis_translator mcr_redis_get, mcr_redis_add, mcr_redis_set, mcr_redis_setex, mcr_redis_setnx;
mcr_redis_translator mcr_redis_del, mcr_redis_expire, mcr_redis_ttl, mcr_redis_persist;
mcr_redis_replier mcr_redis_reply_get, mcr_redis_reply_mget, mcr_redis_reply_number;
mcr_redis_replier mcr_redis_reply_set, mcr_redis_reply_setnx, mcr_redis_reply_found;
mcr_redis_replier mcr_redis_reply_expire, mcr_redis_reply_ttl;

/* server.c */
mcr_redis_translator mcr_redis_eval, mcr_redis_save, mcr_redis_dbsize, mcr_redis_info;
mcr_redis_translator mcr_redis_config;
mcr_redis_replier mcr_redis_reply_eval, mcr_redis_reply_save, mcr_redis_reply_info;
mcr_redis_replier mcr_redis_reply_config;

/* connection.c */
mcr_redis_translator mcr_redis_echo, mcr_redis_auth, mcr_redis_hello, mcr_redis_select;
mcr_redis_translator mcr_redis_client;
mcr_redis_replier mcr_redis_reply_ok, mcr_redis_reply_echo, mcr_redis_reply_auth;
mcr_redis_replier mcr_redis_reply_hello, mcr_redis_reply_quit;

/* front.c */
mcr_redis_translator mcr_redis_exec;
mcr_redis_replier mcr_redis_reply_multi, mcr_redis_reply_exec, mcr_redis_reply_discard;

/* The Redis version whose behaviour the commands follow; clients choose features by it. */
#define MCR_REDIS_VERSION "7.0.0"

#endif
