/* The backup action: a full copy from a running daemon, as a replica would get it. */
#include <event2/event.h>
#include <inttypes.h>
#include <stdio.h>

#include "disk/file.h"
#include "replication/wire/link.h"
#include "tool/tool.h"

/* The daemon speaks several times a second, even while it writes the snapshot. */
#define SILENCE_MAX (60 * MCR_SECOND)

static const struct timeval heartbeat = {.tv_sec = 1};

struct download {
    struct mcr_link link;
    const char *path;
    int fd;
    uint64_t size;
    bool has_asked;
    bool is_whole;
};

static void take_messages(struct download *download)
{
    struct mcr_link *link = &download->link;
    struct mcr_greeting answer;
    if (!download->has_asked && mcr_link_await_greeting(link, &answer)) {
        mcr_link_say(link, MCR_SAY_COPY, "", 0);
        download->has_asked = true;
    }
    for (struct mcr_received message; download->has_asked && mcr_link_peek(link, &message);) {
        size_t length = (size_t)(message.payload.end - message.payload.at);
        download->is_whole |= message.type == MCR_SAY_END;
        if (message.type == MCR_SAY_PART) {
            if (!mcr_file_write(download->fd, message.payload.at, length, download->size)) {
                mcr_link_fail(link, "cannot write %s: %m", download->path);
                return;
            }
            download->size += length;
        }
        mcr_link_take(link, &message);
    }
    if (download->has_asked && mcr_clock_steady() - link->spoke_at > MCR_SECOND)
        mcr_link_say(link, MCR_SAY_BUSY, "", 0);
    mcr_link_expect_word(link, SILENCE_MAX);
}

static void do_nothing(MCR_UNUSED evutil_socket_t fd, MCR_UNUSED short events,
                       MCR_UNUSED void *context)
{
}

static bool receive(struct download *download, const struct mcr_peer *daemon,
                    const struct mcr_password *password, struct mcr_error *error)
{
    struct mcr_link *link = &download->link;
    struct mcr_dialer dialer = {.base = event_base_new(), .password = password};
    if (!dialer.base)
        return MCR_FAIL(error, "out of memory or descriptors");
    struct event alarm;
    event_assign(&alarm, dialer.base, -1, EV_PERSIST, do_nothing, NULL);
    event_add(&alarm, &heartbeat);
    mcr_link_dial(link, &dialer, daemon);
    mcr_link_greet(link,
                   &(struct mcr_greeting){.purpose = MCR_TO_LOOK, .format = MCR_FORMAT_VERSION});
    for (mcr_link_flush(link); !download->is_whole && !link->has_failed; mcr_link_flush(link)) {
        event_base_loop(dialer.base, EVLOOP_ONCE);
        take_messages(download);
    }
    struct mcr_peer_text name = mcr_peer_format(daemon);
    if (!download->is_whole)
        mcr_error_set(error, "no backup from %s: %s", name.text, link->failure.text);
    mcr_link_close(link);
    event_del(&alarm);
    event_base_free(dialer.base);
    return download->is_whole;
}

/* The file gets its name only once all of it has been read back, and synced. */
static bool back_up(const struct mcr_directory *directory, const struct mcr_peer *daemon,
                    const struct mcr_password *password, struct mcr_load *load)
{
    static const char no_home[MCR_HEADER_SIZE - MCR_HEADER_HOME];
    const char *path = directory->paths.temporary.text;
    struct download download = {.path = path, .fd = mcr_file_create(path)};
    bool ok = (download.fd >= 0 || MCR_FAIL(load->error, "cannot create %s: %m", path)) &&
              receive(&download, daemon, password, load->error) &&
              ((mcr_file_write(download.fd, no_home, sizeof no_home, MCR_HEADER_HOME) &&
                mcr_file_sync(download.fd)) ||
               MCR_FAIL(load->error, "cannot write %s: %m", path)) &&
              mcr_load_snapshot(load, path) &&
              mcr_directory_install(directory, directory->paths.data, load->error);
    mcr_file_close(download.fd);
    if (!ok)
        mcr_file_remove(path);
    return ok;
}

bool mcr_tool_backup(struct mcr_load *load, char **arguments)
{
    struct mcr_peer daemon;
    struct mcr_password password = {0};
    struct mcr_directory directory;
    if (!mcr_peer_parse(&daemon, arguments[0]))
        return MCR_FAIL(load->error, "bad address \"%s\": expected HOST:PORT, of a Redis port",
                        arguments[0]);
    if ((arguments[2] && !mcr_password_read(&password, arguments[2], load->error)) ||
        !mcr_tool_lock_new(&directory, arguments[1], load->error))
        return false;
    bool ok = back_up(&directory, &daemon, &password, load);
    mcr_directory_unlock(&directory);
    if (ok)
        printf("backed up %" PRIu64 " counters from %s to %s\n",
               mcr_store_totals(load->store).counters, arguments[0], arguments[1]);
    return ok;
}
