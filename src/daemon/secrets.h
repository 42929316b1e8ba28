/* Where the passwords come from: two files, and the environment. */
#ifndef MCR_DAEMON_SECRETS_H
#define MCR_DAEMON_SECRETS_H

#include "protocol/password.h"

#define MCR_PASSWORD_VARIABLE "MEMCOUNTER_PASSWORD"

struct mcr_secrets {
    const char *writers_file; /* each may be NULL */
    const char *readers_file;
    struct mcr_passwords passwords;
};

/*
 * Reads the files, and the variable in place of a missing `writers_file`. Either way it wipes the
 * variable, which no child and no /proc/PID/environ then shows.
 */
MCR_CHECKED bool mcr_secrets_load(struct mcr_secrets *secrets, struct mcr_error *error);

/* Reads the files again, and logs the outcome. After a failure all passwords stay as they were. */
void mcr_secrets_reload(struct mcr_secrets *secrets);

#endif
