/*
 * The timer counts the processor's time, so a busy machine ends no script. It is left running
 * between scripts, which spares most of them a system call, and stops at the first idle tick.
 */
#include "script/watchdog.h"

#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "base/clock.h"

#define TICK (10 * MCR_MILLISECOND)

static sigjmp_buf way_out;
static sig_atomic_t ticks_allowed;

static volatile sig_atomic_t ticks_left;
static volatile sig_atomic_t is_ticking;
static volatile sig_atomic_t is_watching;
static volatile sig_atomic_t is_held;

/* A script's first tick may come at once. */
void mcr_script_limit_time(int64_t limit)
{
    ticks_allowed = (sig_atomic_t)howmany(limit, TICK) + 1;
}

void mcr_watchdog_abort(enum mcr_script_end reason)
{
    is_watching = false;
    siglongjmp(way_out, (int)reason);
}

static void set_ticking(bool ticks)
{
    struct timeval interval = {.tv_usec = ticks ? TICK : 0};
    is_ticking = ticks;
    setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
}

static void on_tick(MCR_UNUSED int signal)
{
    if (!is_watching)
        set_ticking(false);
    else if (--ticks_left <= 0 && !is_held)
        mcr_watchdog_abort(MCR_SCRIPT_OUT_OF_TIME);
}

/* The handler does not block its signal, so a jump out of it has no mask to restore. */
static void start_timer(void)
{
    struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_NODEFER};
    sigaction(SIGPROF, &action, NULL);
    set_ticking(true);
}

enum mcr_script_end mcr_watchdog_run(mcr_watched *body, void *context, bool is_timed)
{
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
    ticks_left = ticks_allowed;
    is_held = false;
    is_watching = is_timed;
    if (is_timed && !is_ticking)
        start_timer();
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
    if (is_watching && ticks_left <= 0)
        mcr_watchdog_abort(MCR_SCRIPT_OUT_OF_TIME);
}
