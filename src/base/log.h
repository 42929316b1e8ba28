/* The log: standard error, or syslog once a daemon has left its terminal. Formats may use %m. */
#ifndef MCR_BASE_LOG_H
#define MCR_BASE_LOG_H

#include <syslog.h>

#include "base/compiler.h"

enum mcr_log_target {
    MCR_LOG_STDERR,
    MCR_LOG_SYSLOG_AND_WARNINGS, /* a starting daemon also tells its terminal what goes wrong */
    MCR_LOG_SYSLOG
};

/* Keeps one cause from flooding the log. It starts as zeros. */
struct mcr_log_limit {
    int64_t quiet_until;
    uint64_t skipped;
};

/* LOG_DEBUG lines show only after this. */
void mcr_log_be_verbose(void);

void mcr_log_to(enum mcr_log_target target);

MCR_PRINTF(2) void mcr_log(int priority, const char *format, ...);

/* Logs a warning at most once a second, with the number skipped since the last. */
MCR_PRINTF(2) void mcr_log_limited(struct mcr_log_limit *limit, const char *format, ...);

/* Logs and exits at once, answering and saving nothing. */
MCR_PRINTF(1) _Noreturn void mcr_die(const char *format, ...);

#endif
