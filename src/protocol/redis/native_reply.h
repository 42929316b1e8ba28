/* The answers of a native request as Redis values. */
#ifndef MCR_PROTOCOL_REDIS_NATIVE_REPLY_H
#define MCR_PROTOCOL_REDIS_NATIVE_REPLY_H

#include "protocol/redis/call.h"

/* An array with an element for each of the call's declared commands, which have run. */
void mcr_redis_put_answers(struct mcr_redis_call *call);

#endif
