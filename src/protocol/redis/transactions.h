/* MULTI and EXEC. Commands are queued as they were sent, and parsed again when they run. */
#ifndef MCR_PROTOCOL_REDIS_TRANSACTIONS_H
#define MCR_PROTOCOL_REDIS_TRANSACTIONS_H

#include "protocol/redis/message.h"

/* Parses a sound command that is to be queued. It keeps its measure, and leaves the batch alone. */
void mcr_transaction_measure(struct mcr_redis_message *message);

/* Answers such a command. */
void mcr_transaction_enqueue(struct mcr_redis_message *message);

/* Makes the queued commands the parts of an EXEC, which is the first message of its batch. */
void mcr_transaction_parse(struct mcr_redis_message *exec);

/* Makes the EXEC of an open transaction fail. */
void mcr_transaction_doom(struct mcr_session *session);

void mcr_transaction_end(struct mcr_session *session);

#endif
