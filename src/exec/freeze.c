#include "exec/freeze.h"

#include "exec/handlers.h"
#include "exec/writes.h"

bool mcr_freeze_admits(const struct mcr_context *context)
{
    static struct mcr_log_limit limit;
    for (size_t i = 0; i < context->request.count; i++) {
        unsigned flags = mcr_commands[context->request.commands[i].op].flags;
        if (flags & MCR_WRITES && !(flags & MCR_FREEZES)) {
            mcr_log_limited(&limit, "refused a write: the store is frozen, as after resharding");
            return false;
        }
    }
    return true;
}

bool mcr_run_freeze(struct mcr_context *context, struct mcr_command *command)
{
    mcr_write_flags(context, mcr_store_flags(context->store) | MCR_STORE_FROZEN);
    return mcr_answer(command, 1);
}

bool mcr_run_unfreeze(struct mcr_context *context, struct mcr_command *command)
{
    if (!mcr_is_frozen(context->store))
        return mcr_decline(command, MCR_NOT_FOUND);
    mcr_write_flags(context, mcr_store_flags(context->store) ^ MCR_STORE_FROZEN);
    return mcr_answer(command, 1);
}
