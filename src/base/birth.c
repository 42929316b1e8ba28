#include "base/birth.h"

#include <assert.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's struct statx and STATX_BTIME, which musl declares only from 1.2.5 on. */
struct status {
    char before[80];
    int64_t birth_seconds;
    uint32_t birth_nanoseconds;
    char after[164];
};
static_assert(sizeof(struct status) == 256, "the kernel fills in this many bytes");

#define WANTS_BIRTH 0x800

struct timespec mcr_birth_time(const char *path)
{
    struct status status = {0};
    (void)syscall(SYS_statx, AT_FDCWD, path, 0, WANTS_BIRTH, &status);
    return (struct timespec){status.birth_seconds, status.birth_nanoseconds};
}
