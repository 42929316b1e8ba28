/* The Redis protocol as a front. */
#ifndef MCR_PROTOCOL_REDIS_FRONT_H
#define MCR_PROTOCOL_REDIS_FRONT_H

#include "protocol/session.h"

extern const struct mcr_front mcr_redis_front;

#endif
