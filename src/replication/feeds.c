#include "replication/feeds.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "disk/file.h"
#include "disk/format/change.h"

enum {
    /* A feed that has this much unsent gets no more, so a slow one costs no more memory. */
    UNSENT_MAX = 512 << 10,
    PART_SIZE = 128 << 10,
};

/* Long enough for a replica to load a large copy, during which it says nothing. */
#define SILENCE_MAX (120 * MCR_SECOND)
#define GREETING_TIME_MAX (10 * MCR_SECOND)
#define NAME_LEASE (8 * MCR_HEARTBEAT)

void mcr_feeds_adopt(struct mcr_feeds *feeds, int fd)
{
    struct mcr_feed *feed = feeds->count < MCR_COUNT(feeds->all) ? calloc(1, sizeof *feed) : NULL;
    if (!feed) {
        mcr_log_limited(&feeds->log, "refused a replica or a backup: %zu are connected already",
                        feeds->count);
        close(fd);
        return;
    }
    feed->copy_fd = -1;
    mcr_link_adopt(&feed->link, feeds->node->dialer.base, fd);
    feeds->all[feeds->count++] = feed;
}

static void drop(struct mcr_feeds *feeds, size_t index)
{
    struct mcr_feed *feed = feeds->all[index];
    mcr_link_close(&feed->link);
    mcr_file_close(feed->copy_fd);
    free(feed);
    feeds->drops++;
    for (feeds->count--; index < feeds->count; index++)
        feeds->all[index] = feeds->all[index + 1];
}

/* A daemon's new call ends its last. Another's under the same name does so only if that is dead. */
static void end_duplicates(struct mcr_feeds *feeds, struct mcr_feed *feed)
{
    const struct mcr_greeting *greeting = &feed->greeting;
    for (size_t i = 0; i < feeds->count; i++) {
        struct mcr_feed *other = feeds->all[i];
        if (other->state == MCR_FEED_NEW || other->link.has_failed ||
            other->greeting.purpose != greeting->purpose ||
            !mcr_peer_equals(&other->greeting.sender.name, &greeting->sender.name))
            continue;
        if (other->greeting.sender.id != greeting->sender.id &&
            feeds->node->now - other->link.heard_at < NAME_LEASE)
            mcr_link_refuse(&feed->link, MCR_NAME_IS_TAKEN);
        else
            mcr_link_fail(&other->link, "it has called again");
    }
}

static void take_greeting(struct mcr_feeds *feeds, struct mcr_feed *feed, struct mcr_source payload)
{
    struct mcr_greeting *greeting = &feed->greeting;
    struct mcr_address from = {.length = sizeof from.local};
    struct mcr_error error;
    if (!mcr_greeting_decode(payload, greeting, &error)) {
        mcr_link_refuse(&feed->link, error.text);
        return;
    }
    /* A tool announces no name, and nor does a daemon of 2.0.0. */
    if (greeting->sender.name.port == 0) {
        if (getpeername(feed->link.fd, &from.any, &from.length) != 0) {
            mcr_link_fail(&feed->link, "%m");
            return;
        }
        greeting->sender.name = mcr_peer_at(&from, greeting->caller.port);
    }
    if (greeting->purpose != MCR_TO_LOOK) {
        mcr_node_learn_name(feeds->node, &feed->link);
        end_duplicates(feeds, feed);
    }
    feed->state = MCR_FEED_GREETED;
}

void mcr_feeds_answer(struct mcr_feeds *feeds, struct mcr_feed *feed, unsigned more_traits)
{
    struct mcr_greeting answer;
    mcr_node_describe(feeds->node, feed->greeting.purpose, &answer);
    answer.traits |= more_traits;
    answer.caller = feed->greeting.sender.name;
    mcr_link_greet(&feed->link, &answer);
    feed->state = MCR_FEED_ANSWERED;
}

static void begin_streaming(const struct mcr_node *node, struct mcr_feed *feed)
{
    feed->state = MCR_FEED_STREAMING;
    feed->first = feed->next;
    feed->goal = mcr_node_offset(node);
    feed->goal_at = node->now;
}

static void take_ack(const struct mcr_node *node, struct mcr_feed *feed, uint64_t offset)
{
    /* It asked for the stream, and does not know yet that it will get a full copy instead. */
    if (feed->state != MCR_FEED_STREAMING || offset < feed->first)
        return;
    if (offset > feed->next) {
        mcr_link_refuse(&feed->link, "more was acknowledged than was sent");
        return;
    }
    feed->acked = offset;
    if (offset < feed->goal)
        return;
    feed->goal = mcr_node_offset(node);
    feed->synced_at = offset == feed->goal ? node->now : feed->goal_at;
    feed->goal_at = node->now;
}

static bool is_older(const struct mcr_feed *feed)
{
    return feed->greeting.format < MCR_FORMAT_VERSION;
}

static void ask_for_copy(const struct mcr_node *node, struct mcr_feed *feed)
{
    feed->state = is_older(feed) ? MCR_FEED_OUTDATED : MCR_FEED_WANTS_SNAPSHOT;
    feed->told_head_at = is_older(feed) ? node->now : 0;
}

static void resume(const struct mcr_feeds *feeds, struct mcr_feed *feed, uint64_t offset)
{
    const struct mcr_node *node = feeds->node;
    if ((offset != mcr_node_offset(node) && !mcr_backlog_has(&node->backlog, offset)) ||
        (is_older(feed) && offset == feeds->unfit_at)) {
        ask_for_copy(node, feed);
        return;
    }
    struct mcr_peer_text name = mcr_peer_format(&feed->greeting.sender.name);
    mcr_log(LOG_INFO, "%s goes on from offset %" PRIu64, name.text, offset);
    feed->next = offset;
    begin_streaming(node, feed);
    take_ack(node, feed, offset);
}

static void take_message(struct mcr_feeds *feeds, struct mcr_feed *feed,
                         struct mcr_received message)
{
    if (message.type == MCR_SAY_ACK)
        take_ack(feeds->node, feed, mcr_number_get(&message.payload));
    else if (message.type == MCR_SAY_GREETING && feed->state == MCR_FEED_NEW)
        take_greeting(feeds, feed, message.payload);
    else if (message.type == MCR_SAY_RESUME && feed->state == MCR_FEED_ANSWERED)
        resume(feeds, feed, mcr_number_get(&message.payload));
    else if (message.type == MCR_SAY_COPY && feed->state == MCR_FEED_ANSWERED)
        ask_for_copy(feeds->node, feed);
    else if (message.type != MCR_SAY_BUSY)
        mcr_link_refuse(&feed->link, "a message came out of turn");
}

static void log_end(struct mcr_feeds *feeds, const struct mcr_feed *feed)
{
    struct mcr_peer_text name = mcr_peer_format(&feed->greeting.sender.name);
    if (feed->state == MCR_FEED_NEW)
        mcr_log_limited(&feeds->log, "a call for replication failed: %s", feed->link.failure.text);
    else if (feed->greeting.purpose == MCR_TO_FOLLOW && mcr_feed_has_asked(feed))
        mcr_log(LOG_WARNING, "lost the replica %s: %s", name.text, feed->link.failure.text);
    else if (feed->greeting.purpose == MCR_TO_FOLLOW && mcr_node_is_primary(feeds->node))
        mcr_log_limited(&feeds->log, "%s does not follow: %s", name.text, feed->link.failure.text);
}

void mcr_feeds_listen(struct mcr_feeds *feeds)
{
    for (size_t i = feeds->count; i-- > 0;) {
        struct mcr_feed *feed = feeds->all[i];
        for (struct mcr_received message; mcr_link_peek(&feed->link, &message);) {
            mcr_link_take(&feed->link, &message);
            take_message(feeds, feed, message);
        }
        if (feed->state == MCR_FEED_OUTDATED && feeds->node->now - feed->told_head_at > MCR_SECOND)
            mcr_link_refuse(&feed->link, "this data needs a later release; upgrade the caller");
        if (feeds->node->now - feed->link.heard_at > GREETING_TIME_MAX)
            mcr_link_expect_word(&feed->link,
                                 mcr_feed_has_asked(feed) ? SILENCE_MAX : GREETING_TIME_MAX);
        if (feed->link.has_failed) {
            log_end(feeds, feed);
            drop(feeds, i);
        }
    }
}

static bool send_changes(void *context, struct mcr_source changes)
{
    struct mcr_feed *feed = context;
    size_t length = (size_t)(changes.end - changes.at);
    if (is_older(feed) && !mcr_changes_fit_version(changes, feed->greeting.format)) {
        feed->state = MCR_FEED_OUTDATED;
        return false;
    }
    mcr_link_say(&feed->link, MCR_SAY_CHANGES, changes.at, length);
    feed->next += length;
    return !feed->link.has_failed && mcr_link_unsent(&feed->link) < UNSENT_MAX;
}

void mcr_feeds_offer(struct mcr_feeds *feeds, uint64_t start, struct mcr_source changes)
{
    for (size_t i = 0; i < feeds->count; i++) {
        struct mcr_feed *feed = feeds->all[i];
        if (feed->state == MCR_FEED_STREAMING && feed->next == start &&
            mcr_link_unsent(&feed->link) < UNSENT_MAX)
            send_changes(feed, changes);
    }
}

static uint64_t current_generation(const struct mcr_database *database)
{
    return mcr_journal_file(mcr_database_journal(database))->header.lineage.generation;
}

/* A full copy is the data file, so it is a snapshot like any other. All who want one share it. */
static void begin_snapshot(struct mcr_feeds *feeds)
{
    struct mcr_node *node = feeds->node;
    bool is_asked = false;
    bool has_begun = false;
    for (size_t i = 0; i < feeds->count; i++) {
        struct mcr_feed *feed = feeds->all[i];
        /* A replica's copy must have the stream's first epoch in it. */
        if (feed->state != MCR_FEED_WANTS_SNAPSHOT ||
            (feed->greeting.purpose != MCR_TO_LOOK && !mcr_history_exists(&node->history)))
            continue;
        if (!is_asked) {
            if (!mcr_database_may_snapshot(node->database))
                return;
            has_begun = mcr_database_snapshot(node->database);
            is_asked = true;
        }
        feed->state = MCR_FEED_AWAITS_SNAPSHOT;
        feed->next = mcr_node_offset(node);
        feed->generation = has_begun ? current_generation(node->database) : 0;
    }
}

static void begin_copy(struct mcr_node *node, struct mcr_feed *feed)
{
    const struct mcr_database *database = node->database;
    char bytes[MCR_HEADER_SIZE];
    struct mcr_header header;
    feed->copy_fd = mcr_file_open(mcr_database_directory(database)->paths.data, false);
    bool is_there = feed->copy_fd >= 0 && mcr_file_size(feed->copy_fd, &feed->copy_size) &&
                    mcr_file_read(feed->copy_fd, bytes, sizeof bytes, 0) &&
                    mcr_header_decode(bytes, MCR_DATA_MAGIC, &header) == MCR_HEADER_SOUND &&
                    header.lineage.generation == feed->generation;
    if (!is_there) {
        mcr_link_refuse(&feed->link, "the snapshot for a full copy failed; its log says why");
        return;
    }
    struct mcr_peer_text name = mcr_peer_format(&feed->greeting.sender.name);
    mcr_log(LOG_INFO, "sending a full copy of %" PRIu64 " bytes to %s", feed->copy_size,
            feed->greeting.purpose == MCR_TO_LOOK ? feed->greeting.sender.name.host : name.text);
    node->copies_sent++;
    feed->state = MCR_FEED_COPYING;
}

static void send_parts(const struct mcr_node *node, struct mcr_feed *feed)
{
    static char part[PART_SIZE];
    struct mcr_link *link = &feed->link;
    while (feed->copy_sent < feed->copy_size) {
        size_t length = MIN(feed->copy_size - feed->copy_sent, sizeof part);
        if (link->has_failed || mcr_link_unsent(link) >= UNSENT_MAX)
            return;
        if (mcr_file_read(feed->copy_fd, part, length, feed->copy_sent))
            mcr_link_say(link, MCR_SAY_PART, part, length);
        else
            mcr_link_refuse(link, "the data file cannot be read");
        feed->copy_sent += length;
    }
    mcr_link_say(link, MCR_SAY_END, "", 0);
    mcr_file_close(feed->copy_fd);
    feed->copy_fd = -1;
    if (feed->greeting.purpose == MCR_TO_LOOK)
        feed->state = MCR_FEED_ANSWERED;
    else
        begin_streaming(node, feed);
}

static bool is_behind(const struct mcr_node *node, const struct mcr_feed *feed)
{
    return feed->state == MCR_FEED_STREAMING && feed->next < mcr_node_offset(node);
}

/* Whether the snapshot that it waits for has ended. A later one may have begun since. */
static bool is_snapshot_over(const struct mcr_database *database, const struct mcr_feed *feed)
{
    return !mcr_database_is_flushing(database) || current_generation(database) != feed->generation;
}

static void say_head(const struct mcr_node *node, struct mcr_link *link)
{
    char bytes[2 * MCR_NUMBER_MAX];
    int64_t time = node->clock.is_known ? mcr_clock_elapsed_ms() + node->clock.offset : 0;
    char *end = mcr_number_put(mcr_number_put(bytes, mcr_node_offset(node)), (uint64_t)time);
    mcr_link_say(link, MCR_SAY_HEAD, bytes, (size_t)(end - bytes));
}

static bool send_to(struct mcr_node *node, struct mcr_feed *feed)
{
    struct mcr_link *link = &feed->link;
    if (feed->state == MCR_FEED_AWAITS_SNAPSHOT && is_snapshot_over(node->database, feed))
        begin_copy(node, feed);
    if (feed->state == MCR_FEED_COPYING)
        send_parts(node, feed);
    if (is_behind(node, feed) && mcr_link_unsent(link) < UNSENT_MAX / 2 &&
        !mcr_backlog_read(&node->backlog, feed->next, send_changes, feed)) {
        /* If a journal is damaged, the next call must get a full copy and not fail here again. */
        if (mcr_backlog_has(&node->backlog, feed->next))
            mcr_backlog_clear(&node->backlog);
        mcr_link_refuse(link, "the journals that it still needs are gone");
    }
    if (mcr_feed_has_asked(feed) && node->now - feed->told_head_at >= MCR_HEARTBEAT &&
        mcr_link_unsent(link) < UNSENT_MAX) {
        say_head(node, link);
        feed->told_head_at = node->now;
    }
    mcr_link_flush(link);
    return link->has_failed || (mcr_link_unsent(link) == 0 &&
                                (feed->state == MCR_FEED_COPYING || is_behind(node, feed)));
}

bool mcr_feeds_send(struct mcr_feeds *feeds)
{
    bool has_more = false;
    for (size_t i = 0; i < feeds->count; i++) {
        struct mcr_feed *feed = feeds->all[i];
        if (feed->link.has_failed || send_to(feeds->node, feed))
            has_more = true;
        if (feed->state == MCR_FEED_OUTDATED && feed->next > 0)
            feeds->unfit_at = feed->next;
    }
    begin_snapshot(feeds);
    return has_more;
}

void mcr_feeds_dismiss(struct mcr_feeds *feeds, const char *reason)
{
    for (size_t i = 0; i < feeds->count; i++)
        if ((feeds->all[i]->state == MCR_FEED_ANSWERED || mcr_feed_has_asked(feeds->all[i])) &&
            feeds->all[i]->greeting.purpose != MCR_TO_LOOK)
            mcr_link_refuse(&feeds->all[i]->link, reason);
}

void mcr_feeds_free(struct mcr_feeds *feeds)
{
    while (feeds->count > 0)
        drop(feeds, feeds->count - 1);
}

uint64_t mcr_feeds_wanted(const struct mcr_feeds *feeds)
{
    uint64_t wanted = UINT64_MAX;
    for (size_t i = 0; i < feeds->count; i++)
        if (mcr_feed_has_asked(feeds->all[i]) && feeds->all[i]->state != MCR_FEED_WANTS_SNAPSHOT)
            wanted = MIN(wanted, feeds->all[i]->next);
    return wanted;
}
