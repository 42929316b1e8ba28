#include "shared.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *__real_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset);

void *rig_map_shared(const char *variable, size_t size)
{
    const char *path = getenv(variable);
    if (!path)
        return NULL;

    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        err(EXIT_FAILURE, "cannot open %s", path);
    void *mapping = __real_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map %s", path);
    close(fd);
    return mapping;
}
