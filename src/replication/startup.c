#include "replication/startup.h"

#include "base/clock.h"
#include "base/random.h"

/* Whether its files are known to hold all that it acknowledged before this start. */
static bool has_whole_stream(const struct mcr_node *node)
{
    const struct mcr_role *role = &node->role;
    if (!node->has_role_file || role->is_doubted)
        return false;
    if (role->self.id == 0) /* 2.0.0 left no word of how it ended */
        return true;
    if (!mcr_database_had_journal(node->database))
        return role->stopped_at > 0 && mcr_node_offset(node) >= role->stopped_at;
    return role->boot == MCR_ANY_BOOT || (role->boot != 0 && role->boot == mcr_clock_boot());
}

static void note_start(struct mcr_node *node)
{
    struct mcr_role *role = &node->role;
    bool syncs_always =
        mcr_journal_mode(mcr_database_journal(node->database)) == MCR_JOURNAL_ALWAYS;
    role->is_doubted = mcr_history_exists(&node->history) && !has_whole_stream(node);
    role->is_new = role->is_new || !node->has_role_file;
    role->boot = syncs_always ? MCR_ANY_BOOT : mcr_clock_boot();
    role->stopped_at = 0;
    if (role->self.id == 0)
        role->self.id = mcr_random() | 1;
    node->has_name = node->settings.name.port != 0;
    if (node->has_name)
        mcr_identity_rename(&role->self, &node->settings.name);
    /* These files were copied from that member. */
    if (mcr_peer_list_has(&node->settings.peers, &role->self.former_name))
        role->self.former_name = (struct mcr_peer){0};
}

/* The primary that the options give. --replica-of holds until somebody orders another role. */
static struct mcr_peer choose_primary(const struct mcr_node *node)
{
    const struct mcr_replication_settings *settings = &node->settings;
    if (!node->role.is_ordered && (settings->primary.port || !mcr_node_has_peers(node)))
        return settings->primary;
    const struct mcr_peer *first = &settings->peers.all[0];
    if (mcr_node_has_peers(node) && mcr_node_is_primary(node) && mcr_node_is_empty(node) &&
        !mcr_peer_equals(first, &settings->name))
        return *first;
    return node->role.primary;
}

/* False if the role stays as it was. */
static bool apply_options(struct mcr_node *node)
{
    struct mcr_role *role = &node->role;
    struct mcr_peer primary = choose_primary(node);
    if (mcr_peer_equals(&role->primary, &primary))
        return false;
    role->primary = primary;
    role->has_synced = false;
    /* A replica that has lost --replica-of is being promoted, and must ask the others as usual. */
    if (!primary.port) {
        role->term = mcr_node_term(node) + 1;
        role->vote = role->self.id;
    }
    return true;
}

static void advise_peers(const struct mcr_node *node)
{
    if (mcr_node_has_peers(node) || !node->has_role_file || node->history.members.count < 2)
        return;
    struct mcr_peer_list_text list = mcr_peer_list_format(&node->history.members);
    if (mcr_replication_is_configured(&node->settings))
        mcr_log(LOG_NOTICE, "the members are known only from the data; add --peers %s", list.text);
    else
        mcr_log(LOG_WARNING,
                "without its files this daemon would not know of its replicas, and would "
                "acknowledge writes that are then lost; add --peers %s",
                list.text);
    if (node->history.members.count == 2 && node->history.acks > 0)
        mcr_log(LOG_WARNING, "until --peers lists the two members, a promoted replica refuses "
                             "writes while the other is away");
}

bool mcr_startup_read_role(struct mcr_node *node, struct mcr_error *error)
{
    const struct mcr_directory *directory = mcr_database_directory(node->database);
    if (!mcr_role_read(&node->role, directory, &node->has_role_file, error))
        return false;
    if (node->has_role_file && (!mcr_node_has_journal(node) || !node->settings.address.length)) {
        struct mcr_path path = mcr_role_path(directory);
        return MCR_FAIL(error,
                        "%s says that this daemon takes part in replication, which needs --redis "
                        "and the journal. To use its data alone, without any writes that only the "
                        "others have, remove that file",
                        path.text);
    }
    /* Changes that no journal counts would make the stream's offset a lie. */
    if (!mcr_node_has_journal(node))
        mcr_store_position(mcr_database_store(node->database))->record.length = 0;
    if (!mcr_node_read_history(node, error))
        return false;
    if (!node->settings.address.length)
        return true;
    note_start(node);
    advise_peers(node);
    if (apply_options(node) || (mcr_node_has_peers(node) && !node->has_role_file))
        return mcr_node_set_role(node, &node->role, error);
    mcr_node_save_role(node);
    return true;
}

void mcr_startup_note_stop(struct mcr_node *node)
{
    if (!node->has_role_file)
        return;
    mcr_database_commit(node->database);
    node->role.stopped_at = mcr_node_offset(node);
    mcr_node_save_role(node);
}
