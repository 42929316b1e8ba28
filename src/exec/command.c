#include "exec/handlers.h"

#define UPDATES (MCR_ON_KEY | MCR_WRITES | MCR_CREATES)
#define DEADLINE (MCR_ON_KEY | MCR_USES_DEADLINE)

const struct mcr_command_spec mcr_commands[MCR_OPS] = {
    [MCR_OP_GET] = {"get", "K", MCR_ON_KEY, mcr_run_get, 0, 0},
    [MCR_OP_SET] = {"set", "Kv", UPDATES, mcr_run_set, 0, 0},
    [MCR_OP_INC] = {"inc", "Kv", UPDATES, mcr_run_inc, 1, 0},
    [MCR_OP_DEC] = {"dec", "Kv", UPDATES, mcr_run_dec, 1, 0},
    [MCR_OP_ATLEAST] = {"atleast", "KV", MCR_ON_KEY, mcr_run_atleast, 0, 0},
    [MCR_OP_BELOW] = {"below", "KV", MCR_ON_KEY, mcr_run_below, 0, 0},
    [MCR_OP_ONCE] = {"once", "Ks", UPDATES, mcr_run_once, 0, 0},
    [MCR_OP_EXPIRE] = {"expire", "KS", DEADLINE | MCR_WRITES, mcr_run_expire, 0, 0},
    [MCR_OP_TTL] = {"ttl", "K", DEADLINE, mcr_run_ttl, 0, 0},
    [MCR_OP_KEEP] = {"keep", "K", DEADLINE | MCR_WRITES, mcr_run_keep, 0, 0},
    [MCR_OP_SUM] = {"sum", "P", MCR_ON_PATTERN, mcr_run_sum, 0, 0},
    [MCR_OP_COUNT] = {"count", "P", MCR_ON_PATTERN, mcr_run_count, 0, 0},
    [MCR_OP_LIST] = {"list", "Pla", MCR_ON_PATTERN, mcr_run_list, 0, 0},
    [MCR_OP_GROUP] = {"group", "PD", MCR_ON_PATTERN, mcr_run_group, 0, 0},
    [MCR_OP_TOP] = {"top", "PDl", MCR_ON_PATTERN, mcr_run_top, 0, 10},
    [MCR_OP_DEL] = {"del", "Pl", MCR_ON_PATTERN | MCR_WRITES | MCR_REMOVES, mcr_run_del, 0, 0},
    [MCR_OP_FLUSH] = {"flush", "", MCR_FLUSHES, mcr_run_flush, 0, 0},
    [MCR_OP_ECHO] = {"echo", "N", MCR_FIRST_ONLY, mcr_run_echo, 0, 0},
    [MCR_OP_STATS] = {"stats", "", 0, mcr_run_stats, 0, 0},
};
