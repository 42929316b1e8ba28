#include "disk/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "disk/file.h"
#include "disk/format/header.h"

/*
 * The first byte of the lock file is locked by the process, and dies with it. The second is locked
 * by the open file, which a snapshot child shares: a new daemon waits there for an orphan to die.
 */
static bool lock(int fd)
{
    struct flock owner = {.l_type = F_WRLCK, .l_start = 0, .l_len = 1};
    struct flock family = {.l_type = F_WRLCK, .l_start = 1, .l_len = 1};
    return fcntl(fd, F_SETLK, &owner) == 0 && fcntl(fd, F_OFD_SETLKW, &family) == 0;
}

/* The last owner removes the file as it stops, perhaps after we have opened it. */
static bool is_still_named(int fd)
{
    struct stat status;
    return fstat(fd, &status) != 0 || status.st_nlink > 0;
}

static bool take_lock(struct mcr_claim *claim, struct mcr_error *error)
{
    const struct mcr_paths *paths = &claim->paths;
    for (;;) {
        claim->lock_fd = open(paths->lock.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (claim->lock_fd < 0)
            return MCR_FAIL(error, "cannot write in the data directory %s: %s: %m",
                            paths->directory.text, paths->lock.text);
        bool locked = lock(claim->lock_fd);
        if (locked && is_still_named(claim->lock_fd))
            return true;
        mcr_file_close(claim->lock_fd);
        if (!locked && (errno == EAGAIN || errno == EACCES))
            return MCR_FAIL(error, "%s is in use by another memcounter; stop that one first",
                            paths->data);
        if (!locked)
            return MCR_FAIL(error, "cannot lock %s: %m", paths->lock.text);
    }
}

bool mcr_claim_take(struct mcr_claim *claim, const char *data, struct mcr_error *error)
{
    if (!mcr_paths_init(&claim->paths, data, error))
        return false;
    const char *directory = claim->paths.directory.text;
    /* A lock file that a crash left behind would open even where nothing can be created. */
    if (eaccess(directory, W_OK) != 0)
        return MCR_FAIL(error, "cannot write in the data directory %s: %m", directory);
    claim->directory_fd = mcr_file_open(directory, false);
    if (claim->directory_fd < 0)
        return MCR_FAIL(error, "cannot open the data directory %s: %m", directory);
    claim->home = mcr_paths_home(&claim->paths);
    if (take_lock(claim, error))
        return true;
    mcr_file_close(claim->directory_fd);
    return false;
}

void mcr_claim_release(struct mcr_claim *claim)
{
    unlink(claim->paths.lock.text);
    mcr_file_close(claim->lock_fd);
    mcr_file_close(claim->directory_fd);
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
    int fd = mcr_file_open(path, true);
    bool ok =
        fd >= 0 && mcr_file_write(fd, home, sizeof home, MCR_HEADER_HOME) && mcr_file_sync(fd);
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
