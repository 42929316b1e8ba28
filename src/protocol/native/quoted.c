#include "protocol/native/quoted.h"

/* -1 if it is no hexadecimal digit. */
static int digit_value(char byte)
{
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    if (byte >= 'a' && byte <= 'f')
        return byte - 'a' + 10;
    return byte >= 'A' && byte <= 'F' ? byte - 'A' + 10 : -1;
}

static bool is_escape(const char *at)
{
    return at[0] == '\\' && at[1] == 'x' && digit_value(at[2]) >= 0 && digit_value(at[3]) >= 0;
}

bool mcr_quoted_read(const char **at, char room[MCR_NAME_SIZE_MAX], size_t *length)
{
    const char *next = *at + 1;
    for (*length = 0; *next != '"'; ++*length) {
        if (!mcr_quoted_is_plain(*next) && !is_escape(next)) {
            *at = next;
            return false;
        }
        if (*length == MCR_NAME_SIZE_MAX)
            return false;
        if (*next == '\\') {
            room[*length] = (char)(16 * digit_value(next[2]) + digit_value(next[3]));
            next += 4;
        } else {
            room[*length] = *next++;
        }
    }
    *at = next + 1;
    return true;
}
