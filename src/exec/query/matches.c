/* The commands on all the matches of a pattern: sum and its guards, count, list, buckets and del.
 */
#include "exec/query/query.h"
#include "exec/writes.h"

enum condition {
    ALWAYS,
    AT_LEAST,
    BELOW
};

static bool sum_if(struct mcr_context *context, struct mcr_command *command,
                   enum condition condition)
{
    struct mcr_query query = {.context = context, .command = command};
    struct mcr_total total;
    bool has_matches;
    struct mcr_pattern pattern = mcr_command_resolve(context->store, command);
    if (!mcr_query_sum(&query, pattern, &total, &has_matches))
        return mcr_query_give_up(&query);
    bool is_below = mcr_total_compare(total, mcr_total_of(mcr_command_amount(command))) < 0;
    if (condition != ALWAYS && is_below != (condition == BELOW))
        return mcr_stop(command, MCR_GUARD_FAILED);
    struct mcr_amount sum;
    if (!mcr_amount_of_total(total, &sum))
        return mcr_decline(command, MCR_OVERFLOW);
    return mcr_answer_amount(command, sum);
}

bool mcr_run_sum(struct mcr_context *context, struct mcr_command *command)
{
    return sum_if(context, command, ALWAYS);
}

bool mcr_run_sum_atleast(struct mcr_context *context, struct mcr_command *command)
{
    return sum_if(context, command, AT_LEAST);
}

bool mcr_run_sum_below(struct mcr_context *context, struct mcr_command *command)
{
    return sum_if(context, command, BELOW);
}

bool mcr_run_count(struct mcr_context *context, struct mcr_command *command)
{
    struct mcr_query query = {.context = context, .command = command};
    uint64_t count = 0;
    if (!mcr_context_may_scan(context) ||
        !mcr_store_count(context->store, mcr_command_resolve(context->store, command), &count,
                         mcr_query_goes_on, &query))
        return mcr_query_give_up(&query);
    return mcr_answer(command, (int64_t)count);
}

struct listing {
    struct mcr_query query;
    struct mcr_entry last;
    bool is_full; /* it has reached its LIMIT */
};

static bool list_rows(void *context, const struct mcr_rows *rows)
{
    struct listing *listing = context;
    struct mcr_entry *last = &listing->last;
    for (unsigned i = 0; i < rows->count; i++) {
        struct mcr_amount value = mcr_rows_stored(rows, i);
        if (listing->query.command->op == MCR_OP_LIST)
            value = mcr_untagged(value);
        else if (mcr_is_bucket_tag(value.fraction))
            value = mcr_bucket_state(value);
        else
            continue;
        last->key = mcr_rows_get(rows, i, last->levels, &last->value);
        if (!mcr_query_add_pair(&listing->query, last->key, value))
            return false;
        listing->is_full = listing->query.pair_count == listing->query.command->limit;
        if (listing->is_full)
            return false;
    }
    return mcr_query_goes_on(context, rows);
}

bool mcr_run_list(struct mcr_context *context, struct mcr_command *command)
{
    struct listing listing = {.query = {.context = context, .command = command}};
    struct mcr_pattern pattern = mcr_command_resolve(context->store, command);
    struct mcr_cursor after = mcr_command_after(command);
    if (!mcr_store_begin_page(context->store, pattern, &after, context->now))
        return mcr_decline(command, MCR_WRONG_KIND);
    if (!mcr_query_scan(&listing.query, pattern, after.key, list_rows) && !listing.is_full)
        return mcr_query_give_up(&listing.query);
    mcr_store_end_page(context->store, &after, listing.last.key, context->now);
    return mcr_query_answer_pairs(&listing.query);
}

bool mcr_run_del(struct mcr_context *context, struct mcr_command *command)
{
    if (!mcr_command_removes_key(command) && !mcr_context_may_scan(context))
        return mcr_stop(command, MCR_TOO_BIG);
    struct mcr_pattern pattern = mcr_command_resolve(context->store, command);
    uint64_t limit = command->limit ? command->limit : MCR_NO_LIMIT;
    return mcr_answer(command,
                      (int64_t)mcr_write_removal(context, pattern, &command->cursor, limit));
}
