/* The commands on what Redis calls strings, which here are counters. */
#include "protocol/redis/handlers.h"
#include "protocol/redis/keyspace.h"

/* Stands in a declaration for a lifetime, which is not read until the command runs. */
#define SOME_LIFETIME 1

/* The options of SET and GETEX. */
enum option {
    IF_MISSING = 1,
    IF_PRESENT = 2,
    GIVES_OLD = 4,
    KEEPS_DEADLINE = 8,
    DROPS_DEADLINE = 16,
    HAS_DEADLINE = 32,
    ON_DEADLINE = KEEPS_DEADLINE | DROPS_DEADLINE | HAS_DEADLINE
};

struct options {
    unsigned given;
    const struct mcr_text *time; /* NULL for none */
    unsigned time_form;
    int64_t deadline; /* what that means, once it is read; 0 for none */
};

#define WITH_TIME(form) .option = HAS_DEADLINE, .excludes = ON_DEADLINE, .time_form = (form)

static const struct option_spec {
    const char *name;
    enum option option;
    unsigned excludes;
    unsigned time_form;
} option_specs[] = {
    {.name = "ex", WITH_TIME(MCR_REDIS_SECONDS)},
    {.name = "px", WITH_TIME(MCR_REDIS_MILLISECONDS)},
    {.name = "nx", .option = IF_MISSING, .excludes = IF_PRESENT},
    {.name = "xx", .option = IF_PRESENT, .excludes = IF_MISSING},
    {.name = "get", .option = GIVES_OLD},
    {.name = "keepttl", .option = KEEPS_DEADLINE, .excludes = HAS_DEADLINE},
    {.name = "persist", .option = DROPS_DEADLINE, .excludes = HAS_DEADLINE},
    {.name = "exat", WITH_TIME(MCR_REDIS_SECONDS | MCR_REDIS_SINCE_1970)},
    {.name = "pxat", WITH_TIME(MCR_REDIS_MILLISECONDS | MCR_REDIS_SINCE_1970)},
};

static const struct option_spec *find_option(struct mcr_text word)
{
    for (size_t i = 0; i < MCR_COUNT(option_specs); i++)
        if (mcr_word_is(word, option_specs[i].name))
            return &option_specs[i];
    return NULL;
}

/* Reads the words from `first` on. On false it has answered with an error. */
static bool read_options(struct mcr_redis_call *call, size_t first, unsigned forbidden,
                         struct options *options)
{
    for (size_t i = first; i < call->count; i++) {
        const struct option_spec *spec = find_option(call->words[i]);
        if (!spec)
            return mcr_redis_refuse(call, "ERR syntax error: the option '%' is not supported",
                                    call->words[i]);
        if (spec->option & forbidden || spec->excludes & options->given ||
            (spec->option == HAS_DEADLINE && i + 1 == call->count))
            return mcr_redis_reject_syntax(call);
        options->given |= spec->option;
        if (spec->option == HAS_DEADLINE) {
            options->time = &call->words[++i];
            options->time_form = spec->time_form;
        }
    }
    return true;
}

static bool read_deadline(struct mcr_redis_call *call, struct options *options)
{
    return !options->time || mcr_redis_read_deadline(call, *options->time, options->time_form, true,
                                                     &options->deadline);
}

static void put_value(struct mcr_redis_call *call, const struct mcr_redis_item *item)
{
    if (item->type == MCR_REDIS_COUNTER)
        mcr_redis_put_amount(call, item->value);
    else
        mcr_redis_put_null(call);
}

/* Finds the first key. On false it holds something else, and that has been answered. */
static bool read_counter(struct mcr_redis_call *call, struct mcr_redis_item *item)
{
    mcr_redis_look(call->context, mcr_redis_cursor(call, 0), item);
    return mcr_redis_may_read(call, item->type, MCR_REDIS_COUNTER);
}

/* Not inlined, so that the usual increment does not pay for its stack frame. */
__attribute__((noinline)) static void add_to_any(struct mcr_redis_call *call,
                                                 struct mcr_cursor *key, int64_t amount)
{
    struct mcr_redis_item item;
    mcr_redis_look(call->context, key, &item);
    if (mcr_redis_may_write(call, item.type, MCR_REDIS_COUNTER))
        mcr_redis_add(call, item.cursor, item.value, amount);
}

void mcr_redis_incr(struct mcr_redis_call *call)
{
    bool subtracts = call->command->subtracts;
    int64_t amount = 1;
    if (call->count > 1 && !mcr_redis_read_integer(call, call->words[1], &amount))
        return;
    if (subtracts && amount == INT64_MIN) {
        mcr_redis_reject(call, "ERR decrement would overflow", MCR_NO_TEXT);
        return;
    }
    struct mcr_cursor *key = mcr_redis_cursor(call, 0);
    int64_t sum;
    amount = subtracts ? -amount : amount;
    if (mcr_add_in_place(call->context, key, amount, &sum))
        mcr_redis_put_integer(call, sum);
    else
        add_to_any(call, key, amount);
}

void mcr_redis_incrbyfloat(struct mcr_redis_call *call)
{
    struct mcr_redis_item item;
    struct mcr_amount amount;
    mcr_redis_look(call->context, mcr_redis_cursor(call, 0), &item);
    if (mcr_redis_may_write(call, item.type, MCR_REDIS_COUNTER) &&
        mcr_redis_read_float(call, call->words[1], &amount))
        mcr_redis_add_float(call, item.cursor, item.value, amount);
}

void mcr_redis_get(struct mcr_redis_call *call)
{
    struct mcr_redis_item item;
    if (read_counter(call, &item))
        put_value(call, &item);
}

void mcr_redis_mget(struct mcr_redis_call *call)
{
    mcr_redis_put_array(call, call->count);
    for (size_t i = 0; i < call->count; i++) {
        struct mcr_redis_item item;
        mcr_redis_look(call->context, mcr_redis_cursor(call, i), &item);
        put_value(call, &item);
    }
}

void mcr_redis_strlen(struct mcr_redis_call *call)
{
    char digits[MCR_AMOUNT_TEXT_MAX + MCR_PADDING];
    struct mcr_redis_item item;
    if (!read_counter(call, &item))
        return;
    const char *end = mcr_amount_write(digits, item.value);
    mcr_redis_put_integer(call, item.type == MCR_REDIS_COUNTER ? end - digits : 0);
}

void mcr_redis_getdel(struct mcr_redis_call *call)
{
    struct mcr_redis_item item;
    if (!read_counter(call, &item))
        return;
    put_value(call, &item);
    if (item.type == MCR_REDIS_COUNTER)
        mcr_redis_remove(call, item.cursor);
}

void mcr_redis_getex(struct mcr_redis_call *call)
{
    struct options options = {0};
    struct mcr_redis_item item;
    if (!read_options(call, 1, IF_MISSING | IF_PRESENT | GIVES_OLD | KEEPS_DEADLINE, &options) ||
        !read_counter(call, &item) ||
        (item.type == MCR_REDIS_COUNTER && !read_deadline(call, &options)))
        return;
    put_value(call, &item);
    if (item.type == MCR_REDIS_COUNTER && options.given)
        mcr_redis_set_deadline(call, item.cursor, options.deadline);
}

static void replace(struct mcr_redis_call *call, struct mcr_cursor *key,
                    const struct mcr_redis_item *old, struct mcr_amount value,
                    struct options options)
{
    struct mcr_store *store = call->context->store;
    bool changes_type = mcr_redis_is_present(old->type) && old->type != MCR_REDIS_COUNTER;
    if (changes_type) {
        if (options.given & KEEPS_DEADLINE)
            options = (struct options){.deadline = mcr_redis_deadline(call->context, old->cursor)};
        mcr_store_hold_names(store, key->key, true);
        mcr_redis_remove(call, old->cursor);
        mcr_store_has(store, key); /* a write needs a cursor that was just read */
    }
    mcr_write_amount(call->context, key, value);
    if (changes_type)
        mcr_store_hold_names(store, key->key, false);
    if (options.deadline || (old->type == MCR_REDIS_COUNTER && !(options.given & KEEPS_DEADLINE)))
        mcr_redis_set_deadline(call, key, options.deadline);
}

enum outcome {
    ANSWERED,
    STORED,
    NOT_STORED
};

static enum outcome store(struct mcr_redis_call *call, struct options options)
{
    struct mcr_cursor *key = mcr_redis_cursor(call, 0);
    struct mcr_redis_item old;
    mcr_redis_look(call->context, key, &old);
    bool is_wanted = !(options.given & (mcr_redis_is_present(old.type) ? IF_MISSING : IF_PRESENT));
    if (!read_deadline(call, &options) || !mcr_redis_read_values(call) ||
        (is_wanted && !mcr_redis_may_replace(call, key, &old)) ||
        (options.given & GIVES_OLD && !mcr_redis_may_read(call, old.type, MCR_REDIS_COUNTER)))
        return ANSWERED;
    if (is_wanted)
        replace(call, key, &old, mcr_command_amount(call->declared.commands), options);
    if (!(options.given & GIVES_OLD))
        return is_wanted ? STORED : NOT_STORED;
    put_value(call, &old);
    return ANSWERED;
}

/* Admission must know whether it gives a deadline, which takes memory even if the key exists. */
static void declare_replacement(struct mcr_redis_call *call, struct mcr_text word,
                                bool gives_deadline)
{
    struct mcr_command *key = mcr_redis_declare_key(call, MCR_OP_REPLACE, word);
    if (key)
        key->number = gives_deadline ? SOME_LIFETIME : 0;
}

void mcr_redis_declare_set(struct mcr_redis_call *call)
{
    bool has_deadline = call->command->run == mcr_redis_setex;
    for (size_t i = 2; i < call->count && !has_deadline; i++) {
        const struct option_spec *spec = find_option(call->words[i]);
        has_deadline = spec && spec->option == HAS_DEADLINE;
    }
    declare_replacement(call, call->words[0], has_deadline);
}

void mcr_redis_set(struct mcr_redis_call *call)
{
    struct options options = {0};
    if (!read_options(call, 2, DROPS_DEADLINE, &options))
        return;
    enum outcome outcome = store(call, options);
    if (outcome == STORED)
        mcr_redis_put_ok(call);
    else if (outcome == NOT_STORED)
        mcr_redis_put_null(call);
}

void mcr_redis_setex(struct mcr_redis_call *call)
{
    struct options options = {.time = &call->words[1], .time_form = call->command->time_form};
    if (store(call, options) == STORED)
        mcr_redis_put_ok(call);
}

void mcr_redis_setnx(struct mcr_redis_call *call)
{
    enum outcome outcome = store(call, (struct options){.given = IF_MISSING});
    if (outcome != ANSWERED)
        mcr_redis_put_integer(call, outcome == STORED);
}

void mcr_redis_getset(struct mcr_redis_call *call)
{
    store(call, (struct options){.given = GIVES_OLD});
}

/*
 * Creates the missing keys of an MSET, since only that shows whether one of them blocks another,
 * as 1 does 1-2. Their declarations get the status MCR_NOT_FOUND. On false it has removed them
 * again, and answered with an error.
 */
static bool create_missing(struct mcr_redis_call *call)
{
    struct mcr_command *keys = call->declared.commands;
    for (size_t i = 0; i < call->declared.count; i++) {
        struct mcr_redis_item item;
        mcr_redis_look(call->context, mcr_redis_cursor(call, i), &item);
        keys[i].status = item.type == MCR_REDIS_NONE ? MCR_NOT_FOUND : MCR_ANSWER_VALUE;
        if (item.type == MCR_REDIS_NONE) {
            mcr_write_amount(call->context, item.cursor, mcr_command_amount(&keys[i]));
        } else if (!mcr_redis_may_replace(call, &keys[i].cursor, &item)) {
            while (i-- > 0)
                if (keys[i].status == MCR_NOT_FOUND)
                    mcr_redis_remove(call, &keys[i].cursor);
            return false;
        }
    }
    return true;
}

void mcr_redis_mset(struct mcr_redis_call *call)
{
    struct mcr_command *keys = call->declared.commands;
    bool only_if_missing = call->command->only_if_missing;
    struct mcr_redis_item item;
    if (!mcr_redis_read_values(call))
        return;
    for (size_t i = 0; only_if_missing && i < call->declared.count; i++) {
        mcr_redis_look(call->context, mcr_redis_cursor(call, i), &item);
        if (mcr_redis_is_present(item.type)) {
            mcr_redis_put_integer(call, 0);
            return;
        }
    }
    if (!create_missing(call))
        return;
    for (size_t i = 0; i < call->declared.count; i++) {
        if (keys[i].status != MCR_NOT_FOUND) {
            mcr_redis_look(call->context, &keys[i].cursor, &item);
            replace(call, &keys[i].cursor, &item, mcr_command_amount(&keys[i]),
                    (struct options){0});
        }
    }
    if (only_if_missing)
        mcr_redis_put_integer(call, 1);
    else
        mcr_redis_put_ok(call);
}

void mcr_redis_declare_rename(struct mcr_redis_call *call)
{
    if (mcr_redis_declare_key(call, MCR_OP_REMOVE, call->words[0]))
        declare_replacement(call, call->words[1], true);
}

/* On false it has answered with an error. */
static bool find_source(struct mcr_redis_call *call, struct mcr_redis_item *source)
{
    mcr_redis_look(call->context, mcr_redis_cursor(call, 0), source);
    if (!mcr_redis_is_present(source->type))
        return mcr_redis_fail(call, "ERR no such key");
    return source->type == MCR_REDIS_COUNTER ||
           mcr_redis_refuse(call, "ERR only a counter can be renamed here", MCR_NO_TEXT);
}

void mcr_redis_rename(struct mcr_redis_call *call)
{
    bool only_if_missing = call->command->only_if_missing;
    struct mcr_redis_item source;
    struct mcr_redis_item target;
    if (!find_source(call, &source))
        return;
    struct options options = {.deadline = mcr_redis_deadline(call->context, source.cursor)};
    struct mcr_cursor *key = mcr_redis_cursor(call, 1);
    mcr_redis_look(call->context, key, &target);
    bool is_same = target.type == MCR_REDIS_COUNTER &&
                   mcr_key_shared(key->key, source.cursor->key) == key->key.depth;
    bool moves = !is_same && !(only_if_missing && mcr_redis_is_present(target.type));
    if (moves) {
        if (!mcr_redis_may_replace(call, key, &target))
            return;
        replace(call, key, &target, source.value, options);
        mcr_redis_remove(call, source.cursor);
    }
    if (only_if_missing)
        mcr_redis_put_integer(call, moves);
    else
        mcr_redis_put_ok(call);
}
