#include "replication/role.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "disk/file.h"

#define NO_PEER "none"

enum {
    FILE_SIZE_MAX = 1024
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

static bool parse_peer(struct mcr_peer *peer, const char *text)
{
    return strcmp(text, NO_PEER) == 0 || mcr_peer_parse(peer, text);
}

static struct mcr_peer_text format_peer(const struct mcr_peer *peer)
{
    return peer->port ? mcr_peer_format(peer) : (struct mcr_peer_text){NO_PEER};
}

static bool parse(struct mcr_role *role, const char *text)
{
    struct mcr_peer_text primary;
    struct mcr_peer_text self;
    char term[20];
    char flags[3][2];
    if (sscanf(
            text,
            "primary %270s self %270s term %19[0-9] ordered %1[01] synced %1[01] gives-way %1[01]",
            primary.text, self.text, term, flags[0], flags[1], flags[2]) != 6)
        return false;
    role->term = strtoull(term, NULL, 10);
    role->is_ordered = flags[0][0] == '1';
    role->has_synced = flags[1][0] == '1';
    role->gives_way = flags[2][0] == '1';
    return parse_peer(&role->primary, primary.text) && parse_peer(&role->self, self.text);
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
                           "%s is damaged. Remove it, and start with --replica-of unless this "
                           "daemon is the primary",
                           path.text));
}

static size_t format(const struct mcr_role *role, char text[FILE_SIZE_MAX])
{
    struct mcr_peer_text primary = format_peer(&role->primary);
    struct mcr_peer_text self = format_peer(&role->self);
    return (size_t)snprintf(
        text, FILE_SIZE_MAX,
        "primary %s\nself %s\nterm %" PRIu64 "\nordered %d\nsynced %d\ngives-way %d\n",
        primary.text, self.text, role->term, role->is_ordered, role->has_synced, role->gives_way);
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
