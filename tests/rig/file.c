/* The file layer, with failures on demand and a trace. The trace knows a file by its inode. */
#include "disk/file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "faults.h"
#include "trace.h"

RIG_WRAP(mcr_file_create);
RIG_WRAP(mcr_file_open);
RIG_WRAP(mcr_file_size);
RIG_WRAP(mcr_file_read);
RIG_WRAP(mcr_file_write);
RIG_WRAP(mcr_file_reserve);
RIG_WRAP(mcr_file_truncate);
RIG_WRAP(mcr_file_sync);
RIG_WRAP(mcr_file_sync_directory);
RIG_WRAP(mcr_file_rename);
RIG_WRAP(mcr_file_link);
RIG_WRAP(mcr_file_remove);

static struct stat status_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status : (struct stat){0};
}

static uint64_t inode(int fd)
{
    return status_of(fd).st_ino;
}

int __wrap_mcr_file_create(const char *path)
{
    int fd = rig_fails(RIG_NAME, EIO) ? -1 : __real_mcr_file_create(path);
    if (fd >= 0)
        rig_trace(NULL, 0, "create %s %" PRIu64, basename(path), inode(fd));
    return fd;
}

int __wrap_mcr_file_open(const char *path, bool writable)
{
    return rig_fails(RIG_READ, EIO) ? -1 : __real_mcr_file_open(path, writable);
}

bool __wrap_mcr_file_size(int fd, uint64_t *size)
{
    return !rig_fails(RIG_READ, EIO) && __real_mcr_file_size(fd, size);
}

bool __wrap_mcr_file_read(int fd, void *bytes, size_t length, uint64_t offset)
{
    return !rig_fails(RIG_READ, EIO) && __real_mcr_file_read(fd, bytes, length, offset);
}

/* A write that fails gets half way. */
bool __wrap_mcr_file_write(int fd, const void *bytes, size_t length, uint64_t offset)
{
    bool grows = offset + length > (uint64_t)status_of(fd).st_size;
    int cause = grows ? ENOSPC : EIO;
    bool fails = rig_fails(grows ? RIG_GROW : RIG_WRITE, cause);
    size_t done = fails ? length / 2 : length;
    if (!__real_mcr_file_write(fd, bytes, done, offset))
        return false;
    rig_trace(bytes, done, "write %" PRIu64 " %" PRIu64, inode(fd), offset);
    if (fails)
        errno = cause;
    return !fails;
}

bool __wrap_mcr_file_reserve(int fd, uint64_t offset, uint64_t length)
{
    if (rig_fails(RIG_GROW, ENOSPC) || !__real_mcr_file_reserve(fd, offset, length))
        return false;
    rig_trace(NULL, 0, "resize %" PRIu64 " %jd", inode(fd), (intmax_t)status_of(fd).st_size);
    return true;
}

bool __wrap_mcr_file_truncate(int fd, uint64_t size)
{
    if (rig_fails(RIG_WRITE, EIO) || !__real_mcr_file_truncate(fd, size))
        return false;
    rig_trace(NULL, 0, "resize %" PRIu64 " %" PRIu64, inode(fd), size);
    return true;
}

/* A sync covers what came before its start, once it has ended. The directory is number 0. */
static bool traced_sync(bool (*real_sync)(int), int fd, uint64_t number)
{
    rig_trace(NULL, 0, "syncing %" PRIu64, number);
    bool ok = !rig_fails(RIG_SYNC, EIO) && real_sync(fd);
    rig_trace(NULL, 0, "%s %" PRIu64, ok ? "synced" : "unsynced", number);
    return ok;
}

bool __wrap_mcr_file_sync(int fd)
{
    return traced_sync(__real_mcr_file_sync, fd, inode(fd));
}

bool __wrap_mcr_file_sync_directory(int fd)
{
    return traced_sync(__real_mcr_file_sync_directory, fd, 0);
}

bool __wrap_mcr_file_rename(const char *from, const char *to)
{
    if (rig_fails(RIG_RENAME, EIO) || !__real_mcr_file_rename(from, to))
        return false;
    rig_trace(NULL, 0, "rename %s %s", basename(from), basename(to));
    return true;
}

bool __wrap_mcr_file_link(const char *from, const char *to)
{
    if (rig_fails(RIG_NAME, EIO) || !__real_mcr_file_link(from, to))
        return false;
    rig_trace(NULL, 0, "link %s %s", basename(from), basename(to));
    return true;
}

bool __wrap_mcr_file_remove(const char *path)
{
    if (rig_fails(RIG_NAME, EIO) || !__real_mcr_file_remove(path))
        return false;
    rig_trace(NULL, 0, "remove %s", basename(path));
    return true;
}
