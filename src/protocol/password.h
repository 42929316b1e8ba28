#ifndef MCR_PROTOCOL_PASSWORD_H
#define MCR_PROTOCOL_PASSWORD_H

#include "base/error.h"

#define MCR_PASSWORD_MAX 512

struct mcr_password {
    size_t length; /* 0 if none is required */
    char bytes[MCR_PASSWORD_MAX];
};

/* The file holds one line, with or without its ending. */
MCR_CHECKED bool mcr_password_read(struct mcr_password *password, const char *path,
                                   struct mcr_error *error);

/* Its time depends only on the length of the guess. Any guess matches no password. */
bool mcr_password_matches(const struct mcr_password *password, const char *guess, size_t length);

#endif
