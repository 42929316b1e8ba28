/* The success convention: return true, or fill an error with a sentence and return false. */
#ifndef MCR_BASE_ERROR_H
#define MCR_BASE_ERROR_H

#include "base/compiler.h"

struct mcr_error {
    char text[2048];
};

/* As printf, where %m is the text of errno. */
MCR_PRINTF(2) void mcr_error_set(struct mcr_error *error, const char *format, ...);

#define MCR_FAIL(error, ...) (mcr_error_set(error, __VA_ARGS__), false)

#endif
