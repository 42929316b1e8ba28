#include "exec/context.h"

#include "base/clock.h"

bool mcr_context_may_scan(struct mcr_context *context)
{
    return mcr_clock_steady() < context->give_up_at;
}

bool mcr_context_hand_off(MCR_UNUSED struct mcr_context *context)
{
    return false;
}
