#include "replication/gate.h"

#include "store/skew.h"

static bool uses_store(const struct mcr_demand *demand)
{
    return demand->flags & (MCR_ON_KEY | MCR_ON_PATTERN | MCR_FLUSHES | MCR_WRITES);
}

static enum mcr_verdict check(void *owner, struct mcr_context *context,
                              const struct mcr_demand *demand)
{
    struct mcr_gatekeeper *keeper = owner;
    const struct mcr_rules *rules = &keeper->rules;
    /* Nothing can wait in the middle of a script. */
    if (demand->flags & MCR_MAY_WRITE && rules->writing == MCR_ACCESS_LATER)
        return MCR_MUST_WAIT;
    if (demand->flags & MCR_MAY_READ && rules->reading == MCR_ACCESS_LATER)
        return MCR_MUST_WAIT;
    if (!uses_store(demand))
        return MCR_RAN;
    switch (demand->flags & MCR_WRITES ? rules->writing : rules->reading) {
    case MCR_ACCESS_LATER:
        return MCR_MUST_WAIT;
    case MCR_ACCESS_REFUSED:
        mcr_stats_count_shortage(context->stats, rules->shortage, rules->cause);
        return MCR_REFUSED;
    case MCR_ACCESS_READ_ONLY:
        return MCR_READ_ONLY;
    default:
        return MCR_RAN;
    }
}

static void record_use(void *owner, const struct mcr_demand *demand)
{
    struct mcr_gatekeeper *keeper = owner;
    if (uses_store(demand))
        keeper->use.reads = true;
    if (demand->flags & MCR_WRITES)
        keeper->use.writes = true;
}

struct mcr_store_use mcr_gatekeeper_take_use(struct mcr_gatekeeper *keeper)
{
    struct mcr_store_use use = keeper->use;
    keeper->use = (struct mcr_store_use){0};
    return use;
}

/* The primary's time; or the daemon's own, if no primary has been heard since the start. */
static int64_t read_clock(void *owner)
{
    const struct mcr_gatekeeper *keeper = owner;
    const struct mcr_node *node = keeper->node;
    int64_t offset = node->clock.is_known ? node->clock.offset
                                          : mcr_scheduler_timekeeper(keeper->scheduler)->offset;
    return MAX(mcr_clock_elapsed_ms() + offset, mcr_store_time(mcr_database_store(node->database)));
}

/* The scheduler goes on from the former primary's time, and journals how the wall clock differs. */
static void inherit_clock(const struct mcr_gatekeeper *keeper)
{
    const struct mcr_node *node = keeper->node;
    struct mcr_timekeeper *timekeeper = mcr_scheduler_timekeeper(keeper->scheduler);
    if (!node->clock.is_known) {
        mcr_timekeeper_start(timekeeper, mcr_database_store(node->database));
        return;
    }
    timekeeper->offset = node->clock.offset;
    timekeeper->skew = mcr_clock_wall_ms() - mcr_timekeeper_now(timekeeper);
    mcr_scheduler_tick(keeper->scheduler);
}

void mcr_gatekeeper_enforce(struct mcr_gatekeeper *keeper, struct mcr_rules rules)
{
    struct mcr_rules old = keeper->rules;
    keeper->rules = rules;
    bool has_changed = !keeper->gate.owner || rules.reading != old.reading ||
                       rules.writing != old.writing || rules.hides_due_keys != old.hides_due_keys;
    if (!has_changed)
        return;
    /* With nothing to check, the scheduler admits whole batches at once. */
    bool is_open = rules.reading == MCR_ACCESS_OPEN && rules.writing == MCR_ACCESS_OPEN;
    keeper->gate = (struct mcr_gate){.check = is_open ? NULL : check,
                                     .admitted = record_use,
                                     .read_clock = rules.hides_due_keys ? read_clock : NULL,
                                     .owner = keeper};
    mcr_scheduler_set_gate(keeper->scheduler, &keeper->gate);
    if (old.hides_due_keys && !rules.hides_due_keys)
        inherit_clock(keeper);
}
