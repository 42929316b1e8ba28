/* The fuzz target of the Redis protocol. */
#include <strings.h>

#include "session.h"

#define SCRIPT_TIME (50 * MCR_MILLISECOND)

/* Replies that tell of earlier conversations, of the time taken, of an address, or of chance. */
static const char *const unrepeatable[] = {
    "scan",     "script", "evalsha", "info",     "slowlog", "client", "while", "for", "goto",
    "function", "rep",    "random",  "tostring", "format",  "next",   "pairs", "map"};

static bool may_differ(const char *text, size_t size)
{
    for (size_t i = 0; i < MCR_COUNT(unrepeatable); i++) {
        size_t length = strlen(unrepeatable[i]);
        for (size_t at = 0; at + length <= size; at++)
            if ((text[at] | ' ') == unrepeatable[i][0] &&
                strncasecmp(text + at, unrepeatable[i], length) == 0)
                return true;
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    mcr_redis_limit_script_time(SCRIPT_TIME);
    fuzz_session(&mcr_redis_front, data, size, may_differ((const char *)data, size));
    return 0;
}
