/*
 * Clocks that a test sets. Each variable names a file that holds one native int64_t: MCR_RIG_CLOCK
 * the true time in milliseconds, MCR_RIG_CLOCK_ERROR how far the wall clock is ahead of that, and
 * MCR_RIG_STEADY the steady clock, and the processor's, in microseconds. Without its variable the
 * real clock runs, and so does the steady one while its file holds a negative number. Under
 * MCR_RIG_CLOCK the machine has a boot of its own, MCR_RIG_BOOT or else 1.
 */
#include <stdatomic.h>
#include <stdint.h>

#include "shared.h"

int64_t __real_mcr_clock_wall_ms(void);
int64_t __wrap_mcr_clock_wall_ms(void);
int64_t __real_mcr_clock_elapsed_ms(void);
int64_t __wrap_mcr_clock_elapsed_ms(void);
int64_t __real_mcr_clock_steady(void);
int64_t __wrap_mcr_clock_steady(void);
int64_t __real_mcr_clock_cpu(void);
int64_t __wrap_mcr_clock_cpu(void);
uint64_t __real_mcr_clock_boot(void);
uint64_t __wrap_mcr_clock_boot(void);

static _Atomic int64_t *boot;
static _Atomic int64_t *true_ms;
static _Atomic int64_t *error_ms;
static _Atomic int64_t *steady_us;

__attribute__((constructor)) static void map_clock_files(void)
{
    boot = rig_map_shared("MCR_RIG_BOOT", sizeof *boot);
    error_ms = rig_map_shared("MCR_RIG_CLOCK_ERROR", sizeof *error_ms);
    true_ms = rig_map_shared("MCR_RIG_CLOCK", sizeof *true_ms);
    steady_us = rig_map_shared("MCR_RIG_STEADY", sizeof *steady_us);
}

int64_t __wrap_mcr_clock_wall_ms(void)
{
    int64_t time = true_ms ? atomic_load(true_ms) : __real_mcr_clock_wall_ms();
    return error_ms ? time + atomic_load(error_ms) : time;
}

int64_t __wrap_mcr_clock_elapsed_ms(void)
{
    return true_ms ? atomic_load(true_ms) : __real_mcr_clock_elapsed_ms();
}

int64_t __wrap_mcr_clock_steady(void)
{
    int64_t time = steady_us ? atomic_load(steady_us) : -1;
    return time >= 0 ? time : __real_mcr_clock_steady();
}

int64_t __wrap_mcr_clock_cpu(void)
{
    int64_t time = steady_us ? atomic_load(steady_us) : -1;
    return time >= 0 ? time : __real_mcr_clock_cpu();
}

uint64_t __wrap_mcr_clock_boot(void)
{
    if (!true_ms)
        return __real_mcr_clock_boot();
    return boot ? (uint64_t)atomic_load(boot) : 1;
}
