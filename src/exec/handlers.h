/* The handlers in the command table, and what they share. */
#ifndef MCR_EXEC_HANDLERS_H
#define MCR_EXEC_HANDLERS_H

#include "exec/context.h"

/* counters.c */
mcr_handler mcr_run_get, mcr_run_set, mcr_run_inc, mcr_run_dec, mcr_run_max, mcr_run_min;
mcr_handler mcr_run_add, mcr_run_put, mcr_run_atleast, mcr_run_below, mcr_run_once;
mcr_handler mcr_run_expire, mcr_run_ttl, mcr_run_keep;

/* orders.c */
mcr_handler mcr_run_index, mcr_run_unindex, mcr_run_indexed;

/* freeze.c */
mcr_handler mcr_run_freeze, mcr_run_unfreeze;

/* rate.c */
mcr_handler mcr_run_rate, mcr_run_bucket;

/* query/matches.c */
mcr_handler mcr_run_sum, mcr_run_sum_atleast, mcr_run_sum_below;
mcr_handler mcr_run_count, mcr_run_list, mcr_run_del;

/* query/grouping.c */
mcr_handler mcr_run_group, mcr_run_top, mcr_run_rank, mcr_run_distinct;

/* sketch/ */
mcr_handler mcr_run_see, mcr_run_set_word, mcr_run_uniques, mcr_run_sketch;

/* run.c */
mcr_handler mcr_run_flush, mcr_run_echo, mcr_run_stats;

/* The ways in which a handler returns. */

MCR_INLINE bool mcr_answer_as(struct mcr_command *command, enum mcr_status status, int64_t answer)
{
    command->status = status;
    command->answer = answer;
    return true;
}

MCR_INLINE bool mcr_answer(struct mcr_command *command, int64_t answer)
{
    return mcr_answer_as(command, MCR_ANSWER_VALUE, answer);
}

MCR_INLINE bool mcr_answer_amount(struct mcr_command *command, struct mcr_amount answer)
{
    command->answer_fraction = answer.fraction;
    return mcr_answer_as(command, answer.fraction ? MCR_ANSWER_DECIMAL : MCR_ANSWER_VALUE,
                         answer.whole);
}

MCR_INLINE bool mcr_decline(struct mcr_command *command, enum mcr_status status)
{
    return mcr_answer_as(command, status, 0);
}

MCR_INLINE bool mcr_stop(struct mcr_command *command, enum mcr_status status)
{
    return !mcr_decline(command, status);
}

/* Answers with the `count` pairs that were written from `pairs_end` up to `end`. */
MCR_INLINE bool mcr_answer_pairs(struct mcr_context *context, struct mcr_command *command,
                                 enum mcr_status status, uint64_t *end, size_t count)
{
    command->status = count > 0 ? status : MCR_NOT_FOUND;
    command->pairs = context->pairs_end;
    command->pair_count = (uint32_t)count;
    context->pairs_end = end;
    context->pairs_left -= count;
    return true;
}

#endif
