/* Reads replies: counts them, adds up their numbers, and exits at the first error among them. */
#ifndef LOAD_REPLY_H
#define LOAD_REPLY_H

#include "options.h"

#include <stddef.h>

/* The field that a connection is in the middle of. All zero at the start. */
struct reader {
    char first;   /* its first byte; 0 before that */
    bool in_bulk; /* it is the body of a Redis bulk string */
    bool negative;
    uint64_t owed; /* the values that a reply which has begun still lacks */
    uint64_t number;
};

/* Returns how many replies these bytes complete, and adds their numbers to `total`, modulo 2^64. */
int64_t reader_feed(struct reader *reader, enum protocol protocol, const char *bytes, size_t length,
                    uint64_t *total);

#endif
