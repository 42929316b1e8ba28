/* The latest requests that took long, counting the time that they waited. */
#ifndef MCR_EXEC_SLOW_LOG_H
#define MCR_EXEC_SLOW_LOG_H

#include "base/clock.h"
#include "base/log.h"

#define MCR_SLOW_TIME (10 * MCR_MILLISECOND)
#define MCR_SLOW_LOG_SIZE 128
#define MCR_SLOW_TEXT_SIZE 200
#define MCR_PEER_NAME_SIZE 128

struct mcr_slow_entry {
    uint64_t id;
    int64_t time;     /* ms since 1970, when it ended */
    int64_t duration; /* microseconds */
    int64_t held;     /* for how many of those other clients had to wait */
    char peer[MCR_PEER_NAME_SIZE];
    char text[MCR_SLOW_TEXT_SIZE]; /* the start of the request, in printable ASCII */
};

/* All zeros is empty. */
struct mcr_slow_log {
    struct mcr_slow_entry entries[MCR_SLOW_LOG_SIZE];
    uint64_t next_id;
    size_t length;
    struct mcr_log_limit log_limit;
};

/* Gives the entry its id and time, and makes its text printable. The slowest are logged too. */
void mcr_slow_log_add(struct mcr_slow_log *log, struct mcr_slow_entry entry);

/* In words, whether it made others wait. */
struct mcr_slow_effect {
    char text[48];
};

struct mcr_slow_effect mcr_slow_effect_of(const struct mcr_slow_entry *entry);

/* The newest has the age 0. NULL past the oldest. */
const struct mcr_slow_entry *mcr_slow_log_get(const struct mcr_slow_log *log, size_t age);

void mcr_slow_log_reset(struct mcr_slow_log *log);

#endif
