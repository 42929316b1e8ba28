#include "protocol/redis/numeric_keys.h"

#include "base/log.h"

static struct {
    bool is_pending;
    bool is_on;
} wish;

void mcr_redis_want_numeric_keys(bool wanted)
{
    wish.is_pending = true;
    wish.is_on = wanted;
}

static void store_wish(struct mcr_database *database)
{
    struct mcr_store *store = mcr_database_store(database);
    struct mcr_journal *journal = mcr_database_journal(database);
    struct mcr_change change = {.kind = MCR_CHANGE_FLAGS,
                                .number = mcr_store_flags(store) ^ MCR_STORE_NUMERIC_KEYS};
    struct mcr_error error;
    if (!mcr_journal_reserve(journal, mcr_change_size_max(0), &error)) {
        mcr_log(LOG_ERR, "--redis-numeric-keys has had no effect: %s", error.text);
        return;
    }
    mcr_change_apply(store, &change, NULL);
    mcr_journal_add(journal, change);
    if (mcr_store_totals(store).counters > 0)
        mcr_log(LOG_NOTICE,
                "--redis-numeric-keys is now %s: Redis clients no longer see what they had stored "
                "under keys of digits",
                wish.is_on ? "on" : "off");
}

void mcr_redis_settle_numeric_keys(struct mcr_database *database, bool is_primary)
{
    if (wish.is_pending && is_primary && wish.is_on != mcr_redis_has_numeric_keys(database))
        store_wish(database);
    wish.is_pending = false;
}
