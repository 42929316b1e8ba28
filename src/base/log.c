#include "base/log.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

static bool verbose;
static enum mcr_log_target current_target;

void mcr_log_be_verbose(void)
{
    verbose = true;
}

void mcr_log_to(enum mcr_log_target target)
{
    openlog(program_invocation_short_name, LOG_PID | LOG_NDELAY, LOG_DAEMON);
    current_target = target;
}

/* systemd names its stream in the environment, which a redirected child may have inherited. */
static bool stderr_is_journald(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    if (!stream || fstat(STDERR_FILENO, &status) != 0)
        return false;
    char own[48];
    (void)snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(stream, own) == 0;
}

static void write_to_stderr(int priority, const char *line, const char *note)
{
    if (stderr_is_journald())
        (void)fprintf(stderr, "<%d>%s%s\n", priority, line, note);
    else
        (void)fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, line, note);
}

__attribute__((format(printf, 3, 0))) static void write_line(int priority, uint64_t skipped,
                                                             const char *format, va_list arguments)
{
    char line[2048];
    char note[48] = "";
    (void)vsnprintf(line, sizeof line, format, arguments);
    /* A file name must not start a line of its own, or drive the terminal. */
    for (char *byte = line; *byte; byte++)
        if (iscntrl((unsigned char)*byte))
            *byte = '?';
    if (skipped)
        (void)snprintf(note, sizeof note, " (and %" PRIu64 " more like it)", skipped);
    if (current_target != MCR_LOG_STDERR)
        syslog(priority, "%s%s", line, note);
    if (current_target == MCR_LOG_STDERR ||
        (current_target == MCR_LOG_SYSLOG_AND_WARNINGS && priority <= LOG_WARNING))
        write_to_stderr(priority, line, note);
}

void mcr_log(int priority, const char *format, ...)
{
    if (priority == LOG_DEBUG && !verbose)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(priority, 0, format, arguments);
    va_end(arguments);
}

void mcr_log_limited(struct mcr_log_limit *limit, const char *format, ...)
{
    int64_t now = mcr_clock_steady();
    if (now < limit->quiet_until) {
        limit->skipped++;
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_WARNING, limit->skipped, format, arguments);
    va_end(arguments);
    *limit = (struct mcr_log_limit){.quiet_until = now + MCR_SECOND};
}

void mcr_die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_CRIT, 0, format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}
