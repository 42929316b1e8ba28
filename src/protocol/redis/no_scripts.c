/* What a build without Lua answers in place of scripts.c. */
#include "protocol/redis/front.h"
#include "protocol/redis/handlers.h"

void mcr_redis_limit_script_time(MCR_UNUSED int64_t limit)
{
}

void mcr_redis_eval_lua(struct mcr_redis_call *call)
{
    mcr_redis_refuse(call,
                     "ERR this daemon was built without Lua; EVAL runs only native requests, as in "
                     "EVAL \"inc 1-123;get 2-123\" 1 1-123",
                     MCR_NO_TEXT);
}

void mcr_redis_script(struct mcr_redis_call *call)
{
    mcr_redis_eval_lua(call);
}
