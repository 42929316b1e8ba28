#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "tool/tool.h"

#define INTERVAL (200 * MCR_MILLISECOND)
#define ERASE_LINE "\r\033[K"

static int64_t next_at;
static bool is_shown;

void mcr_progress_show(MCR_UNUSED void *context, const char *what, uint64_t done, uint64_t total)
{
    int64_t now = mcr_clock_steady();
    if (now < next_at)
        return;
    if (next_at && total > 0 && isatty(STDERR_FILENO)) {
        (void)fprintf(stderr, ERASE_LINE "%3.0f%% %s", 100.0 * (double)done / (double)total, what);
        is_shown = true;
    }
    next_at = now + INTERVAL;
}

void mcr_progress_clear(void)
{
    if (is_shown)
        (void)fputs(ERASE_LINE, stderr);
    is_shown = false;
}
