/* Whether a request can run now, and reserving what it may need, so that it cannot fail halfway. */
#ifndef MCR_EXEC_ADMISSION_H
#define MCR_EXEC_ADMISSION_H

#include "exec/context.h"

/* What becomes of a request. With any but the first two, it has changed nothing. */
enum mcr_verdict {
    MCR_RAN,        /* or, from admission, it may run */
    MCR_RAN_FLUSH,  /* its reply must wait until the database has stopped flushing */
    MCR_REFUSED,    /* the cause is logged */
    MCR_READ_ONLY,  /* it writes, and only readers are let in */
    MCR_MUST_WAIT,  /* try again when mcr_scheduler_may_retry says so */
    MCR_MUST_YIELD, /* try again in a long turn */
    MCR_MUST_FORK   /* it only reads, and for too long; run it in a child */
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
    demand->name_bytes += command->high ? mcr_pattern_span_bytes(&pattern) : 0;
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
        if (flags & MCR_ON_PATTERN && !mcr_command_removes_key(&request.commands[i]))
            demand.scans = true;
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

/*
 * Those of a demand's flags for which it must wait now: a flush for another snapshot, or for the
 * memory to start one, and a write for a disk that has fallen behind.
 */
unsigned mcr_obstacles(const struct mcr_context *context, unsigned flags);

/* Judges the context's request: MCR_RAN, MCR_REFUSED, MCR_READ_ONLY or MCR_MUST_FORK. */
MCR_CHECKED enum mcr_verdict mcr_admit(struct mcr_context *context,
                                       const struct mcr_demand *demand);

/* Reserves again for a demand that was admitted before others were. False if it is refused. */
MCR_CHECKED bool mcr_admit_again(struct mcr_context *context, const struct mcr_demand *demand);

/* Admits the context's request only if nothing comes near to standing in its way. Logs nothing. */
MCR_CHECKED bool mcr_admit_easily(struct mcr_context *context, const struct mcr_demand *demand);

#endif
