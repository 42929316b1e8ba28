/* The passwords that clients may give, and what each allows. */
#ifndef MCR_PROTOCOL_PASSWORD_H
#define MCR_PROTOCOL_PASSWORD_H

#include "base/error.h"

#define MCR_PASSWORD_MAX 512
#define MCR_PASSWORD_LIST_MAX 32

struct mcr_password {
    size_t length; /* 0 if there is none */
    char bytes[MCR_PASSWORD_MAX];
};

/* Any of these is valid. All zeros is an empty list. */
struct mcr_password_list {
    size_t count;
    struct mcr_password each[MCR_PASSWORD_LIST_MAX];
};

struct mcr_passwords {
    struct mcr_password_list writers; /* empty if no password is required */
    struct mcr_password_list readers;
};

enum mcr_rights {
    MCR_RIGHTS_NONE,
    MCR_RIGHTS_READ,
    MCR_RIGHTS_ALL
};

/* Adds one password. `source` names it in an error, which never shows the password. */
MCR_CHECKED bool mcr_password_list_add(struct mcr_password_list *list, const char *text,
                                       size_t length, const char *source, struct mcr_error *error);

/* Adds the password on each line of a file that is not blank. There must be one. */
MCR_CHECKED bool mcr_password_list_read(struct mcr_password_list *list, const char *path,
                                        struct mcr_error *error);

/* The first password of such a file, which is the one to present to a daemon. */
MCR_CHECKED bool mcr_password_read(struct mcr_password *password, const char *path,
                                   struct mcr_error *error);

/* Its time depends only on the length of the guess. Any guess matches no password. */
bool mcr_password_matches(const struct mcr_password *password, const char *guess, size_t length);

/* What a guess allows: everything, if no password is required. Its time betrays no password. */
enum mcr_rights mcr_passwords_check(const struct mcr_passwords *passwords, const char *guess,
                                    size_t length);

#endif
