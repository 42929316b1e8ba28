#include "base/clock.h"

#include <stdio.h>
#include <time.h>
#include <xxhash.h>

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

uint64_t mcr_clock_boot(void)
{
    char text[64];
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!file)
        return 0;
    size_t length = fread(text, 1, sizeof text, file);
    (void)fclose(file);
    return length > 0 ? XXH3_64bits(text, length) : 0;
}
