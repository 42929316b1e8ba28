#include "protocol/redis/commands.h"

#include <assert.h>
#include <strings.h>

#include "protocol/redis/handlers.h"
#include "protocol/redis/key.h"

enum {
    ENTRY_BITS = 9,
    ENTRIES = 1 << ENTRY_BITS
};

/* A hash table, filled when the first command arrives. */
static struct mcr_redis_entry entries[ENTRIES];
static bool is_filled;

static const struct mcr_redis_extension no_extension;
static const struct mcr_redis_extension *extension = &no_extension;

/* The entry of a name, which padding follows, or the empty one where it belongs. */
MCR_INLINE struct mcr_redis_entry *place_of(struct mcr_text name, uint64_t folded[2])
{
    /* Only a letter of either case becomes a lower-case letter by this. */
    const uint64_t lower_case = 0x2020202020202020;
    unsigned bits = 8 * (unsigned)name.length;
    folded[0] = (mcr_load64(name.at) | lower_case) & mcr_mask(MIN(bits, 64));
    folded[1] = (mcr_load64(name.at + 8) | lower_case) & mcr_mask(bits - MIN(bits, 64));
    size_t i = (folded[0] + folded[1]) * 0x9e3779b97f4a7c15 >> (64 - ENTRY_BITS);
    while (entries[i].command &&
           (entries[i].name[0] != folded[0] || entries[i].name[1] != folded[1]))
        i = (i + 1) % ENTRIES;
    return &entries[i];
}

static void add_entries(const struct mcr_redis_command *commands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char padded[sizeof entries->name] = {0};
        struct mcr_redis_entry entry = {.command = &commands[i]};
        size_t length = strlen(commands[i].name);
        assert(length <= sizeof padded);
        memcpy(padded, commands[i].name, length);
        struct mcr_redis_entry *place = place_of((struct mcr_text){padded, length}, entry.name);
        *place = entry;
    }
}

static void fill_entries(void)
{
    assert(mcr_redis_table_size + extension->count < ENTRIES / 2);
    memset(entries, 0, sizeof entries);
    add_entries(mcr_redis_table, mcr_redis_table_size);
    add_entries(extension->commands, extension->count);
    is_filled = true;
}

struct mcr_redis_entry *mcr_redis_find(struct mcr_text name)
{
    uint64_t folded[2];
    if (!is_filled)
        fill_entries();
    if (name.length > sizeof entries->name)
        return NULL;
    struct mcr_redis_entry *entry = place_of(name, folded);
    return entry->command ? entry : NULL;
}

const struct mcr_redis_entry *mcr_redis_next_entry(const struct mcr_redis_entry *entry)
{
    for (entry = entry ? entry + 1 : entries; entry < entries + ENTRIES; entry++)
        if (entry->command)
            return entry;
    return NULL;
}

void mcr_redis_extend(const struct mcr_redis_extension *added)
{
    extension = added;
    is_filled = false;
}

const struct mcr_redis_extension *mcr_redis_extension(void)
{
    return extension;
}

void mcr_redis_explain(struct mcr_redis_call *call)
{
    if (call->command)
        mcr_redis_reject_count(call);
    else
        mcr_redis_refuse(call, "ERR unknown command '%': memcounter does not support it",
                         call->words[-1]);
}

const char mcr_redis_no_permission[] = "NOPERM this password can only read";

void mcr_redis_answer_refusal(struct mcr_redis_call *call)
{
    if (call->refusal != mcr_redis_no_permission) {
        mcr_redis_refuse(call, call->refusal, MCR_NO_TEXT);
        return;
    }
    mcr_session_log_denial(call->session);
    mcr_redis_fail(call, call->refusal);
}

static bool is_among(struct mcr_text word, const char *words)
{
    for (const char *at = words; at && *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (length == word.length && strncasecmp(at, word.at, length) == 0)
            return true;
        at += length;
    }
    return false;
}

/* Every command comes here: from the wire, from a transaction's queue, and from a script. */
static bool is_for_readers(const struct mcr_redis_call *call, struct mcr_request declared)
{
    if (call->command->flags & MCR_REDIS_ADMIN)
        return call->count > 0 && is_among(call->words[0], call->command->for_readers);
    return !mcr_request_needs_writer(declared);
}

void mcr_redis_declare(struct mcr_redis_call *call)
{
    struct mcr_batch *batch = mcr_redis_batch(call);
    size_t first = batch->count;
    mcr_level_t *levels = batch->levels_end;
    call->has_effects = call->command->flags & MCR_REDIS_HAS_EFFECTS;
    call->uses_store = call->command->flags & MCR_REDIS_USES_STORE;
    if (call->command->declare)
        call->command->declare(call);
    else
        mcr_redis_declare_keys(call);
    if (call->session->is_reader &&
        !is_for_readers(call, (struct mcr_request){&batch->commands[first], batch->count - first}))
        call->refusal = mcr_redis_no_permission;
    if (call->refusal) {
        call->last_key.declared = NULL;
        batch->count = first;
        batch->levels_end = levels;
    }
    call->declared = (struct mcr_request){&batch->commands[first], batch->count - first};
}
