/* How long a request may scan. Time decides where it runs, and ends it only in a child. */
#include "exec/context.h"

#include "base/clock.h"

/* Before a request that only reads moves to a child. */
#define SLICE_TIME MCR_MILLISECOND

/* Spelling these out takes about as long as a slice. */
#define INLINE_PAIRS_MAX 20000
#define INLINE_NAME_BYTES_MAX (512 << 10)

/* The fresh pages for a larger table of groups can take several slices. */
#define INLINE_GROUPS_MAX 16000

#define SCANNED_MAX UINT64_C(100000000)
#define CHILD_TIME_MAX (120 * MCR_SECOND)

/* False if the request is moving. */
static bool move_if(struct mcr_run_state *run, bool is_long)
{
    if (is_long && run->place == MCR_MAY_MOVE)
        run->place = MCR_MOVING;
    return run->place != MCR_MOVING;
}

uint64_t mcr_context_scan_limit(const struct mcr_context *context)
{
    return MAX(SCANNED_MAX, 2 * mcr_store_totals(context->store).counters);
}

void mcr_context_discount_scans(struct mcr_context *context, uint64_t since)
{
    context->run.scan_end += MAX(mcr_store_scanned(context->store), since) - since;
}

bool mcr_context_may_scan(struct mcr_context *context)
{
    struct mcr_run_state *run = &context->run;
    if (run->place == MCR_IN_DAEMON)
        return mcr_store_scanned(context->store) <= run->scan_end;
    int64_t elapsed = mcr_clock_steady() - run->started;
    /* The processor's clock is the slower to read. */
    if (run->place == MCR_IN_CHILD)
        return elapsed < CHILD_TIME_MAX || mcr_clock_cpu() - run->cpu_started < CHILD_TIME_MAX;
    return move_if(run, elapsed >= SLICE_TIME);
}

bool mcr_context_may_hold_groups(struct mcr_context *context, size_t count)
{
    return move_if(&context->run, count > INLINE_GROUPS_MAX);
}

void mcr_context_weigh_reply(struct mcr_context *context)
{
    move_if(&context->run, MCR_PAIRS_MAX - context->pairs_left > INLINE_PAIRS_MAX ||
                               context->pair_names.used > INLINE_NAME_BYTES_MAX);
}
