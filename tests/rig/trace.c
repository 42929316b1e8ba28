#include "trace.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "faults.h"

RIG_WRAP(send);

void rig_trace(const void *bytes, size_t length, const char *format, ...)
{
    const char *path = getenv("MCR_RIG_TRACE");
    if (!path)
        return;
    int cause = errno;
    char line[3 * NAME_MAX];
    size_t used = (size_t)snprintf(line, sizeof line, "%zu ", length);
    va_list arguments;
    va_start(arguments, format);
    used += (size_t)vsnprintf(line + used, sizeof line - used, format, arguments);
    va_end(arguments);
    line[used++] = '\n';

    /* Opened each time, since the snapshot child closes what it inherits. */
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    const struct iovec parts[] = {{line, used}, {(void *)bytes, length}};
    if (fd < 0 || writev(fd, parts, 2) != (ssize_t)(used + length))
        err(EXIT_FAILURE, "cannot write %s", path);
    close(fd);
    errno = cause;
}

ssize_t __wrap_send(int fd, const void *bytes, size_t length, int flags)
{
    rig_trace(bytes, length, "send");
    return __real_send(fd, bytes, length, flags);
}
