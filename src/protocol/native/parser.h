/* The strict parser of native requests. */
#ifndef MCR_PROTOCOL_NATIVE_PARSER_H
#define MCR_PROTOCOL_NATIVE_PARSER_H

#include "exec/batch.h"

struct mcr_syntax_error {
    const char
        *code; /* "EBC", "ECS", "EBS", "EIS" or, for a full batch, "EIN"; NULL if there is none */
    size_t position;
};

/*
 * Adds a line's commands to the batch, or none of them. The line comes without its ending, but
 * CR or LF and then padding must follow it.
 */
MCR_CHECKED struct mcr_syntax_error mcr_native_parse(struct mcr_batch *batch, const char *line,
                                                     size_t length);

/* What $1, $2 and so on stand for. Their texts must last as long as the line. */
struct mcr_parameters {
    const struct mcr_name *values;
    size_t count;
    bool are_used; /* the parser sets this when it meets one */
};

/* The same for a line in which a parameter may take the place of a level or a number. */
MCR_CHECKED struct mcr_syntax_error mcr_native_parse_with(struct mcr_batch *batch, const char *line,
                                                          size_t length,
                                                          struct mcr_parameters *parameters);

#endif
