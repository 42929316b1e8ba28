/* What the Redis port takes at once. */
#ifndef MCR_PROTOCOL_REDIS_LIMITS_H
#define MCR_PROTOCOL_REDIS_LIMITS_H

#include "mcr_config.h"

/* One command. */
#define MCR_REDIS_WORDS_MAX 100001
#define MCR_REDIS_COMMAND_SIZE_MAX (8 << 20)
#define MCR_REDIS_INLINE_SIZE_MAX 65536

/* One transaction. A command declares a native one for each key, and an EVAL any number. */
#define MCR_REDIS_QUEUE_MAX 100000
#define MCR_REDIS_QUEUE_SIZE_MAX (64 << 20)
#define MCR_REDIS_NATIVE_COMMANDS_MAX 500000
#define MCR_REDIS_LEVELS_MAX ((size_t)2 * MCR_REDIS_QUEUE_MAX * (MCR_STORAGE_LEVELS_MAX + 4))

#endif
