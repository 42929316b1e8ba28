/* Whether a request can run now, and reserving what it may need, since nothing is rolled back. */
#ifndef MCR_EXEC_ADMISSION_H
#define MCR_EXEC_ADMISSION_H

#include "exec/context.h"

enum mcr_admission {
    MCR_ADMITTED,
    MCR_DENIED, /* the cause is logged */
    MCR_AWAITS_SNAPSHOT,
    MCR_AWAITS_DISK,
    MCR_AWAITS_GATE,
    MCR_AWAITS_CHILD, /* for one to end, so that there is room for another */
    MCR_AWAITS_EXPIRY,
    MCR_AWAITS_REMOVALS, /* all that are pending */
    MCR_AWAITS_MEMORY,   /* that expiry or garbage collection is about to free */
    MCR_AWAITS_LIMIT     /* for those to bring the store under --max-memory */
};

/* What a request's commands ask for, all together. */
struct mcr_demand {
    unsigned flags;
    size_t levels;
    size_t name_bytes; /* as the journal stores them */
    bool scans;
    struct mcr_growth growth;
};

MCR_INLINE void mcr_demand_add_names(struct mcr_demand *demand, const struct mcr_command *command)
{
    struct mcr_pattern pattern = mcr_command_pattern(command);
    size_t span_bytes = command->high ? mcr_pattern_span_bytes(&pattern) : 0;
    demand->name_bytes += span_bytes;
    demand->growth.span_bytes += span_bytes;
    for (mcr_level_set_t left = pattern.names; left;) {
        size_t length = pattern.bounds[mcr_set_pop(&left)].length;
        demand->name_bytes += length + 2 * (size_t)MCR_TEXT_OVERHEAD;
        demand->growth.names++;
        demand->growth.longest_name = MAX(demand->growth.longest_name, length);
    }
}

/* A command writes at most one counter and one deadline. */
MCR_INLINE void mcr_demand_add_write(struct mcr_demand *demand, const struct mcr_command *command,
                                     unsigned flags)
{
    if (flags & MCR_CREATES)
        demand->growth.counters++;
    if (flags & MCR_USES_DEADLINE)
        demand->growth.deadlines++;
    demand->growth.depth = MAX(demand->growth.depth, command->cursor.key.depth);
    if (command->cursor.key.names)
        mcr_demand_add_names(demand, command);
}

MCR_INLINE struct mcr_demand mcr_demand_of(struct mcr_request request)
{
    struct mcr_demand demand = {0};
    for (size_t i = 0; i < request.count; i++) {
        unsigned flags = mcr_commands[request.commands[i].op].flags;
        demand.flags |= flags;
        if (flags & MCR_ON_PATTERN && !mcr_command_removes_key(&request.commands[i])) {
            demand.scans = true;
            if (flags & MCR_REMOVES)
                demand.growth.removals++;
        } else if (flags & MCR_REMOVES) {
            demand.growth.key_removals++;
        }
        demand.levels += request.commands[i].cursor.key.depth;
        if (flags & MCR_WRITES)
            mcr_demand_add_write(&demand, &request.commands[i], flags);
    }
    return demand;
}

/* No less than mcr_demand_of, and for commands on keys of numbers it takes a third of the time. */
MCR_INLINE struct mcr_demand mcr_demand_bound(struct mcr_request request)
{
    unsigned flags = 0;
    unsigned depth = 0;
    mcr_level_set_t names = 0;
    for (size_t i = 0; i < request.count; i++) {
        flags |= mcr_commands[request.commands[i].op].flags;
        depth = MAX(depth, request.commands[i].cursor.key.depth);
        names |= request.commands[i].cursor.key.names;
    }
    if (names || flags & MCR_ON_PATTERN)
        return mcr_demand_of(request);
    return (struct mcr_demand){
        .flags = flags,
        .levels = request.count * depth,
        .growth = {.counters = flags & MCR_CREATES ? request.count : 0,
                   .deadlines = flags & MCR_USES_DEADLINE ? request.count : 0,
                   .depth = depth},
    };
}

/* As mcr_store_purge, for what one command uses. `key_use` is for a command on one key. */
bool mcr_purge_for_command(struct mcr_store *store, struct mcr_command *command,
                           enum mcr_use key_use, struct mcr_effort *effort);

/* Judges the context's request. `max_memory` is 0 for no limit. */
MCR_CHECKED enum mcr_admission mcr_admit(struct mcr_context *context,
                                         const struct mcr_demand *demand, size_t max_memory);

/* Admits the context's request only if nothing comes near to standing in its way. Logs nothing. */
MCR_CHECKED bool mcr_admit_easily(struct mcr_context *context, const struct mcr_demand *demand,
                                  size_t max_memory);

#endif
