#include "replication/node.h"

#include <assert.h>

#include "disk/format/layout.h"

static_assert(MCR_HISTORY_SIZE_MAX <= MCR_RECORD_MAX, "a history must fit the files' record");

uint64_t mcr_node_offset(const struct mcr_node *node)
{
    return mcr_store_position(mcr_database_store(node->database))->offset;
}

uint64_t mcr_node_term(const struct mcr_node *node)
{
    return MAX(node->role.term, mcr_history_term(&node->history));
}

bool mcr_node_has_counters(const struct mcr_node *node)
{
    return mcr_store_totals(mcr_database_store(node->database)).counters > 0;
}

bool mcr_node_has_journal(const struct mcr_node *node)
{
    return mcr_journal_mode(mcr_database_journal(node->database)) != MCR_JOURNAL_OFF;
}

bool mcr_node_is_empty(const struct mcr_node *node)
{
    return !mcr_history_exists(&node->history) && !mcr_node_has_counters(node);
}

const struct mcr_peer *mcr_node_as_member(const struct mcr_node *node)
{
    return mcr_peer_list_find(&node->history.members, &node->role.self);
}

void mcr_node_learn_name(struct mcr_node *node, const struct mcr_link *link)
{
    struct mcr_address own = {.length = sizeof own.local};
    if (node->has_name || getsockname(link->fd, &own.any, &own.length) != 0)
        return;
    struct mcr_peer name = mcr_peer_at(&own, ntohs(node->settings.address.v4.sin_port));
    mcr_identity_rename(&node->role.self, &name);
    node->has_name = true;
    mcr_node_save_role(node);
}

void mcr_node_describe(struct mcr_node *node, enum mcr_purpose purpose,
                       struct mcr_greeting *greeting)
{
    mcr_database_commit(node->database);
    *greeting = (struct mcr_greeting){.purpose = purpose,
                                      .term = mcr_node_term(node),
                                      .offset = mcr_node_offset(node),
                                      .history = node->history,
                                      .format = MCR_FORMAT_VERSION,
                                      .vote = node->role.vote,
                                      .sender = node->role.self};
    greeting->traits = (mcr_node_is_primary(node) ? MCR_IS_PRIMARY : 0) |
                       (mcr_node_has_counters(node) ? MCR_HAS_COUNTERS : 0) |
                       (node->role.is_doubted ? MCR_IS_DOUBTED : 0) |
                       (node->has_lost_data ? MCR_HAS_LOST_DATA : 0) |
                       (node->role.has_synced ? MCR_HAS_SYNCED : 0);
}

bool mcr_node_set_role(struct mcr_node *node, const struct mcr_role *role, struct mcr_error *error)
{
    if (!mcr_role_write(role, mcr_database_directory(node->database), error))
        return false;
    node->role = *role;
    node->has_role_file = true;
    return true;
}

void mcr_node_save_role(struct mcr_node *node)
{
    const struct mcr_directory *directory = mcr_database_directory(node->database);
    struct mcr_error error;
    /* Until the other files are mended, the folder may not be this daemon's. */
    if (node->has_role_file && mcr_database_has_its_files(node->database) &&
        !mcr_role_is_stored(&node->role, directory) &&
        !mcr_role_write(&node->role, directory, &error))
        mcr_log_limited(&node->log, "%s", error.text);
}

bool mcr_node_read_history(struct mcr_node *node, struct mcr_error *error)
{
    const struct mcr_position *position = mcr_store_position(mcr_database_store(node->database));
    node->history = (struct mcr_history){0};
    if (position->record.length == 0)
        return true;
    struct mcr_source record = {position->record.data, mcr_buffer_end(&position->record)};
    return mcr_history_decode(&record, &node->history) ||
           MCR_FAIL(error, "the record of replication in %s makes no sense",
                    mcr_database_directory(node->database)->paths.data);
}

bool mcr_node_publish(struct mcr_node *node, const struct mcr_history *history,
                      struct mcr_error *error)
{
    char record[MCR_HISTORY_SIZE_MAX];
    size_t length = (size_t)(mcr_history_encode(record, history) - record);
    if (!mcr_journal_write_record(mcr_database_journal(node->database), record, length, error))
        return false;
    node->history = *history;
    return true;
}

void mcr_node_publish_expiry(struct mcr_node *node)
{
    struct mcr_journal *journal = mcr_database_journal(node->database);
    struct mcr_error error;
    /* On a full disk no write can follow either, and the first that does will tell. */
    if (!mcr_history_exists(&node->history) ||
        !mcr_journal_reserve(journal, mcr_change_size_max(0), &error))
        return;
    uint64_t time = (uint64_t)mcr_store_take_expiry(mcr_database_store(node->database));
    if (time)
        mcr_journal_add(journal, (struct mcr_change){.kind = MCR_CHANGE_EXPIRY, .number = time});
}
