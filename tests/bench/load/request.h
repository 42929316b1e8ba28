/* Writes requests: picks keys and values, and spells the command in the chosen protocol. */
#ifndef LOAD_REQUEST_H
#define LOAD_REQUEST_H

#include "options.h"

#include <stddef.h>

enum {
    WRITER_COMMANDS_MAX = 8
};

struct writer {
    const struct options *options;
    char *text; /* the last request */
    int commands;
    int words[WRITER_COMMANDS_MAX]; /* of each command */
    uint64_t random;
    int64_t operations; /* written so far */
    uint64_t added;     /* the sum of the values, modulo 2^64 */
    uint64_t witnessed; /* the part of it that went to witnesses */
};

void writer_init(struct writer *writer, const struct options *options);
void writer_free(struct writer *writer);

/* Puts the next request into writer->text and returns its length. `replies` gets the number of
 * replies that it will bring. The operation limit must not be reached yet. */
size_t writer_next(struct writer *writer, int64_t *replies);

#endif
