#include "protocol/redis/commands.h"

#include <limits.h>

#define ANY UINT_MAX
#define OPENING (MCR_REDIS_BEFORE_AUTH | MCR_REDIS_CHANGES_SESSION | MCR_REDIS_NOT_IN_MULTI)
#define CONTROL (MCR_REDIS_CHANGES_SESSION | MCR_REDIS_NEVER_QUEUED)

#define USE_LIST                                                                                   \
    "ERR '%' is not supported: page through keys with the native list command, as in "             \
    "EVAL \"list 1 1000\" 1 1"
#define NO_SCRIPTS                                                                                 \
    "ERR '%' is not supported: there is no Lua, and EVAL runs a native request, as in "            \
    "EVAL \"inc 1-123;get 2-123\" 1 1-123"

/* The commonest come first. The parameter is a sign, or the milliseconds in a unit of time. */
static const struct mcr_redis_command commands[] = {
    {"incr", 1, 1, mcr_redis_add, mcr_redis_reply_number, 0, 1, NULL},
    {"incrby", 2, 2, mcr_redis_add, mcr_redis_reply_number, 0, 1, NULL},
    {"get", 1, 1, mcr_redis_get, mcr_redis_reply_get, 0, 0, NULL},
    {"eval", 2, ANY, mcr_redis_eval, mcr_redis_reply_eval, 0, 0, NULL},
    {"set", 2, ANY, mcr_redis_set, mcr_redis_reply_set, 0, 0, NULL},
    {"decr", 1, 1, mcr_redis_add, mcr_redis_reply_number, 0, -1, NULL},
    {"decrby", 2, 2, mcr_redis_add, mcr_redis_reply_number, 0, -1, NULL},
    {"mget", 1, ANY, mcr_redis_get, mcr_redis_reply_mget, 0, 0, NULL},
    {"exists", 1, ANY, mcr_redis_get, mcr_redis_reply_found, 0, 0, NULL},
    {"del", 1, ANY, mcr_redis_del, mcr_redis_reply_found, 0, 0, NULL},
    {"unlink", 1, ANY, mcr_redis_del, mcr_redis_reply_found, 0, 0, NULL},
    {"expire", 2, ANY, mcr_redis_expire, mcr_redis_reply_expire, 0, 1000, NULL},
    {"pexpire", 2, ANY, mcr_redis_expire, mcr_redis_reply_expire, 0, 1, NULL},
    {"ttl", 1, 1, mcr_redis_ttl, mcr_redis_reply_ttl, 0, 1000, NULL},
    {"pttl", 1, 1, mcr_redis_ttl, mcr_redis_reply_ttl, 0, 1, NULL},
    {"persist", 1, 1, mcr_redis_persist, mcr_redis_reply_found, 0, 0, NULL},
    {"setex", 3, 3, mcr_redis_setex, mcr_redis_reply_set, 0, 1000, NULL},
    {"psetex", 3, 3, mcr_redis_setex, mcr_redis_reply_set, 0, 1, NULL},
    {"setnx", 2, 2, mcr_redis_setnx, mcr_redis_reply_setnx, 0, 0, NULL},
    {"multi", 0, 0, NULL, mcr_redis_reply_multi, CONTROL, 0, NULL},
    {"exec", 0, ANY, mcr_redis_exec, mcr_redis_reply_exec, CONTROL, 0, NULL},
    {"discard", 0, 0, NULL, mcr_redis_reply_discard, CONTROL, 0, NULL},
    {"ping", 0, 1, mcr_redis_echo, mcr_redis_reply_echo, 0, 0, NULL},
    {"echo", 1, 1, mcr_redis_echo, mcr_redis_reply_echo, 0, 0, NULL},
    {"save", 0, 0, mcr_redis_save, mcr_redis_reply_save, 0, 0, NULL},
    {"dbsize", 0, 0, mcr_redis_dbsize, mcr_redis_reply_number, 0, 0, NULL},
    {"info", 0, ANY, mcr_redis_info, mcr_redis_reply_info, 0, 0, NULL},
    {"config", 1, ANY, mcr_redis_config, mcr_redis_reply_config, 0, 0, NULL},
    {"auth", 1, 2, mcr_redis_auth, mcr_redis_reply_auth, OPENING, 0, NULL},
    {"hello", 0, ANY, mcr_redis_hello, mcr_redis_reply_hello, OPENING, 0, NULL},
    {"select", 1, 1, mcr_redis_select, mcr_redis_reply_ok, 0, 0, NULL},
    {"client", 1, ANY, mcr_redis_client, mcr_redis_reply_ok, 0, 0, NULL},
    {"quit", 0, ANY, NULL, mcr_redis_reply_quit, CONTROL | MCR_REDIS_BEFORE_AUTH, 0, NULL},
    {"scan", .refusal = USE_LIST},
    {"keys", .refusal = USE_LIST},
    {"evalsha", .refusal = NO_SCRIPTS},
    {"script", .refusal = NO_SCRIPTS},
};

const struct mcr_redis_command *mcr_redis_find(struct mcr_text name)
{
    if (name.length >= sizeof commands[0].name)
        return NULL;
    /* Only a letter of either case becomes a lower-case letter by this. */
    uint64_t word =
        (mcr_load64(name.at) | 0x2020202020202020) & mcr_mask(8 * (unsigned)name.length);
    for (size_t i = 0; i < MCR_COUNT(commands); i++)
        if (mcr_load64(commands[i].name) == word)
            return &commands[i];
    return NULL;
}
