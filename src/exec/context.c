/* What becomes of a request that scans for longer than other clients should wait. */
#include "exec/context.h"

#include "base/clock.h"
#include "base/log.h"

/* In the daemon, before the request moves to a child. */
#define SLICE_TIME MCR_MILLISECOND

/* A request that cannot move stops once it has used both, so small ones never depend on timing. */
#define BOUND_TIME (3 * MCR_MILLISECOND)
#define BOUND_LEAVES 2048

/* Spelling these out takes about as long as a slice. */
#define INLINE_PAIRS_MAX 20000
#define INLINE_NAME_BYTES_MAX (512 << 10)

/* The fresh pages for a larger table of groups can take several slices. */
#define INLINE_GROUPS_MAX 16000

#define DAEMON_TIME_MAX MCR_SECOND
#define CHILD_TIME_MAX (120 * MCR_SECOND)

static const struct mcr_command *last_write(struct mcr_request request)
{
    for (size_t i = request.count; i-- > 0;)
        if (mcr_commands[request.commands[i].op].flags & MCR_WRITES)
            return &request.commands[i];
    return NULL;
}

/*
 * Whether a command might stop the request, in a way that only running it would tell. A command
 * whose pairs have a limit cannot, if they are sure to fit; they are then taken from `*pairs_left`.
 */
static bool may_stop_unseen(const struct mcr_command *command, size_t *pairs_left)
{
    switch (command->op) {
    case MCR_OP_SUM:
    case MCR_OP_COUNT:
    case MCR_OP_RANK:
    case MCR_OP_DISTINCT:
        return false;
    case MCR_OP_UNIQUES:
        return command->group_depth > 0;
    case MCR_OP_LIST:
    case MCR_OP_TOP:
        if (command->limit == 0 || command->limit > *pairs_left || command->after_depth > 0)
            return true;
        *pairs_left -= command->limit;
        return false;
    case MCR_OP_STATS:
        return true;
    default:
        return mcr_only_scans(command);
    }
}

static bool may_create_names(struct mcr_request request)
{
    for (size_t i = 0; i < request.count; i++)
        if (mcr_commands[request.commands[i].op].flags & MCR_CREATES &&
            request.commands[i].cursor.key.names)
            return true;
    return false;
}

/* How many more pairs the reply can take, even if all their levels are the longest of names. */
static size_t pairs_sure_to_fit(const struct mcr_context *context)
{
    if (mcr_store_totals(context->store).names == 0 && !may_create_names(context->request))
        return context->pairs_left;
    size_t room = MCR_PAIR_NAMES_MAX - MIN(context->pair_names.used, MCR_PAIR_NAMES_MAX);
    return MIN(context->pairs_left, room / MCR_NAMED_LEVELS_MAX / (MCR_NAME_SIZE_MAX + 8));
}

/* Whether the daemon can tell which of the remaining writes to make, without the scans. */
static bool may_skip_scans(struct mcr_context *context)
{
    struct mcr_run_state *run = &context->run;
    if (!context->command || (run->needed_scan && context->command <= run->needed_scan))
        return false;
    run->last_write = last_write(context->request);
    size_t pairs_left = pairs_sure_to_fit(context);
    for (const struct mcr_command *command = context->command; command < run->last_write;
         command++) {
        if (may_stop_unseen(command, &pairs_left)) {
            run->needed_scan = command;
            return false;
        }
    }
    return true;
}

void mcr_context_lacks_memory(struct mcr_context *context, const char *cause)
{
    /* The daemon has made the later writes, so the reply must not say that they were skipped. */
    const struct mcr_run_state *run = &context->run;
    if (run->mode == MCR_RUN_IN_CHILD && run->last_write && context->command < run->last_write)
        mcr_die("%s; its connection is closed", cause);
    mcr_stats_count_shortage(context->stats, MCR_NO_MEMORY, cause);
}

static void fork_finisher(struct mcr_context *context)
{
    struct mcr_run_state *run = &context->run;
    run->child = mcr_children_fork(context->children, MCR_FINISHER);
    if (!run->child) {
        run->mode = MCR_RUN_UNAIDED;
    } else if (context->children->self) {
        run->mode = MCR_RUN_IN_CHILD;
        mcr_journal_leave_to_parent(context->journal);
    } else {
        run->mode = MCR_RUN_HANDED_OFF;
    }
}

bool mcr_context_hand_off(struct mcr_context *context)
{
    if (context->run.mode == MCR_RUN_MAY_HAND_OFF && may_skip_scans(context))
        fork_finisher(context);
    return context->run.mode == MCR_RUN_HANDED_OFF;
}

bool mcr_context_may_hold_groups(struct mcr_context *context, size_t count)
{
    if (count <= INLINE_GROUPS_MAX || context->run.mode != MCR_RUN_MAY_ABANDON)
        return true;
    context->run.mode = MCR_RUN_ABANDONED;
    return false;
}

void mcr_context_weigh_reply(struct mcr_context *context)
{
    if (MCR_PAIRS_MAX - context->pairs_left <= INLINE_PAIRS_MAX &&
        context->pair_names.used <= INLINE_NAME_BYTES_MAX)
        return;
    if (context->run.mode == MCR_RUN_MAY_ABANDON)
        context->run.mode = MCR_RUN_ABANDONED;
    else if (context->run.mode == MCR_RUN_MAY_HAND_OFF)
        fork_finisher(context);
}

/* The daemon makes a write however long it takes, so only the overall limit applies to one. */
static bool is_within_bound(struct mcr_context *context, int64_t elapsed)
{
    const struct mcr_command *command = context->command;
    if (command && !mcr_only_scans(command))
        return elapsed < DAEMON_TIME_MAX;
    return elapsed < BOUND_TIME ||
           (context->run.leaves <= BOUND_LEAVES && elapsed < DAEMON_TIME_MAX);
}

/* A scan's first check comes before its first leaf, and each later one after a number of them. */
static void count_leaves(struct mcr_run_state *run, const struct mcr_command *command)
{
    if (!command || command == run->last_scan)
        run->leaves += MCR_LEAVES_PER_CHECK;
    else if (mcr_only_scans(command))
        run->leaves++;
    run->last_scan = command;
}

bool mcr_context_may_scan(struct mcr_context *context)
{
    struct mcr_run_state *run = &context->run;
    const struct mcr_command *command = context->command;
    bool is_write = command && !mcr_only_scans(command);
    int64_t now = mcr_clock_steady();
    if (!run->started)
        run->started = now;
    int64_t elapsed = now - run->started;
    count_leaves(run, command);

    if (elapsed >= SLICE_TIME && run->mode == MCR_RUN_MAY_ABANDON)
        run->mode = MCR_RUN_ABANDONED;
    /* Many short removals add up as scans do. The daemon then leaves them to the tidying. */
    if (elapsed >= SLICE_TIME && command && mcr_commands[command->op].flags & MCR_ON_PATTERN &&
        mcr_context_hand_off(context))
        return is_write;

    switch (run->mode) {
    case MCR_RUN_MAY_ABANDON:
    case MCR_RUN_UNLIMITED:
        return true;
    case MCR_RUN_ABANDONED:
        return false;
    case MCR_RUN_HANDED_OFF:
        return is_write;
    case MCR_RUN_IN_CHILD:
        /* The daemon has made the later writes, so the reply cannot call them skipped. */
        return elapsed < CHILD_TIME_MAX || (run->last_write && command <= run->last_write);
    case MCR_RUN_UNAIDED:
        return elapsed < DAEMON_TIME_MAX;
    default:
        return is_within_bound(context, elapsed);
    }
}
