/* What systemd is told. Where it did not start the daemon, or the build lacks it, nothing is. */
#ifndef MCR_BASE_SYSTEMD_H
#define MCR_BASE_SYSTEMD_H

#include "base/compiler.h"

/* Warns if systemd waits to be told that the daemon is ready, and this build cannot tell it. */
void mcr_systemd_check(void);

/* Sends one assignment of sd_notify(3), such as READY=1. False if it was not sent. */
MCR_PRINTF(1) bool mcr_systemd_notify(const char *format, ...);

/* The microseconds of silence after which systemd ends the daemon; 0 if it never does. */
uint64_t mcr_systemd_watchdog_time(void);

#endif
