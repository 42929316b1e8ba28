/* The Redis protocol as a front. */
#ifndef MCR_PROTOCOL_REDIS_FRONT_H
#define MCR_PROTOCOL_REDIS_FRONT_H

#include "protocol/session.h"

extern const struct mcr_front mcr_redis_front;

/* Sets how many microseconds a Lua script may run. */
void mcr_redis_limit_script_time(int64_t limit);

#endif
