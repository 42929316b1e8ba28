/* What a build without libsystemd has in place of systemd.c. */
#include <stdlib.h>

#include "base/log.h"
#include "base/systemd.h"

void mcr_systemd_check(void)
{
    if (getenv("NOTIFY_SOCKET"))
        mcr_log(LOG_WARNING,
                "this daemon was built without systemd, so it cannot say that it is ready or feed "
                "a watchdog: give its unit Type=simple and no WatchdogSec");
}

bool mcr_systemd_notify(MCR_UNUSED const char *format, ...)
{
    return false;
}

uint64_t mcr_systemd_watchdog_time(void)
{
    return 0;
}
