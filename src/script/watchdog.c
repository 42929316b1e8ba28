/*
 * Time is counted in ticks of a timer that each tick starts again. While the process has no CPU,
 * at most one tick passes, so a busy machine does not end a short script. The timer is left running
 * between scripts, which spares most of them a system call, and stops at the first idle tick.
 */
#include "script/watchdog.h"

#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

#define TICK (MCR_MILLISECOND / 2)

static timer_t timer;
static bool has_timer;
static sigjmp_buf way_out;
static sig_atomic_t ticks_allowed;

static volatile sig_atomic_t is_ticking;
static volatile sig_atomic_t is_watching;
static volatile sig_atomic_t is_held;
static volatile sig_atomic_t ticks;
static volatile sig_atomic_t ticks_set_aside;

void mcr_script_limit_time(int64_t limit)
{
    ticks_allowed = (sig_atomic_t)(limit / TICK);
}

void mcr_script_set_aside(int64_t time)
{
    ticks_set_aside = (sig_atomic_t)(time / TICK);
}

bool mcr_script_is_late(void)
{
    return ticks + ticks_set_aside > ticks_allowed;
}

void mcr_watchdog_abort(enum mcr_script_end reason)
{
    is_watching = false;
    siglongjmp(way_out, (int)reason);
}

static void start_tick(void)
{
    static const struct itimerspec once = {.it_value.tv_nsec = TICK * 1000};
    is_ticking = true;
    timer_settime(timer, 0, &once, NULL);
}

static void on_tick(MCR_UNUSED int signal)
{
    is_ticking = false;
    if (!is_watching)
        return;
    ticks++;
    if (!mcr_script_is_late())
        start_tick();
    else if (!is_held)
        mcr_watchdog_abort(MCR_SCRIPT_OUT_OF_TIME);
}

/* The handler does not block its signal, so a jump out of it has no mask to restore. */
static bool create_timer(void)
{
    struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_NODEFER};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    event._sigev_un._tid = gettid();
    has_timer = sigaction(SIGVTALRM, &action, NULL) == 0 &&
                timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
    return has_timer;
}

enum mcr_script_end mcr_watchdog_run(mcr_watched *body, void *context, bool is_timed)
{
    if (!has_timer && !create_timer())
        return MCR_SCRIPT_OUT_OF_MEMORY;
    switch (sigsetjmp(way_out, false)) {
    case 0:
        break;
    case MCR_SCRIPT_OUT_OF_TIME:
        return MCR_SCRIPT_OUT_OF_TIME;
    case MCR_SCRIPT_OUT_OF_MEMORY:
        return MCR_SCRIPT_OUT_OF_MEMORY;
    default:
        return MCR_SCRIPT_STOPPED;
    }
    ticks = ticks_set_aside = 0;
    is_held = false;
    is_watching = is_timed;
    if (is_timed && !is_ticking)
        start_tick();
    enum mcr_script_end end = body(context);
    is_watching = false;
    return end;
}

void mcr_watchdog_hold(void)
{
    is_held = true;
    atomic_signal_fence(memory_order_seq_cst);
}

void mcr_watchdog_release(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    is_held = false;
    if (is_watching && mcr_script_is_late())
        mcr_watchdog_abort(MCR_SCRIPT_OUT_OF_TIME);
}
