/* The commands on one key: counting, guards and deadlines. */
#include "exec/handlers.h"
#include "exec/writes.h"

/* Reads the counter, 0 if missing. False if the key cannot be a counter. */
MCR_INLINE bool read_counter(struct mcr_context *context, struct mcr_command *command,
                             struct mcr_amount *value)
{
    enum mcr_presence presence = mcr_store_read_amount(context->store, &command->cursor, value);
    return presence == MCR_COUNTER || presence == MCR_MISSING;
}

bool mcr_run_get(struct mcr_context *context, struct mcr_command *command)
{
    struct mcr_amount value;
    if (mcr_store_read_amount(context->store, &command->cursor, &value) != MCR_COUNTER)
        return mcr_decline(command, MCR_NOT_FOUND);
    return mcr_answer_amount(command, value);
}

/* Writes and answers the new value of a counter that has just been read. */
static bool store_total(struct mcr_context *context, struct mcr_command *command,
                        struct mcr_total total)
{
    struct mcr_amount value;
    if (!mcr_amount_of_total(total, &value))
        return mcr_decline(command, MCR_OVERFLOW);
    mcr_write_amount(context, &command->cursor, value);
    return mcr_answer_amount(command, value);
}

/* The classic commands, which take the short way unless the counter has a fraction. */
MCR_INLINE bool update(struct mcr_context *context, struct mcr_command *command, bool adds,
                       mcr_wide_t amount)
{
    struct mcr_amount old;
    if (!read_counter(context, command, &old))
        return mcr_decline(command, MCR_WRONG_KIND);
    mcr_wide_t value = adds ? old.whole + amount : amount;
    if (adds && !MCR_LIKELY(old.fraction == 0))
        return store_total(context, command, (struct mcr_total){value, old.fraction});
    if (!mcr_fits_counter(value))
        return mcr_decline(command, MCR_OVERFLOW);
    mcr_write_counter(context, &command->cursor, (int64_t)value);
    return mcr_answer(command, (int64_t)value);
}

bool mcr_run_set(struct mcr_context *context, struct mcr_command *command)
{
    if (mcr_is_at_word(&command->cursor))
        return mcr_run_set_word(context, command);
    return update(context, command, false, command->number);
}

/* Apart from its caller, whose usual path then saves no registers. */
__attribute__((noinline)) static bool increase(struct mcr_context *context,
                                               struct mcr_command *command)
{
    return update(context, command, true, command->number);
}

bool mcr_run_inc(struct mcr_context *context, struct mcr_command *command)
{
    int64_t sum;
    if (MCR_LIKELY(mcr_add_in_place(context, &command->cursor, command->number, &sum)))
        return mcr_answer(command, sum);
    return increase(context, command);
}

bool mcr_run_dec(struct mcr_context *context, struct mcr_command *command)
{
    return update(context, command, true, -(mcr_wide_t)command->number);
}

bool mcr_run_add(struct mcr_context *context, struct mcr_command *command)
{
    struct mcr_amount old;
    if (!read_counter(context, command, &old))
        return mcr_decline(command, MCR_WRONG_KIND);
    struct mcr_total total = mcr_total_of(old);
    mcr_total_add(&total, mcr_command_amount(command));
    return store_total(context, command, total);
}

bool mcr_run_put(struct mcr_context *context, struct mcr_command *command)
{
    struct mcr_amount old;
    if (!read_counter(context, command, &old))
        return mcr_decline(command, MCR_WRONG_KIND);
    return store_total(context, command, mcr_total_of(mcr_command_amount(command)));
}

static bool keep_extreme(struct mcr_context *context, struct mcr_command *command, bool largest)
{
    struct mcr_amount old;
    if (!read_counter(context, command, &old))
        return mcr_decline(command, MCR_WRONG_KIND);
    int order = mcr_amount_compare(old, mcr_command_amount(command));
    if (command->cursor.presence == MCR_COUNTER && (largest ? order >= 0 : order <= 0))
        return mcr_answer_amount(command, old);
    return store_total(context, command, mcr_total_of(mcr_command_amount(command)));
}

bool mcr_run_max(struct mcr_context *context, struct mcr_command *command)
{
    return keep_extreme(context, command, true);
}

bool mcr_run_min(struct mcr_context *context, struct mcr_command *command)
{
    return keep_extreme(context, command, false);
}

static bool guard(struct mcr_context *context, struct mcr_command *command, bool wants_below)
{
    struct mcr_amount value;
    if (!read_counter(context, command, &value))
        return mcr_stop(command, MCR_WRONG_KIND);
    if ((mcr_amount_compare(value, mcr_command_amount(command)) < 0) != wants_below)
        return mcr_stop(command, MCR_GUARD_FAILED);
    return mcr_answer_amount(command, value);
}

bool mcr_run_atleast(struct mcr_context *context, struct mcr_command *command)
{
    return guard(context, command, false);
}

bool mcr_run_below(struct mcr_context *context, struct mcr_command *command)
{
    return guard(context, command, true);
}

bool mcr_run_once(struct mcr_context *context, struct mcr_command *command)
{
    struct mcr_amount value;
    enum mcr_presence presence = mcr_store_read_amount(context->store, &command->cursor, &value);
    if (presence != MCR_MISSING)
        return mcr_stop(command, presence == MCR_COUNTER ? MCR_GUARD_FAILED : MCR_WRONG_KIND);
    mcr_write_counter(context, &command->cursor, 1);
    if (command->number)
        mcr_write_deadline(context, command->cursor.key, context->now + command->number);
    return mcr_answer(command, 1);
}

/* The key's own deadline, or 0. */
static int64_t deadline_of(struct mcr_context *context, struct mcr_command *command)
{
    mcr_store_resolve(context->store, &command->cursor);
    return mcr_store_deadline(context->store, command->cursor.key);
}

bool mcr_run_expire(struct mcr_context *context, struct mcr_command *command)
{
    if (!mcr_store_has(context->store, &command->cursor))
        return mcr_decline(command, MCR_NOT_FOUND);
    int64_t deadline = deadline_of(context, command);
    if (!deadline) {
        deadline = context->now + command->number;
        mcr_write_deadline(context, command->cursor.key, deadline);
    }
    return mcr_answer_as(command, MCR_ANSWER_MILLISECONDS, deadline - context->now);
}

bool mcr_run_ttl(struct mcr_context *context, struct mcr_command *command)
{
    int64_t deadline = deadline_of(context, command);
    if (!deadline)
        return mcr_decline(command, MCR_NOT_FOUND);
    return mcr_answer_as(command, MCR_ANSWER_MILLISECONDS, deadline - context->now);
}

bool mcr_run_keep(struct mcr_context *context, struct mcr_command *command)
{
    if (!deadline_of(context, command))
        return mcr_decline(command, MCR_NOT_FOUND);
    mcr_write_deadline(context, command->cursor.key, 0);
    return mcr_answer(command, 1);
}
