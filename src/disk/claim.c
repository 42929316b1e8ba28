#include "disk/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/bytes.h"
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
        usleep(arc4random_uniform(PAUSE_MAX));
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
static bool lock_directory(const struct mcr_claim *claim, bool may_wait, struct mcr_error *error)
{
    const struct mcr_paths *paths = &claim->paths;
    const char *name = mcr_paths_name(paths);
    off_t byte = (off_t)(XXH3_64bits(name, strlen(name)) >> 3) * 2;
    if (older_daemon_has(paths))
        errno = EAGAIN;
    else if (lock(claim->owner_fd, byte, may_wait ? OWNER_TRIES : 1) &&
             lock(claim->directory_fd, byte + 1, may_wait ? UINT_MAX : 1))
        return true;
    if (errno == EAGAIN)
        return MCR_FAIL(error, "%s is in use by another memcounter; stop that one first",
                        paths->data);
    return MCR_FAIL(error, "cannot lock the data directory %s: %m", paths->directory.text);
}

static bool take(struct mcr_claim *claim, const char *data, bool may_wait, struct mcr_error *error)
{
    if (!mcr_paths_init(&claim->paths, data, error))
        return false;
    const char *directory = claim->paths.directory.text;
    if (eaccess(directory, W_OK) != 0)
        return MCR_FAIL(error, "cannot write in the data directory %s: %m", directory);
    claim->home = mcr_paths_home(&claim->paths);
    claim->owner_fd = mcr_file_open(directory, false);
    claim->directory_fd = claim->owner_fd < 0 ? -1 : mcr_file_open(directory, false);
    if (claim->directory_fd < 0)
        mcr_error_set(error, "cannot open the data directory %s: %m", directory);
    else if (lock_directory(claim, may_wait, error))
        return true;
    mcr_claim_release(claim);
    return false;
}

bool mcr_claim_take(struct mcr_claim *claim, const char *data, struct mcr_error *error)
{
    return take(claim, data, true, error);
}

bool mcr_claim_move(struct mcr_claim *claim, const char *data, struct mcr_error *error)
{
    struct mcr_claim other;
    if (!take(&other, data, false, error))
        return false;
    mcr_claim_release(claim);
    *claim = other;
    return true;
}

void mcr_claim_release(struct mcr_claim *claim)
{
    mcr_file_close(claim->directory_fd);
    mcr_file_close(claim->owner_fd);
}

bool mcr_claim_sync_directory(const struct mcr_claim *claim, struct mcr_error *error)
{
    return mcr_file_sync_directory(claim->directory_fd) ||
           MCR_FAIL(error, "cannot sync the directory %s: %m", claim->paths.directory.text);
}

bool mcr_claim_set_home(const struct mcr_claim *claim, const char *path, struct mcr_error *error)
{
    char home[sizeof claim->home];
    mcr_store64(home, claim->home);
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

bool mcr_claim_install(const struct mcr_claim *claim, const char *path, struct mcr_error *error)
{
    const char *temporary = claim->paths.temporary.text;
    if (mcr_file_rename(temporary, path))
        return mcr_claim_sync_directory(claim, error);
    mcr_error_set(error, "cannot rename %s to %s: %m", temporary, path);
    mcr_file_remove(temporary);
    return false;
}
