#include "disk/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "base/random.h"
#include "disk/file.h"
#include "disk/format/header.h"

enum {
    OWNER_TRIES = 10,
    PAUSE_MAX = 10000, /* microseconds */
};

static bool others_have_lock(int fd, off_t byte)
{
    struct flock probe = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(fd, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

/*
 * A directory takes only shared locks, so we take one and then look for another's. Two that come at
 * the same moment both step back, and try again after a pause of random length. Fails with EAGAIN
 * if the byte stays locked.
 */
static bool lock(int fd, off_t byte, unsigned tries)
{
    for (;;) {
        struct flock range = {.l_type = F_RDLCK, .l_start = byte, .l_len = 1};
        if (fcntl(fd, F_OFD_SETLK, &range) != 0)
            return false;
        if (!others_have_lock(fd, byte))
            return true;
        range.l_type = F_UNLCK;
        (void)fcntl(fd, F_OFD_SETLK, &range);
        errno = EAGAIN;
        if (--tries == 0)
            return false;
        usleep((unsigned)(mcr_random() % PAUSE_MAX));
    }
}

/* A daemon of version 1.0 locks the first byte of F.lock instead, and may be running still. */
static bool older_daemon_has(const struct mcr_paths *paths)
{
    struct mcr_path path;
    (void)snprintf(path.text, sizeof path.text, "%s.lock", paths->data);
    int fd = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_locked = fd >= 0 && others_have_lock(fd, 0);
    mcr_file_close(fd);
    return is_locked;
}

/*
 * Each data file in a directory has two bytes of its own, by a hash of its name. The second is
 * where a new daemon waits for the snapshot child of a dead one to go.
 */
static bool lock_directory(const struct mcr_directory *directory, bool may_wait,
                           struct mcr_error *error)
{
    const struct mcr_paths *paths = &directory->paths;
    const char *name = mcr_paths_name(paths);
    off_t byte = (off_t)(XXH3_64bits(name, strlen(name)) >> 3) * 2;
    if (older_daemon_has(paths))
        errno = EAGAIN;
    else if (lock(directory->owner_fd, byte, may_wait ? OWNER_TRIES : 1) &&
             lock(directory->fd, byte + 1, may_wait ? UINT_MAX : 1))
        return true;
    if (errno == EAGAIN)
        return MCR_FAIL(error, "%s is in use by another memcounter; stop that one first",
                        paths->data);
    return MCR_FAIL(error, "cannot lock the data directory %s: %m", paths->directory.text);
}

static bool take(struct mcr_directory *directory, const char *data, bool may_wait,
                 struct mcr_error *error)
{
    if (!mcr_paths_init(&directory->paths, data, error))
        return false;
    const char *path = directory->paths.directory.text;
    if (eaccess(path, W_OK) != 0)
        return MCR_FAIL(error, "cannot write in the data directory %s: %m", path);
    directory->home = mcr_paths_home(&directory->paths);
    directory->owner_fd = mcr_file_open(path, false);
    directory->fd = directory->owner_fd < 0 ? -1 : mcr_file_open(path, false);
    if (directory->fd < 0)
        mcr_error_set(error, "cannot open the data directory %s: %m", path);
    else if (lock_directory(directory, may_wait, error))
        return true;
    mcr_directory_unlock(directory);
    return false;
}

bool mcr_directory_lock(struct mcr_directory *directory, const char *data, struct mcr_error *error)
{
    return take(directory, data, true, error);
}

bool mcr_directory_move_lock(struct mcr_directory *directory, const char *data,
                             struct mcr_error *error)
{
    struct mcr_directory other;
    if (!take(&other, data, false, error))
        return false;
    mcr_directory_unlock(directory);
    *directory = other;
    return true;
}

void mcr_directory_unlock(struct mcr_directory *directory)
{
    mcr_file_close(directory->fd);
    mcr_file_close(directory->owner_fd);
}

bool mcr_directory_sync(const struct mcr_directory *directory, struct mcr_error *error)
{
    return mcr_file_sync_directory(directory->fd) ||
           MCR_FAIL(error, "cannot sync the directory %s: %m", directory->paths.directory.text);
}

bool mcr_directory_set_home(const struct mcr_directory *directory, const char *path,
                            struct mcr_error *error)
{
    char home[sizeof directory->home];
    mcr_store64(home, directory->home);
    struct stat before;
    int fd = mcr_file_open(path, true);
    bool ok = fd >= 0 && fstat(fd, &before) == 0;
    if (ok) {
        ok = mcr_file_write(fd, home, sizeof home, MCR_HEADER_HOME) && mcr_file_sync(fd);
        int cause = errno;
        futimens(fd, (struct timespec[]){before.st_atim, before.st_mtim});
        errno = cause;
    }
    mcr_file_close(fd);
    return ok || MCR_FAIL(error, "cannot write to %s: %m", path);
}

bool mcr_directory_install(const struct mcr_directory *directory, const char *path,
                           struct mcr_error *error)
{
    const char *temporary = directory->paths.temporary.text;
    if (mcr_file_rename(temporary, path))
        return mcr_directory_sync(directory, error);
    mcr_error_set(error, "cannot rename %s to %s: %m", temporary, path);
    mcr_file_remove(temporary);
    return false;
}
