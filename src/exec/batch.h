/* The commands parsed from one read. They may be many requests, whose keys are located together. */
#ifndef MCR_EXEC_BATCH_H
#define MCR_EXEC_BATCH_H

#include "exec/command.h"

struct mcr_batch_size {
    size_t commands;
    size_t levels;
    size_t texts; /* in bytes */
};

struct mcr_batch {
    struct mcr_command *commands;
    size_t count;
    size_t located; /* the commands before this */
    mcr_level_t *levels;
    mcr_level_t *levels_end;
    struct mcr_name *spellings; /* one for each of the levels; only those of names are set */
    char *texts;                /* the names that are not in the input as they are */
    size_t texts_used;
    struct mcr_batch_size size;
    struct mcr_batch *set_aside; /* what it was before it was enlarged, or NULL */
};

/* One request: a run of a batch's commands. */
struct mcr_request {
    struct mcr_command *commands;
    size_t count;
};

/* Parsers bound their input so that it fits, and check nothing as they add. */
MCR_CHECKED bool mcr_batch_init(struct mcr_batch *batch, size_t commands, size_t levels);
void mcr_batch_clear(struct mcr_batch *batch);
void mcr_batch_free(struct mcr_batch *batch);

/*
 * For a rare, huge message: sets the batch aside, and puts an empty one with more room in its place
 * until it is shrunk or cleared. False, with nothing changed, if there is no memory.
 */
MCR_CHECKED bool mcr_batch_enlarge(struct mcr_batch *batch, struct mcr_batch_size extra);
void mcr_batch_shrink(struct mcr_batch *batch);

/* Where the text goes if one of the batch's levels is a name. That level starts as MCR_NO_NAME. */
MCR_INLINE struct mcr_name *mcr_batch_spelling(const struct mcr_batch *batch,
                                               const mcr_level_t *level)
{
    return &batch->spellings[level - batch->levels];
}

/* A copy that lasts as long as the batch's commands. Its text is NULL if there is no room. */
MCR_INLINE struct mcr_name mcr_batch_keep(struct mcr_batch *batch, struct mcr_name name)
{
    if (name.length > batch->size.texts - batch->texts_used)
        return (struct mcr_name){NULL, 0};
    char *copy = memcpy(batch->texts + batch->texts_used, name.text, name.length);
    batch->texts_used += name.length;
    return (struct mcr_name){copy, name.length};
}

MCR_INLINE struct mcr_command *mcr_batch_add(struct mcr_batch *batch, enum mcr_op op)
{
    struct mcr_command *command = &batch->commands[batch->count++];
    command->cursor.key = MCR_NO_KEY;
    command->cursor.version = 0;
    command->high = NULL;
    command->number = mcr_commands[op].default_number;
    command->fraction = 0;
    command->limit = mcr_commands[op].default_limit;
    command->after_depth = 0;
    command->group_depth = 0;
    command->owner_depth = 0;
    command->op = op;
    command->repeats_key = false;
    return command;
}

#endif
