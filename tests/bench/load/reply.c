#include "reply.h"

#include <err.h>

enum {
    SHOWN_MAX = 80
};

/* Besides errors, whatever says that a command did not do its work: a failed guard too. */
static bool is_refusal(enum protocol protocol, char first)
{
    if (protocol == PROTOCOL_REDIS)
        return first == '-';
    return first >= 'A' && first != 'N';
}

int64_t reader_feed(struct reader *reader, enum protocol protocol, const char *bytes, size_t length,
                    uint64_t *total)
{
    struct reader field = *reader;
    int64_t replies = 0;
    for (const char *at = bytes, *end = bytes + length; at < end; at++) {
        if (!field.first) {
            /* A Redis error starts with a dash, and so does a negative number in a bulk string. */
            if (is_refusal(protocol, *at) && !field.in_bulk)
                errx(1, "the server answered %.*s",
                     (int)(end - at < SHOWN_MAX ? end - at : SHOWN_MAX), at);
            field.first = *at;
        }
        if (*at >= '0' && *at <= '9') {
            field.number = field.number * 10 + (uint64_t)(*at - '0');
        } else if (*at == '-') {
            field.negative = true;
        } else if (*at == ';' || *at == '\n') {
            bool bulk_header = field.first == '$' && !field.negative;
            bool array_header = field.first == '*';
            uint64_t owed = field.owed ? field.owed : 1;
            if (field.first != '$' && !array_header)
                *total += field.negative ? -field.number : field.number;
            owed += (array_header ? field.number : 0) - !bulk_header;
            replies += *at == '\n' && owed == 0;
            field = (struct reader){.in_bulk = bulk_header, .owed = owed};
        }
    }
    *reader = field;
    return replies;
}
