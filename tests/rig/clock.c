/*
 * A wall clock that a test sets. MCR_RIG_CLOCK names a file that holds the time in milliseconds
 * as one native int64_t. Without that variable the real clock runs.
 */
#include <err.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int64_t __real_mcr_clock_wall_ms(void);
int64_t __wrap_mcr_clock_wall_ms(void);

static _Atomic int64_t *test_time_ms;

__attribute__((constructor)) static void map_clock_file(void)
{
    const char *path = getenv("MCR_RIG_CLOCK");
    if (!path)
        return;

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        err(EXIT_FAILURE, "cannot open %s", path);
    void *mapping = mmap(NULL, sizeof *test_time_ms, PROT_READ, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map %s", path);
    close(fd);
    test_time_ms = mapping;
}

int64_t __wrap_mcr_clock_wall_ms(void)
{
    return test_time_ms ? atomic_load(test_time_ms) : __real_mcr_clock_wall_ms();
}
