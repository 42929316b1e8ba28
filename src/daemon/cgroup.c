/*
 * A line of /proc/self/cgroup is ID:CONTROLLERS:PATH, with no controllers in version 2. A container
 * of version 1 sees its full path there, but has only its own group mounted, as the top one.
 */
#include "daemon/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Version 1 writes "none" as a number close to 2^63, and version 2 as "max". */
#define NO_LIMIT ((size_t)1 << 60)

static size_t read_limit(const char *top, const char *group, const char *name)
{
    char path[PATH_MAX];
    char text[32] = "";
    (void)snprintf(path, sizeof path, "%s%s/%s", top, group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NO_LIMIT;
    size_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    (void)fclose(file);
    return limit > 0 ? limit : NO_LIMIT;
}

/* Cuts `group` short as it goes up. */
static size_t lowest_limit(const char *top, char *group, const char *name)
{
    size_t lowest = NO_LIMIT;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        size_t limit = read_limit(top, group, name);
        lowest = MIN(lowest, limit);
    }
    return lowest;
}

static size_t limit_of_line(char *line)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    if (!group)
        return NO_LIMIT;
    if (*controllers == '\0')
        return lowest_limit("/sys/fs/cgroup", group, "memory.max");
    for (const char *each; (each = strsep(&controllers, ","));)
        if (strcmp(each, "memory") == 0)
            return lowest_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
    return NO_LIMIT;
}

size_t mcr_cgroup_memory_limit(void)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return 0;
    size_t lowest = NO_LIMIT;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        size_t limit = limit_of_line(line);
        lowest = MIN(lowest, limit);
    }
    (void)fclose(file);
    return lowest < NO_LIMIT ? lowest : 0;
}
