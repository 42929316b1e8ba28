#include "replication/role.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "disk/file.h"

#define NO_PEER "none"

enum {
    FILE_SIZE_MAX = 2048,
    LINES_OF_2_0_0 = 6
};

enum kind {
    PEER,
    NUMBER,
    FLAG
};

/* The lines of the file, in their order. */
static const struct line {
    const char *name;
    enum kind kind;
    size_t offset;
} lines[] = {
    {"primary", PEER, offsetof(struct mcr_role, primary)},
    {"self", PEER, offsetof(struct mcr_role, self.former_name)},
    {"term", NUMBER, offsetof(struct mcr_role, term)},
    {"ordered", FLAG, offsetof(struct mcr_role, is_ordered)},
    {"synced", FLAG, offsetof(struct mcr_role, has_synced)},
    {"gives-way", FLAG, offsetof(struct mcr_role, gives_way)},
    {"id", NUMBER, offsetof(struct mcr_role, self.id)},
    {"name", PEER, offsetof(struct mcr_role, self.name)},
    {"vote", NUMBER, offsetof(struct mcr_role, vote)},
    {"new", FLAG, offsetof(struct mcr_role, is_new)},
    {"doubted", FLAG, offsetof(struct mcr_role, is_doubted)},
    {"boot", NUMBER, offsetof(struct mcr_role, boot)},
    {"stopped-at", NUMBER, offsetof(struct mcr_role, stopped_at)},
};

static struct mcr_path path_with(const struct mcr_directory *directory, const char *suffix)
{
    struct mcr_path path;
    (void)snprintf(path.text, sizeof path.text, "%s%s", directory->paths.data, suffix);
    return path;
}

struct mcr_path mcr_role_path(const struct mcr_directory *directory)
{
    return path_with(directory, ".role");
}

static bool parse_value(void *field, enum kind kind, const char *text)
{
    if (kind == PEER)
        return strcmp(text, NO_PEER) == 0 || mcr_peer_parse(field, text);
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (kind == NUMBER)
        *(uint64_t *)field = number;
    else
        *(bool *)field = number != 0;
    return *end == '\0' && (kind == NUMBER || number <= 1);
}

static struct mcr_peer_text format_value(const void *field, enum kind kind)
{
    struct mcr_peer_text value = {NO_PEER};
    if (kind != PEER)
        (void)snprintf(value.text, sizeof value.text, "%" PRIu64,
                       kind == NUMBER ? *(const uint64_t *)field : *(const bool *)field);
    else if (((const struct mcr_peer *)field)->port)
        value = mcr_peer_format(field);
    return value;
}

static bool parse(struct mcr_role *role, char *text)
{
    static const char blanks[] = " \t\r\n";
    char *rest;
    for (size_t i = 0; i < MCR_COUNT(lines); i++) {
        const char *name = strtok_r(i == 0 ? text : NULL, blanks, &rest);
        if (!name)
            return i == LINES_OF_2_0_0;
        const char *value = strtok_r(NULL, blanks, &rest);
        if (strcmp(name, lines[i].name) != 0 || !value ||
            !parse_value((char *)role + lines[i].offset, lines[i].kind, value))
            return false;
    }
    return true;
}

bool mcr_role_read(struct mcr_role *role, const struct mcr_directory *directory, bool *exists,
                   struct mcr_error *error)
{
    struct mcr_path path = mcr_role_path(directory);
    *role = (struct mcr_role){0};
    int fd = mcr_file_open(path.text, false);
    *exists = fd >= 0 || errno != ENOENT;
    if (!*exists)
        return true;
    char text[FILE_SIZE_MAX] = "";
    uint64_t size;
    bool ok = (fd >= 0 && mcr_file_size(fd, &size) &&
               mcr_file_read(fd, text, MIN(size, sizeof text - 1), 0)) ||
              MCR_FAIL(error, "cannot read %s: %m", path.text);
    mcr_file_close(fd);
    return ok && (parse(role, text) ||
                  MCR_FAIL(error,
                           "%s is damaged. Remove it, and start with --peers, so that this daemon "
                           "asks the others for its place",
                           path.text));
}

static size_t format(const struct mcr_role *role, char text[FILE_SIZE_MAX])
{
    size_t length = 0;
    for (size_t i = 0; i < MCR_COUNT(lines); i++) {
        struct mcr_peer_text value =
            format_value((const char *)role + lines[i].offset, lines[i].kind);
        length += (size_t)snprintf(text + length, FILE_SIZE_MAX - length, "%s %s\n", lines[i].name,
                                   value.text);
    }
    return length;
}

bool mcr_role_is_stored(const struct mcr_role *role, const struct mcr_directory *directory)
{
    struct mcr_role stored;
    struct mcr_error error;
    bool exists;
    char texts[2][FILE_SIZE_MAX];
    if (!mcr_role_read(&stored, directory, &exists, &error) || !exists)
        return false;
    format(role, texts[0]);
    format(&stored, texts[1]);
    return strcmp(texts[0], texts[1]) == 0;
}

bool mcr_role_write(const struct mcr_role *role, const struct mcr_directory *directory,
                    struct mcr_error *error)
{
    char text[FILE_SIZE_MAX];
    size_t length = format(role, text);
    struct mcr_path path = mcr_role_path(directory);
    struct mcr_path temporary = path_with(directory, ".role.tmp");
    int fd = mcr_file_create(temporary.text);
    bool ok = fd >= 0 && mcr_file_write(fd, text, length, 0) && mcr_file_sync(fd) &&
              mcr_file_rename(temporary.text, path.text);
    if (!ok) {
        mcr_error_set(error, "cannot write %s: %m", path.text);
        mcr_file_remove(temporary.text);
    }
    mcr_file_close(fd);
    return ok && mcr_directory_sync(directory, error);
}
