#include "base/descriptors.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

static void close_unless_kept(long fd, int kept)
{
    if (fd > STDERR_FILENO && fd != kept)
        close((int)fd);
}

/* The limit on descriptors can be a billion, so trying each number is only for want of /proc. */
void mcr_descriptors_close_others(int kept)
{
    /* The list needs a descriptor itself, and all may be in use. */
    close(kept == STDERR_FILENO + 1 ? kept + 1 : STDERR_FILENO + 1);
    DIR *list = opendir("/proc/self/fd");
    if (!list) {
        for (long fd = sysconf(_SC_OPEN_MAX); fd > 0; fd--)
            close_unless_kept(fd, kept);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(list));) {
        long fd = strtol(entry->d_name, NULL, 10);
        if (fd != dirfd(list))
            close_unless_kept(fd, kept);
    }
    closedir(list);
}
