/* The batch has room for usual commands and transactions, and is enlarged for the others. */
#ifndef MCR_PROTOCOL_REDIS_ROOM_H
#define MCR_PROTOCOL_REDIS_ROOM_H

#include "exec/sketch/registers.h"
#include "protocol/redis/state.h"

#define MCR_REDIS_USUAL_WORDS 4096     /* of a command */
#define MCR_REDIS_USUAL_COMMANDS 20000 /* that a transaction declares */
#define MCR_REDIS_USUAL_LEVELS 200000  /* the same */

/* Of a usual command: a key for each word, and for PFMERGE each word of a sketch. */
#define MCR_REDIS_USUAL_DECLARATIONS (MCR_REDIS_USUAL_WORDS + MCR_SKETCH_WORDS)

/* Enlarges the batch, or else logs that there is no memory and returns false. */
MCR_CHECKED bool mcr_redis_enlarge_for_command(struct mcr_session *session, size_t words);

/* The same, unless the session's transaction is a usual one. */
MCR_CHECKED bool mcr_redis_enlarge_for_transaction(struct mcr_session *session);

#endif
