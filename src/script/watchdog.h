/*
 * Ends a script that runs for too long. Lua's own hooks do not run inside a library function such
 * as string.find, which can take hours. So a timer's signal jumps out of the interpreter, wherever
 * it is. That is safe because the interpreter is then thrown away whole, and because the jump waits
 * while anything else is being changed, such as the store or malloc's lists.
 */
#ifndef MCR_SCRIPT_WATCHDOG_H
#define MCR_SCRIPT_WATCHDOG_H

#include "script/script.h"

typedef enum mcr_script_end mcr_watched(void *context);

/* Returns what `body` returns, or the reason for which it was cut short. */
MCR_CHECKED enum mcr_script_end mcr_watchdog_run(mcr_watched *body, void *context, bool is_timed);

/* Cuts the body short at once. */
_Noreturn void mcr_watchdog_abort(enum mcr_script_end reason);

/*
 * Between these two the body is never cut short, so they enclose whatever changes memory that is
 * not the interpreter's. The second does not return if the time ran out meanwhile.
 */
void mcr_watchdog_hold(void);
void mcr_watchdog_release(void);

#endif
