/* Every operation on the data file and the journals. Failure is false or -1, with errno set. */
#ifndef MCR_DISK_FILE_H
#define MCR_DISK_FILE_H

#include "base/compiler.h"

/* A new, empty file that only its owner can read. It replaces any other of that name. */
MCR_CHECKED int mcr_file_create(const char *path);

/* A file or a directory. */
MCR_CHECKED int mcr_file_open(const char *path, bool writable);

void mcr_file_close(int fd);
MCR_CHECKED bool mcr_file_size(int fd, uint64_t *size);

/* Tells a file from any other, and from itself after a write. */
struct mcr_file_stamp {
    uint64_t inode; /* 0 if there is no such file */
    uint64_t size;
    uint64_t modified;
};

struct mcr_file_stamp mcr_file_stamp(const char *path);
bool mcr_file_has_stamp(const char *path, struct mcr_file_stamp stamp);

/* Whether the path leads to the open file or directory. */
bool mcr_file_is_named(int fd, const char *path);

/* These move every byte or fail. */
MCR_CHECKED bool mcr_file_read(int fd, void *bytes, size_t length, uint64_t offset);
MCR_CHECKED bool mcr_file_write(int fd, const void *bytes, size_t length, uint64_t offset);

/* Allocates disk space, growing the file with zeros, so that writing there will not find it full.
 */
MCR_CHECKED bool mcr_file_reserve(int fd, uint64_t offset, uint64_t length);

MCR_CHECKED bool mcr_file_truncate(int fd, uint64_t size);

/* Starts writing a range to the disk, to shorten a later sync. It promises nothing. */
void mcr_file_write_back(int fd, uint64_t offset, uint64_t length);

/* Lets the kernel drop the whole pages between two offsets from its cache. It promises nothing. */
void mcr_file_evict(int fd, uint64_t start, uint64_t end);

/* The first makes a file's bytes survive a power cut, the second the names in a directory. */
MCR_CHECKED bool mcr_file_sync(int fd);
MCR_CHECKED bool mcr_file_sync_directory(int fd);

MCR_CHECKED bool mcr_file_rename(const char *from, const char *to);
MCR_CHECKED bool mcr_file_link(const char *from, const char *to);

/* A file that is not there counts as removed. */
bool mcr_file_remove(const char *path);

#endif
