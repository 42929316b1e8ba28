#include "protocol/password.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "mcr_config.h"

/* It must fit a request too. */
#define LONGEST MIN((size_t)MCR_PASSWORD_MAX, MCR_CONN_RB_SIZE - sizeof "auth \r")

/* A file that fills this has a line too long or too many lines, unless most are blank. */
#define FILE_SIZE_MAX ((size_t)2 * MCR_PASSWORD_LIST_MAX * MCR_PASSWORD_MAX)

bool mcr_password_list_add(struct mcr_password_list *list, const char *text, size_t length,
                           const char *source, struct mcr_error *error)
{
    if (length > LONGEST)
        return MCR_FAIL(error, "a password in %s is longer than %zu bytes", source, LONGEST);
    if (length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        return MCR_FAIL(error, "a password in %s starts with a byte order mark", source);
    if (text[0] == ' ' || text[length - 1] == ' ')
        return MCR_FAIL(error, "a password in %s starts or ends with a space", source);
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)text[i]))
            return MCR_FAIL(error, "a password in %s is not one line of plain text", source);
    if (list->count == MCR_PASSWORD_LIST_MAX)
        return MCR_FAIL(error, "%s has more than %d passwords", source, MCR_PASSWORD_LIST_MAX);
    struct mcr_password *password = &list->each[list->count++];
    *password = (struct mcr_password){.length = length};
    memcpy(password->bytes, text, length);
    return true;
}

static bool add_lines(struct mcr_password_list *list, const char *text, size_t size,
                      const char *path, struct mcr_error *error)
{
    for (size_t start = 0, end; start < size; start = end + 1) {
        for (end = start; end < size && text[end] != '\n' && text[end] != '\r';)
            end++;
        if (end > start && !mcr_password_list_add(list, text + start, end - start, path, error))
            return false;
    }
    /* A line that was meant as a comment must not open the door. */
    for (size_t i = 0; list->count > 1 && i < list->count; i++)
        if (list->each[i].bytes[0] == '#')
            return MCR_FAIL(error, "a line of %s starts with #, but the file can have no comments",
                            path);
    if (size == FILE_SIZE_MAX)
        return MCR_FAIL(error, "the password file %s is too long", path);
    return list->count > 0 || MCR_FAIL(error, "the password file %s is empty", path);
}

bool mcr_password_list_read(struct mcr_password_list *list, const char *path,
                            struct mcr_error *error)
{
    char text[FILE_SIZE_MAX];
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, sizeof text, file) : 0;
    bool ok =
        (file && !ferror(file)) || MCR_FAIL(error, "cannot read the password file %s: %m", path);
    if (file)
        (void)fclose(file);
    return ok && add_lines(list, text, size, path, error);
}

bool mcr_password_read(struct mcr_password *password, const char *path, struct mcr_error *error)
{
    struct mcr_password_list list = {0};
    bool ok = mcr_password_list_read(&list, path, error);
    *password = list.each[0];
    return ok;
}

bool mcr_password_matches(const struct mcr_password *password, const char *guess, size_t length)
{
    volatile size_t difference = length ^ password->length;
    for (size_t i = 0; i < MIN(length, (size_t)MCR_PASSWORD_MAX); i++)
        difference |= (unsigned char)(guess[i] ^ password->bytes[i]);
    return password->length == 0 || difference == 0;
}

static bool is_listed(const struct mcr_password_list *list, const char *guess, size_t length)
{
    bool is_found = false;
    for (size_t i = 0; i < list->count; i++)
        is_found |= mcr_password_matches(&list->each[i], guess, length);
    return is_found;
}

enum mcr_rights mcr_passwords_check(const struct mcr_passwords *passwords, const char *guess,
                                    size_t length)
{
    bool may_write = is_listed(&passwords->writers, guess, length);
    bool may_read = is_listed(&passwords->readers, guess, length);
    if (may_write || passwords->writers.count == 0)
        return MCR_RIGHTS_ALL;
    return may_read ? MCR_RIGHTS_READ : MCR_RIGHTS_NONE;
}
