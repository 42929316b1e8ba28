#include "protocol/redis/room.h"

static bool enlarge(struct mcr_session *session, struct mcr_batch_size extra)
{
    if (mcr_batch_enlarge(&session->service->batch, extra))
        return true;
    mcr_stats_count_shortage(session->service->stats, MCR_NO_MEMORY,
                             "out of memory for a large command or transaction");
    return false;
}

bool mcr_redis_enlarge_for_command(struct mcr_session *session, size_t words)
{
    return enlarge(session, (struct mcr_batch_size){.commands = words,
                                                    .levels = words * MCR_STORAGE_LEVELS_MAX});
}

/* A command that fails on its last key is measured as nothing, but has declared the others. */
bool mcr_redis_enlarge_for_transaction(struct mcr_session *session)
{
    const struct mcr_transaction *transaction = &mcr_redis_state(session)->transaction;
    size_t words = transaction->most_words;
    struct mcr_batch_size size = {.commands = transaction->native_commands + words,
                                  .levels = transaction->levels + words * MCR_STORAGE_LEVELS_MAX,
                                  .texts = transaction->native_bytes};
    bool is_usual = size.commands <= MCR_REDIS_USUAL_COMMANDS &&
                    size.levels <= MCR_REDIS_USUAL_LEVELS &&
                    size.texts <= session->service->batch.size.texts;
    return is_usual || enlarge(session, size);
}
