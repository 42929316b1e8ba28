#include "disk/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int mcr_file_create(const char *path)
{
    unlink(path);
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

int mcr_file_open(const char *path, bool writable)
{
    /* O_NONBLOCK means nothing to a file, and keeps a named pipe from hanging the start. */
    return open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);
}

void mcr_file_close(int fd)
{
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
}

bool mcr_file_size(int fd, uint64_t *size)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    *size = (uint64_t)status.st_size;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status.st_mode);
}

struct mcr_file_stamp mcr_file_stamp(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (struct mcr_file_stamp){0};
    /* A file may have any time, so this is allowed to wrap around. */
    uint64_t modified = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
    return (struct mcr_file_stamp){status.st_ino, (uint64_t)status.st_size, modified};
}

bool mcr_file_has_stamp(const char *path, struct mcr_file_stamp stamp)
{
    struct mcr_file_stamp found = mcr_file_stamp(path);
    return found.inode != 0 && found.inode == stamp.inode && found.size == stamp.size &&
           found.modified == stamp.modified;
}

bool mcr_file_is_named(int fd, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

bool mcr_file_read(int fd, void *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(fd, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (count == 0)
            errno = ENODATA;
        if (count <= 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

bool mcr_file_write(int fd, const void *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t count =
            pwrite(fd, (const char *)bytes + done, length - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

bool mcr_file_reserve(int fd, uint64_t offset, uint64_t length)
{
    do
        errno = posix_fallocate(fd, (off_t)offset, (off_t)length);
    while (errno == EINTR);
    return errno == 0;
}

bool mcr_file_truncate(int fd, uint64_t size)
{
    return ftruncate(fd, (off_t)size) == 0;
}

void mcr_file_write_back(int fd, uint64_t offset, uint64_t length)
{
    sync_file_range(fd, (off_t)offset, (off_t)length, SYNC_FILE_RANGE_WRITE);
}

void mcr_file_evict(int fd, uint64_t start, uint64_t end)
{
    if (start < end)
        posix_fadvise(fd, (off_t)start, (off_t)(end - start), POSIX_FADV_DONTNEED);
}

bool mcr_file_sync(int fd)
{
    return fdatasync(fd) == 0;
}

bool mcr_file_sync_directory(int fd)
{
    return fsync(fd) == 0;
}

bool mcr_file_rename(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

bool mcr_file_link(const char *from, const char *to)
{
    return link(from, to) == 0;
}

bool mcr_file_remove(const char *path)
{
    return unlink(path) == 0 || errno == ENOENT;
}
