#include "protocol/http_guard.h"

#include <string.h>
#include <strings.h>

#include "base/decimal.h"
#include "base/log.h"

static bool note(bool is_http)
{
    static struct mcr_log_limit limit;
    if (is_http)
        mcr_log_limited(&limit, "closing a connection that sent HTTP to a counter port");
    return is_http;
}

bool mcr_starts_like_http(const char *line, size_t length)
{
    return note(length >= 5 && strncasecmp(line, "Host:", 5) == 0);
}

static size_t without_digits(const char *line, size_t length)
{
    while (length > 0 && mcr_is_digit(line[length - 1]))
        length--;
    return length;
}

bool mcr_ends_like_http(const char *line, size_t length)
{
    /* An overlong line may have left only its tail, less a CR. No other is judged by more. */
    size_t skipped = length - MIN(length, (size_t)MCR_HTTP_TAIL - 1);
    line += skipped;
    length -= skipped;
    size_t rest = without_digits(line, length);
    if (rest < length && rest > 0 && line[rest - 1] == '.') {
        length = rest - 1;
        rest = without_digits(line, length);
    }
    return note(rest < length && rest >= 6 && memcmp(line + rest - 6, " HTTP/", 6) == 0);
}
