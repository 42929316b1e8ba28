/* The Redis commands about the daemon itself, but for INFO. */
#include "protocol/redis/commands.h"
#include "protocol/redis/glob.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/key.h"
#include "protocol/redis/numeric_keys.h"

enum {
    SLOW_ENTRIES_BY_DEFAULT = 10,
    SETTING_PATTERNS_MAX = 64,
};

void mcr_redis_declare_save(struct mcr_redis_call *call)
{
    mcr_batch_add(mcr_redis_batch(call), MCR_OP_FLUSH);
    call->is_native = true;
}

void mcr_redis_save(struct mcr_redis_call *call)
{
    if (call->declared.commands->status == MCR_ANSWER_VALUE)
        mcr_redis_put_ok(call);
    else
        mcr_redis_fail(call, "ERR EIN: the data file could not be written; see the log");
}

void mcr_redis_time(struct mcr_redis_call *call)
{
    mcr_redis_put_array(call, 2);
    mcr_redis_put_digits(call, mcr_redis_wall_time(call) / 1000);
    mcr_redis_put_digits(call, mcr_redis_wall_time(call) % 1000 * 1000);
}

static bool is_asked_for(const struct mcr_redis_call *call, const char *name)
{
    size_t steps = 0;
    for (size_t i = 1; i < MIN(call->count, (size_t)SETTING_PATTERNS_MAX); i++)
        if (mcr_word_is(call->words[i], name) ||
            (call->words[i].length <= MCR_REDIS_KEY_SIZE_MAX &&
             mcr_glob_matches(call->words[i], mcr_text_of(name), &steps)))
            return true;
    return false;
}

/* The settings of Redis that have a meaning here. */
static void get_settings(struct mcr_redis_call *call)
{
    const struct mcr_service *service = call->session->service;
    enum mcr_journal_mode journal = mcr_journal_mode(mcr_database_journal(service->database));
    uint64_t stats[MCR_STATS_MAX];
    mcr_stats_read(service->stats, stats);
    const struct {
        const char *name;
        const char *text; /* NULL for a number */
        uint64_t number;
    } settings[] = {
        {"save", .text = ""},
        {"appendonly", .text = journal == MCR_JOURNAL_OFF ? "no" : "yes"},
        {"appendfsync", .text = journal == MCR_JOURNAL_ALWAYS ? "always" : "everysec"},
        {"databases", .number = MCR_REDIS_DATABASES},
        {"maxclients", .number = stats[MCR_STAT_MAX_CONNECTIONS]},
        {"maxmemory", .number = stats[MCR_STAT_MAX_MEMORY]},
        {"maxmemory-policy", .text = "noeviction"},
        {"redis-numeric-keys",
         .text = mcr_redis_has_numeric_keys(service->database) ? "on" : "off"},
        {"slowlog-log-slower-than", .number = MCR_SLOW_TIME},
        {"slowlog-max-len", .number = MCR_SLOW_LOG_SIZE},
    };
    size_t from = call->output->length;
    size_t count = 0;
    for (size_t i = 0; i < MCR_COUNT(settings); i++) {
        if (!is_asked_for(call, settings[i].name))
            continue;
        count++;
        mcr_redis_put_text(call, settings[i].name);
        if (settings[i].text)
            mcr_redis_put_text(call, settings[i].text);
        else
            mcr_redis_put_digits(call, (int64_t)settings[i].number);
    }
    mcr_redis_wrap_map(call, from, count);
}

/* Sentinel sends REWRITE after a change of role, which has been saved already. */
void mcr_redis_config(struct mcr_redis_call *call)
{
    if (mcr_word_is(call->words[0], "get") && call->count > 1)
        get_settings(call);
    else if (mcr_word_is(call->words[0], "rewrite") && call->count == 1)
        mcr_redis_put_ok(call);
    else
        mcr_redis_refuse_subcommand(call);
}

/* In the form that Redis 6 has, which clients of every later version read too. */
static void describe_command(struct mcr_redis_call *call, const struct mcr_redis_command *command)
{
    enum mcr_redis_keys keys = command->keys;
    bool has_keys = keys != MCR_REDIS_NO_KEYS;
    bool has_many = keys == MCR_REDIS_KEYS || keys == MCR_REDIS_KEYS_AND_VALUES;
    int64_t words = (int64_t)command->words_min + 1;
    int64_t last_of_many = command->words_max == MCR_REDIS_ANY_WORDS ? -1 : words - 1;
    mcr_redis_put_array(call, 7);
    mcr_redis_put_text(call, command->name);
    mcr_redis_put_integer(call, command->words_min == command->words_max ? words : -words);
    mcr_redis_put_array(call, has_keys ? 1 : 0);
    if (has_keys)
        mcr_redis_put_status(call,
                             mcr_commands[command->use].flags & MCR_WRITES ? "write" : "readonly");
    int64_t first_key = has_keys ? 1 : 0;
    int64_t last_key = has_many ? last_of_many : first_key;
    int64_t key_step = keys == MCR_REDIS_KEYS_AND_VALUES ? 2 : first_key;
    mcr_redis_put_integer(call, first_key);
    mcr_redis_put_integer(call, last_key);
    mcr_redis_put_integer(call, key_step);
    mcr_redis_put_array(call, 0);
}

static size_t command_count(void)
{
    size_t count = 0;
    for (const struct mcr_redis_entry *entry = NULL; (entry = mcr_redis_next_entry(entry));)
        count++;
    return count;
}

static void describe_commands(struct mcr_redis_call *call)
{
    if (call->count <= 1) {
        mcr_redis_put_array(call, command_count());
        for (const struct mcr_redis_entry *entry = NULL; (entry = mcr_redis_next_entry(entry));)
            describe_command(call, entry->command);
        return;
    }
    mcr_redis_put_array(call, call->count - 1);
    for (size_t i = 1; i < call->count; i++) {
        const struct mcr_redis_entry *entry = mcr_redis_find(call->words[i]);
        if (entry)
            describe_command(call, entry->command);
        else
            mcr_redis_put_null(call);
    }
}

void mcr_redis_command(struct mcr_redis_call *call)
{
    if (call->count == 0 || mcr_word_is(call->words[0], "info"))
        describe_commands(call);
    else if (mcr_word_is(call->words[0], "count"))
        mcr_redis_put_integer(call, (int64_t)command_count());
    else if (mcr_word_is(call->words[0], "docs"))
        mcr_redis_put_map(call, 0);
    else
        mcr_redis_refuse_subcommand(call);
}

/* The start of the request stands for all of its words. */
static void put_slow_entry(struct mcr_redis_call *call, const struct mcr_slow_entry *entry)
{
    mcr_redis_put_array(call, 6);
    mcr_redis_put_integer(call, (int64_t)entry->id);
    mcr_redis_put_integer(call, entry->time / 1000);
    mcr_redis_put_integer(call, entry->duration);
    mcr_redis_put_array(call, 1);
    mcr_redis_put_text(call, entry->text);
    mcr_redis_put_text(call, entry->peer);
    mcr_redis_put_text(call, mcr_slow_effect_of(entry).text); /* in the place of a client's name */
}

void mcr_redis_slowlog(struct mcr_redis_call *call)
{
    struct mcr_slow_log *log = &call->session->service->slow_log;
    int64_t wanted = SLOW_ENTRIES_BY_DEFAULT;
    if (mcr_word_is(call->words[0], "len")) {
        mcr_redis_put_integer(call, (int64_t)log->length);
    } else if (mcr_word_is(call->words[0], "reset")) {
        mcr_slow_log_reset(log);
        mcr_redis_put_ok(call);
    } else if (!mcr_word_is(call->words[0], "get")) {
        mcr_redis_refuse_subcommand(call);
    } else if (call->count == 1 || mcr_redis_read_integer(call, call->words[1], &wanted)) {
        size_t count = wanted < 0 ? log->length : MIN(log->length, (size_t)wanted);
        mcr_redis_put_array(call, count);
        for (size_t age = 0; age < count; age++)
            put_slow_entry(call, mcr_slow_log_get(log, age));
    }
}

/* Exporters ask at every scrape. They get what Redis answers with its latency monitors off. */
void mcr_redis_latency(struct mcr_redis_call *call)
{
    if (mcr_word_is(call->words[0], "latest"))
        mcr_redis_put_array(call, 0);
    else if (mcr_word_is(call->words[0], "histogram"))
        mcr_redis_put_map(call, 0);
    else
        mcr_redis_refuse_subcommand(call);
}

/*
 * With these three, clients find out on connecting what kind of server they have. They get the
 * answers of a Redis that stands alone, and nothing counts as unsupported.
 */

void mcr_redis_cluster(struct mcr_redis_call *call)
{
    mcr_redis_fail(call, "ERR This instance has cluster support disabled");
}

void mcr_redis_sentinel(struct mcr_redis_call *call)
{
    mcr_redis_fail(call, "ERR unknown command 'SENTINEL': this is not a Sentinel");
}

void mcr_redis_module(struct mcr_redis_call *call)
{
    if (mcr_word_is(call->words[0], "list"))
        mcr_redis_put_array(call, 0);
    else
        mcr_redis_refuse_subcommand(call);
}
