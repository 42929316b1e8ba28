/* The table of Redis commands, and the steps from a command's words to its answer. */
#ifndef MCR_PROTOCOL_REDIS_COMMANDS_H
#define MCR_PROTOCOL_REDIS_COMMANDS_H

#include "protocol/redis/call.h"

/* A command that the port knows. */
struct mcr_redis_entry {
    uint64_t name[2]; /* in the form in which it is looked up */
    const struct mcr_redis_command *command;
    uint64_t calls;
};

/* In any case. NULL if it is unknown. */
struct mcr_redis_entry *mcr_redis_find(struct mcr_text name);

/* All of them, starting from NULL and ending with it. */
const struct mcr_redis_entry *mcr_redis_next_entry(const struct mcr_redis_entry *entry);

/* What another part of the daemon adds to the port. Each function may be NULL. */
struct mcr_redis_extension {
    const struct mcr_redis_command *commands; /* one takes the place of another of its name */
    size_t count;
    /* Prints the lines of INFO's section on replication, which start with the role. */
    void (*put_replication)(struct mcr_redis_call *call);
    bool (*is_replica)(void);
};

/* There is one extension at most. It must last as long as the port. */
void mcr_redis_extend(const struct mcr_redis_extension *added);
const struct mcr_redis_extension *mcr_redis_extension(void);

/* Starts a call of the command that the words spell. NULL if there is no such command. */
MCR_INLINE struct mcr_redis_entry *mcr_redis_start(struct mcr_redis_call *call,
                                                   struct mcr_session *session, unsigned database,
                                                   struct mcr_words words)
{
    struct mcr_redis_entry *entry = mcr_redis_find(words.at[0]);
    /* Field by field, since clearing the whole struct first showed in profiles. */
    call->session = session;
    call->command = entry ? entry->command : NULL;
    call->words = words.at + 1;
    call->count = words.count - 1;
    call->database = database;
    call->last_key.declared = NULL;
    call->refusal = NULL;
    call->context = NULL;
    call->undeclared = 0;
    call->is_in_transaction = false;
    call->is_in_script = false;
    call->is_native = false;
    call->is_refused = false;
    call->lacks_memory = false;
    return entry;
}

/* Whether the command is known, and has as many words as it may. */
MCR_INLINE bool mcr_redis_is_sound(const struct mcr_redis_call *call)
{
    return call->command && call->count >= call->command->words_min &&
           call->count <= call->command->words_max;
}

/* Answers a call that is not sound. */
void mcr_redis_explain(struct mcr_redis_call *call);

/* Adds a sound call's declarations to the batch. */
void mcr_redis_declare(struct mcr_redis_call *call);

/* The refusal of a call that its client's password does not allow. */
extern const char mcr_redis_no_permission[];

/* Answers a call that has a refusal. */
void mcr_redis_answer_refusal(struct mcr_redis_call *call);

/* Runs a call whose declarations have been admitted, and have run if they are native. */
MCR_INLINE void mcr_redis_run(struct mcr_redis_call *call)
{
    if (call->refusal)
        mcr_redis_answer_refusal(call);
    else
        call->command->run(call);
}

#endif
