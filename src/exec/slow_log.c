#include "exec/slow_log.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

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
        mcr_log_limited(&log->log_limit, "slow request from %s took %.3f s, and %s: %s", entry.peer,
                        (double)entry.duration / MCR_SECOND, mcr_slow_effect_of(&entry).text,
                        entry.text);
}

struct mcr_slow_effect mcr_slow_effect_of(const struct mcr_slow_entry *entry)
{
    struct mcr_slow_effect effect = {"made nobody wait"};
    if (entry->held >= MCR_SLOW_TIME)
        (void)snprintf(effect.text, sizeof effect.text, "made others wait %" PRId64 " ms",
                       entry->held / MCR_MILLISECOND);
    return effect;
}

const struct mcr_slow_entry *mcr_slow_log_get(const struct mcr_slow_log *log, size_t age)
{
    return age < log->length ? &log->entries[(log->next_id - 1 - age) % MCR_SLOW_LOG_SIZE] : NULL;
}

void mcr_slow_log_reset(struct mcr_slow_log *log)
{
    log->length = 0;
}
