#include "protocol/password.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "mcr_config.h"

/* It must fit a request too. */
#define LONGEST MIN((size_t)MCR_PASSWORD_MAX, MCR_CONN_RB_SIZE - sizeof "auth \r")

static bool take_line(struct mcr_password *password, const char *text, size_t length,
                      const char *path, struct mcr_error *error)
{
    while (length > 0 && (text[length - 1] == '\n' || text[length - 1] == '\r'))
        length--;
    if (length == 0)
        return MCR_FAIL(error, "the password file %s is empty", path);
    if (length > LONGEST)
        return MCR_FAIL(error, "the password in %s is longer than %zu bytes", path, LONGEST);
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        return MCR_FAIL(error, "the password file %s starts with a byte order mark", path);
    if (text[0] == ' ' || text[length - 1] == ' ')
        return MCR_FAIL(error, "the password in %s starts or ends with a space", path);
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)text[i]))
            return MCR_FAIL(error, "the password file %s must hold one line of plain text", path);
    *password = (struct mcr_password){.length = length};
    memcpy(password->bytes, text, length);
    return true;
}

bool mcr_password_read(struct mcr_password *password, const char *path, struct mcr_error *error)
{
    char text[2 * MCR_PASSWORD_MAX] = "";
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, sizeof text, file) : 0;
    bool ok =
        (file && !ferror(file)) || MCR_FAIL(error, "cannot read the password file %s: %m", path);
    if (file)
        (void)fclose(file);
    return ok && take_line(password, text, length, path, error);
}

bool mcr_password_matches(const struct mcr_password *password, const char *guess, size_t length)
{
    volatile size_t difference = length ^ password->length;
    for (size_t i = 0; i < MIN(length, (size_t)MCR_PASSWORD_MAX); i++)
        difference |= (unsigned char)(guess[i] ^ password->bytes[i]);
    return password->length == 0 || difference == 0;
}
