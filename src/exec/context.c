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

#define DAEMON_TIME_MAX MCR_SECOND
#define CHILD_TIME_MAX (120 * MCR_SECOND)

static const struct mcr_command *last_write(struct mcr_request request)
{
    for (size_t i = request.count; i-- > 0;)
        if (mcr_commands[request.commands[i].op].flags & MCR_WRITES)
            return &request.commands[i];
    return NULL;
}

/* Whether a command might stop the request, in a way that only running its scans would tell. */
static bool may_stop_unseen(const struct mcr_command *command, size_t *pairs_left)
{
    bool is_list = command->op == MCR_OP_LIST && command->after_depth == 0;
    if (command->op == MCR_OP_SUM || command->op == MCR_OP_COUNT || command->op == MCR_OP_RANK ||
        command->op == MCR_OP_DISTINCT ||
        (command->op == MCR_OP_UNIQUES && command->group_depth == 0))
        return false;
    if ((is_list || command->op == MCR_OP_TOP) && command->limit > 0 &&
        command->limit <= *pairs_left) {
        *pairs_left -= command->limit;
        return false;
    }
    return mcr_only_scans(command) || command->op == MCR_OP_STATS;
}

/* Whether the daemon can tell which of the remaining writes to make, without the scans. */
static bool may_skip_scans(struct mcr_context *context)
{
    struct mcr_pace *pace = &context->pace;
    if (!context->command || (pace->obstacle && context->command <= pace->obstacle))
        return false;
    pace->last_write = last_write(context->request);
    size_t pairs_left = context->pairs_left;
    if (mcr_store_totals(context->store).names > 0) {
        size_t room = MCR_PAIR_NAMES_MAX - MIN(context->pair_names.used, MCR_PAIR_NAMES_MAX);
        pairs_left = MIN(pairs_left, room / MCR_NAMED_LEVELS_MAX / (MCR_NAME_SIZE_MAX + 8));
    }
    for (const struct mcr_command *command = context->command; command < pace->last_write;
         command++) {
        if (may_stop_unseen(command, &pairs_left)) {
            pace->obstacle = command;
            return false;
        }
    }
    return true;
}

void mcr_context_lacks_memory(struct mcr_context *context, const char *cause)
{
    /* The daemon has made the later writes, so the reply must not say that they were skipped. */
    const struct mcr_pace *pace = &context->pace;
    if (pace->mode == MCR_PACE_IN_CHILD && pace->last_write && context->command < pace->last_write)
        mcr_die("%s; its connection is closed", cause);
    mcr_stats_count_shortage(context->stats, MCR_NO_MEMORY, cause);
}

static void fork_finisher(struct mcr_context *context)
{
    struct mcr_pace *pace = &context->pace;
    pace->child = mcr_children_fork(context->children, MCR_FINISHER);
    if (!pace->child) {
        pace->mode = MCR_PACE_UNAIDED;
    } else if (context->children->self) {
        pace->mode = MCR_PACE_IN_CHILD;
        mcr_journal_leave_to_parent(context->journal);
    } else {
        pace->mode = MCR_PACE_HANDED_OFF;
    }
}

bool mcr_context_hand_off(struct mcr_context *context)
{
    if (context->pace.mode == MCR_PACE_MAY_HAND_OFF && may_skip_scans(context))
        fork_finisher(context);
    return context->pace.mode == MCR_PACE_HANDED_OFF;
}

void mcr_context_weigh_reply(struct mcr_context *context)
{
    if (MCR_PAIRS_MAX - context->pairs_left <= INLINE_PAIRS_MAX &&
        context->pair_names.used <= INLINE_NAME_BYTES_MAX)
        return;
    if (context->pace.mode == MCR_PACE_MAY_ABANDON)
        context->pace.mode = MCR_PACE_ABANDONED;
    else if (context->pace.mode == MCR_PACE_MAY_HAND_OFF)
        fork_finisher(context);
}

/* The daemon makes a write however long it takes, so only the overall limit applies to one. */
static bool is_within_bound(struct mcr_context *context, int64_t elapsed)
{
    const struct mcr_command *command = context->command;
    if (command && !mcr_only_scans(command))
        return elapsed < DAEMON_TIME_MAX;
    return elapsed < BOUND_TIME ||
           (context->pace.leaves <= BOUND_LEAVES && elapsed < DAEMON_TIME_MAX);
}

bool mcr_context_may_scan(struct mcr_context *context)
{
    struct mcr_pace *pace = &context->pace;
    const struct mcr_command *command = context->command;
    bool is_write = command && !mcr_only_scans(command);
    int64_t now = mcr_clock_steady();
    if (!pace->started)
        pace->started = now;
    int64_t elapsed = now - pace->started;
    if (!command || command == pace->counted)
        pace->leaves += MCR_LEAVES_PER_CHECK;
    else if (!is_write)
        pace->leaves++;
    pace->counted = command;

    if (elapsed >= SLICE_TIME && pace->mode == MCR_PACE_MAY_ABANDON)
        pace->mode = MCR_PACE_ABANDONED;
    /* Many short removals add up as scans do. The daemon then leaves them to the tidying. */
    if (elapsed >= SLICE_TIME && pace->mode == MCR_PACE_MAY_HAND_OFF && command &&
        mcr_commands[command->op].flags & MCR_ON_PATTERN && mcr_context_hand_off(context))
        return is_write;

    switch (pace->mode) {
    case MCR_PACE_MAY_ABANDON:
    case MCR_PACE_UNLIMITED:
        return true;
    case MCR_PACE_ABANDONED:
        return false;
    case MCR_PACE_HANDED_OFF:
        return is_write;
    case MCR_PACE_IN_CHILD:
        /* The daemon has made the later writes, so the reply cannot call them skipped. */
        return elapsed < CHILD_TIME_MAX || (pace->last_write && command <= pace->last_write);
    case MCR_PACE_UNAIDED:
        return elapsed < DAEMON_TIME_MAX;
    default:
        return is_within_bound(context, elapsed);
    }
}
