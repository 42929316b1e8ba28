#include "exec/slow_log.h"

#include <ctype.h>

#define LOGGED_TIME (500 * MCR_MILLISECOND)

void mcr_slow_log_add(struct mcr_slow_log *log, struct mcr_slow_entry entry)
{
    entry.id = log->next_id++;
    entry.time = mcr_clock_wall_ms();
    for (char *byte = entry.text; *byte; byte++)
        if (!isprint((unsigned char)*byte))
            *byte = '?';
    log->entries[entry.id % MCR_SLOW_LOG_SIZE] = entry;
    log->length = MIN(log->length + 1, (size_t)MCR_SLOW_LOG_SIZE);
    if (entry.duration >= LOGGED_TIME)
        mcr_log_limited(&log->log_limit, "slow request from %s took %.3f s: %s", entry.peer,
                        (double)entry.duration / MCR_SECOND, entry.text);
}

const struct mcr_slow_entry *mcr_slow_log_get(const struct mcr_slow_log *log, size_t age)
{
    return age < log->length ? &log->entries[(log->next_id - 1 - age) % MCR_SLOW_LOG_SIZE] : NULL;
}

void mcr_slow_log_reset(struct mcr_slow_log *log)
{
    log->length = 0;
}
