#include "base/clock.h"

#include <time.h>

static int64_t microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * MCR_SECOND + now.tv_nsec / 1000;
}

int64_t mcr_clock_wall_ms(void)
{
    return microseconds(CLOCK_REALTIME) / MCR_MILLISECOND;
}

int64_t mcr_clock_elapsed_ms(void)
{
    return microseconds(CLOCK_BOOTTIME) / MCR_MILLISECOND;
}

int64_t mcr_clock_steady(void)
{
    return microseconds(CLOCK_MONOTONIC);
}

int64_t mcr_clock_cpu(void)
{
    return microseconds(CLOCK_PROCESS_CPUTIME_ID);
}
