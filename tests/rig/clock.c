/*
 * Clocks that a test sets. Each variable names a file that holds one native int64_t: MCR_RIG_CLOCK
 * the wall clock in milliseconds, MCR_RIG_STEADY the steady one in microseconds. Without its
 * variable the real clock runs.
 */
#include <stdatomic.h>
#include <stdint.h>

#include "shared.h"

int64_t __real_mcr_clock_wall_ms(void);
int64_t __wrap_mcr_clock_wall_ms(void);
int64_t __real_mcr_clock_steady(void);
int64_t __wrap_mcr_clock_steady(void);

static _Atomic int64_t *wall_ms;
static _Atomic int64_t *steady_us;

__attribute__((constructor)) static void map_clock_files(void)
{
    wall_ms = rig_map_shared("MCR_RIG_CLOCK", sizeof *wall_ms);
    steady_us = rig_map_shared("MCR_RIG_STEADY", sizeof *steady_us);
}

int64_t __wrap_mcr_clock_wall_ms(void)
{
    return wall_ms ? atomic_load(wall_ms) : __real_mcr_clock_wall_ms();
}

int64_t __wrap_mcr_clock_steady(void)
{
    return steady_us ? atomic_load(steady_us) : __real_mcr_clock_steady();
}
