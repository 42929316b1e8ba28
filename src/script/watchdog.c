/*
 * Time is counted at the ticks of a timer that each tick starts again. A tick adds the CPU time
 * since the one before, and at most its own length, so neither a busy machine nor a slow system
 * call ends a short script. The timer is left running between scripts, which spares most of them a
 * system call, and stops at the first idle tick.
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
static int64_t time_allowed; /* in microseconds, as are the other times */
static int64_t cpu_time_at_tick;

static volatile sig_atomic_t is_ticking;
static volatile sig_atomic_t is_watching;
static volatile sig_atomic_t is_held;
static volatile sig_atomic_t time_used;
static volatile sig_atomic_t time_set_aside;
static volatile sig_atomic_t time_to_free;

void mcr_script_limit_time(int64_t limit)
{
    time_allowed = limit;
}

void mcr_script_set_aside(int64_t time)
{
    time_set_aside = (sig_atomic_t)time;
}

void mcr_watchdog_charge(int64_t time)
{
    time_used += (sig_atomic_t)time;
}

void mcr_watchdog_expect_freeing(int64_t time)
{
    time_to_free = (sig_atomic_t)time;
}

bool mcr_script_is_late(void)
{
    return time_used + time_set_aside + time_to_free >= time_allowed;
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
    struct timespec clock;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &clock);
    int64_t cpu_time = clock.tv_sec * MCR_SECOND + clock.tv_nsec / 1000;
    time_used += (sig_atomic_t)MIN(cpu_time - cpu_time_at_tick, TICK);
    cpu_time_at_tick = cpu_time;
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
    time_used = time_set_aside = 0;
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
