#include "base/systemd.h"

#include <stdarg.h>
#include <stdio.h>
#include <systemd/sd-daemon.h>

void mcr_systemd_check(void)
{
}

bool mcr_systemd_notify(const char *format, ...)
{
    char assignment[64];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(assignment, sizeof assignment, format, arguments);
    va_end(arguments);
    return sd_notify(0, assignment) > 0;
}

uint64_t mcr_systemd_watchdog_time(void)
{
    uint64_t time;
    return sd_watchdog_enabled(0, &time) > 0 ? time : 0;
}
