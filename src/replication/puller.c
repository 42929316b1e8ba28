#include "replication/puller.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/systemd.h"
#include "disk/file.h"
#include "disk/format/layout.h"
#include "disk/full_copy.h"
#include "disk/load/replay.h"

enum {
    WRITE_BACK_SIZE = 1 << 20
};

#define SILENCE_MAX (5 * MCR_SECOND)

static struct mcr_path copy_path(const struct mcr_puller *puller)
{
    struct mcr_path path;
    (void)snprintf(path.text, sizeof path.text, "%s.copy",
                   mcr_database_directory(puller->node->database)->paths.data);
    return path;
}

static void drop_copy(struct mcr_puller *puller)
{
    struct mcr_path path = copy_path(puller);
    mcr_file_close(puller->copy_fd);
    mcr_file_remove(path.text);
    puller->copy_fd = -1;
    puller->copy_size = puller->written_back = 0;
}

void mcr_puller_begin(struct mcr_puller *puller, struct mcr_node *node, struct mcr_link *link,
                      enum mcr_relation relation, uint64_t head)
{
    bool is_empty = relation == MCR_UNRELATED && !mcr_node_has_counters(node);
    *puller = (struct mcr_puller){.node = node,
                                  .link = link,
                                  .sets_aside = relation != MCR_PREFIX && !is_empty,
                                  .needs_copy = relation != MCR_PREFIX,
                                  .copy_fd = -1,
                                  .head = head,
                                  .acked = mcr_node_offset(node)};
    drop_copy(puller); /* one that a crash left */
    if (puller->needs_copy)
        mcr_link_say(link, MCR_SAY_COPY, "", 0);
    else
        mcr_link_say_number(link, MCR_SAY_RESUME, puller->acked);
}

static void give_up(struct mcr_puller *puller, const struct mcr_error *error)
{
    puller->is_blocked = true;
    mcr_link_refuse(puller->link, error->text);
}

static void take_part(struct mcr_puller *puller, struct mcr_source part)
{
    struct mcr_path path = copy_path(puller);
    size_t length = (size_t)(part.end - part.at);
    puller->needs_copy = puller->has_copied = true;
    if (puller->copy_fd < 0)
        puller->copy_fd = mcr_file_create(path.text);
    if (puller->copy_fd < 0 ||
        !mcr_file_write(puller->copy_fd, part.at, length, puller->copy_size)) {
        struct mcr_error error;
        mcr_error_set(&error, "cannot write %s: %m", path.text);
        give_up(puller, &error);
    }
    puller->copy_size += length;
    if (puller->copy_fd >= 0 && puller->copy_size - puller->written_back >= WRITE_BACK_SIZE) {
        mcr_file_write_back(puller->copy_fd, puller->written_back,
                            puller->copy_size - puller->written_back);
        puller->written_back = puller->copy_size;
    }
}

/* The loop stands still for as long as the data needs, which systemd must not take for a hang. */
static bool replace_store(const struct mcr_puller *puller, struct mcr_error *error)
{
    struct mcr_node *node = puller->node;
    struct mcr_path path = copy_path(puller);
    uint64_t watchdog_time = mcr_systemd_watchdog_time();
    if (watchdog_time > 0)
        mcr_systemd_notify("WATCHDOG_USEC=0");
    bool is_replaced = mcr_full_copy_load(node->database, path.text, puller->sets_aside, error);
    if (watchdog_time > 0)
        mcr_systemd_notify("WATCHDOG_USEC=%" PRIu64, watchdog_time);
    node->now = mcr_clock_steady();
    return is_replaced;
}

static void load_copy(struct mcr_puller *puller)
{
    struct mcr_node *node = puller->node;
    struct mcr_error error;
    mcr_backlog_clear(&node->backlog);
    bool is_loaded = replace_store(puller, &error);
    drop_copy(puller);
    if (!is_loaded)
        give_up(puller, &error);
    if (!mcr_node_read_history(node, &error))
        mcr_die("%s", error.text);
    if (!is_loaded)
        return;
    node->copies_loaded++;
    puller->needs_copy = puller->sets_aside = false;
    puller->acked = UINT64_MAX;
    puller->link->heard_at = node->now;
}

static _Noreturn void die_of_stream(const struct mcr_node *node)
{
    mcr_die("the primary's changes after offset %" PRIu64 " do not fit this store or this build. "
            "Move %s and its journals away, and start again for a full copy",
            mcr_node_offset(node), mcr_database_directory(node->database)->paths.data);
}

static void take_record(struct mcr_puller *puller, struct mcr_source record)
{
    struct mcr_history history;
    struct mcr_error error;
    if (!mcr_history_decode(&record, &history))
        die_of_stream(puller->node);
    if (!mcr_node_publish(puller->node, &history, &error))
        give_up(puller, &error);
}

/*
 * False if the changes must wait for keys to expire. Then the store may hold half a request, and
 * the journal gets none of the message until all of it is applied.
 */
static bool take_changes(struct mcr_puller *puller, struct mcr_source changes)
{
    struct mcr_database *database = puller->node->database;
    size_t length = (size_t)(changes.end - changes.at);
    struct mcr_error error;
    if (!mcr_journal_reserve(mcr_database_journal(database), length, &error)) {
        if (puller->applied > 0)
            mcr_die("%s. Stopping; the next start goes on from the files", error.text);
        give_up(puller, &error);
        return true;
    }
    struct mcr_source rest = {changes.at + puller->applied, changes.end};
    int64_t started = mcr_clock_steady();
    if (mcr_replay_lazily(mcr_database_store(database), &rest) != MCR_DECODED)
        die_of_stream(puller->node);
    /* Only removals take over a microsecond for each byte, and they take as long to replay. */
    int64_t spent = mcr_clock_steady() - started;
    if (spent > (int64_t)length + MCR_MILLISECOND / 10)
        mcr_database_add_replay_cost(database, spent);
    puller->applied = rest.at < rest.end ? (size_t)(rest.at - changes.at) : 0;
    mcr_database_set_torn(database, puller->applied > 0);
    if (rest.at < rest.end)
        return false;
    mcr_journal_add_encoded(mcr_database_journal(database), changes.at, length);
    return true;
}

/* A heartbeat that was held up tells too early a time, so one sets the clock back only by 1 ms. */
static void take_head(struct mcr_puller *puller, struct mcr_source payload)
{
    struct mcr_store_clock *clock = &puller->node->clock;
    puller->head = mcr_number_get(&payload);
    uint64_t time = mcr_number_get(&payload);
    if (time == 0 || time > MCR_TIME_MAX || mcr_source_overrun(&payload))
        return;
    int64_t offset = (int64_t)time - mcr_clock_elapsed_ms();
    clock->offset = puller->has_heard_time ? MAX(offset, clock->offset - 1) : offset;
    clock->is_known = puller->has_heard_time = true;
}

/* False if the message must wait. */
static bool take_message(struct mcr_puller *puller, struct mcr_received message)
{
    struct mcr_database *database = puller->node->database;
    bool is_stream = message.type == MCR_SAY_CHANGES && !puller->needs_copy;
    if (is_stream && !mcr_take_record_tag(&message.payload))
        return take_changes(puller, message.payload);
    if (is_stream)
        take_record(puller, message.payload);
    else if (message.type == MCR_SAY_HEAD)
        take_head(puller, message.payload);
    else if (message.type == MCR_SAY_PART)
        take_part(puller, message.payload);
    else if (message.type != MCR_SAY_END || puller->copy_fd < 0)
        mcr_link_refuse(puller->link, "a message came out of turn");
    else if (!mcr_database_may_snapshot(database))
        return false;
    else
        load_copy(puller);
    return true;
}

bool mcr_puller_work(struct mcr_puller *puller)
{
    struct mcr_database *database = puller->node->database;
    struct mcr_received message;
    /* As on a primary, writing waits for a disk that has fallen behind. */
    if (!mcr_database_is_torn(database) && mcr_journal_is_behind(mcr_database_journal(database)))
        return false;
    while (mcr_link_peek(puller->link, &message)) {
        if (!take_message(puller, message))
            return message.type == MCR_SAY_CHANGES;
        mcr_link_take(puller->link, &message);
    }
    mcr_link_expect_word(puller->link, SILENCE_MAX);
    return false;
}

void mcr_puller_acknowledge(struct mcr_puller *puller)
{
    struct mcr_link *link = puller->link;
    uint64_t offset = mcr_node_offset(puller->node);
    bool is_due = puller->node->now - link->spoke_at >= MCR_HEARTBEAT;
    if (!puller->needs_copy && (is_due || offset != puller->acked)) {
        mcr_link_say_number(link, MCR_SAY_ACK, offset);
        puller->acked = offset;
    } else if (is_due) {
        mcr_link_say(link, MCR_SAY_BUSY, "", 0);
    }
    mcr_link_flush(link);
}

void mcr_puller_end(struct mcr_puller *puller)
{
    if (!puller->link)
        return;
    struct mcr_database *database = puller->node->database;
    struct mcr_received message;
    if (mcr_database_is_torn(database) && mcr_link_peek(puller->link, &message))
        while (!take_changes(puller, message.payload))
            mcr_store_tidy(mcr_database_store(database));
    if (puller->copy_fd >= 0)
        drop_copy(puller);
    mcr_database_commit(database);
    *puller = (struct mcr_puller){0};
}

bool mcr_puller_has_reached(const struct mcr_puller *puller, uint64_t offset)
{
    return puller->link && !puller->needs_copy && mcr_node_offset(puller->node) >= offset;
}
