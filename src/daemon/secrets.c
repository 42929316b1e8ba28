#include "daemon/secrets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"

static bool read_file(struct mcr_password_list *list, const char *path, struct mcr_error *error)
{
    if (!path)
        return true;
    list->count = 0;
    return mcr_password_list_read(list, path, error);
}

static bool read_files(struct mcr_secrets *secrets, struct mcr_error *error)
{
    struct mcr_passwords *passwords = &secrets->passwords;
    if (!read_file(&passwords->writers, secrets->writers_file, error) ||
        !read_file(&passwords->readers, secrets->readers_file, error))
        return false;
    if (passwords->readers.count > 0 && passwords->writers.count == 0)
        return MCR_FAIL(error, "--read-password-file needs a password for writers too, or anyone "
                               "could write: give --password-file or " MCR_PASSWORD_VARIABLE);
    for (size_t i = 0; i < passwords->readers.count; i++) {
        const struct mcr_password *reader = &passwords->readers.each[i];
        if (mcr_passwords_check(passwords, reader->bytes, reader->length) == MCR_RIGHTS_ALL)
            return MCR_FAIL(error, "a password in %s is also one that can write",
                            secrets->readers_file);
    }
    return true;
}

bool mcr_secrets_load(struct mcr_secrets *secrets, struct mcr_error *error)
{
    char *variable = getenv(MCR_PASSWORD_VARIABLE);
    size_t length = variable ? strlen(variable) : 0;
    /* A secret that was made from a file often keeps its line ending. */
    size_t trimmed = length;
    while (trimmed > 0 && strchr("\r\n", variable[trimmed - 1]))
        trimmed--;
    bool ok = trimmed == 0 || secrets->writers_file ||
              mcr_password_list_add(&secrets->passwords.writers, variable, trimmed,
                                    MCR_PASSWORD_VARIABLE, error);
    if (variable) {
        explicit_bzero(variable, length);
        unsetenv(MCR_PASSWORD_VARIABLE);
    }
    return ok && read_files(secrets, error);
}

/* Reading a pipe or a terminal again could stop the loop for good. */
static bool can_reread(const char *path, struct mcr_error *error)
{
    struct stat status;
    return !path || stat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           MCR_FAIL(error, "%s is not a regular file", path);
}

void mcr_secrets_reload(struct mcr_secrets *secrets)
{
    if (!secrets->writers_file && !secrets->readers_file)
        return;
    struct mcr_secrets fresh = *secrets;
    struct mcr_error error;
    if (!can_reread(fresh.writers_file, &error) || !can_reread(fresh.readers_file, &error) ||
        !read_files(&fresh, &error)) {
        mcr_log(LOG_ERR, "the passwords stay as they were: %s", error.text);
        return;
    }
    *secrets = fresh;
    mcr_log(LOG_INFO, "read the passwords again: %zu can write, and %zu can only read",
            fresh.passwords.writers.count, fresh.passwords.readers.count);
}
