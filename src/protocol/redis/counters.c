/* The Redis commands on keys. To them a branch is no key at all, and cannot become one. */
#include "protocol/redis/commands.h"

#define NOT_AN_INTEGER                                                                             \
    "ERR value is not an integer or out of range: counters hold whole numbers, such as 42 or -7"
#define NOT_A_KEY                                                                                  \
    "ERR invalid key '%': a key is whole numbers joined by dashes, such as 1-123 or 1-{123}"
#define TOO_DEEP "ERR invalid key '%': it has too many levels; a key is like 1-123 or 1-{123}"
#define BAD_LIFETIME "ERR invalid expire time '%': it must be positive, and at most 4294967295 s"
#define UNSUPPORTED_OPTION "ERR the option '%' is not supported here"

/* Braces round some levels are a routing tag for a proxy, and mean nothing here. */
MCR_INLINE bool read_key(struct mcr_redis_call *call, struct mcr_text word, struct mcr_key *key)
{
    mcr_level_t *levels = call->batch->levels_end;
    const char *at = word.at;
    bool in_tag = false;
    for (unsigned depth = 1; depth <= MCR_STORAGE_LEVELS_MAX; depth++, at++) {
        if (*at == '{' && !in_tag) {
            in_tag = true;
            at++;
        }
        at = mcr_decimal_read(at, &levels[depth - 1]);
        if (at && *at == '}' && in_tag) {
            in_tag = false;
            at++;
        }
        if (at == word.at + word.length && !in_tag) {
            *key = (struct mcr_key){levels, depth, 0};
            call->batch->levels_end += depth;
            return true;
        }
        if (!at || *at != '-')
            return mcr_redis_fail(call->message, NOT_A_KEY, word);
    }
    return mcr_redis_fail(call->message, TOO_DEEP, word);
}

/* Only the spelling that GET would give back, as in Redis: no plus, no leading zero, no -0. */
static bool read_integer(struct mcr_redis_call *call, struct mcr_text word, int64_t max,
                         int64_t *value)
{
    bool negative = *word.at == '-';
    uint64_t magnitude;
    if (mcr_decimal_read(word.at + negative, &magnitude) != word.at + word.length ||
        magnitude > (uint64_t)max + negative || (word.at[negative] == '0' && word.length > 1))
        return mcr_redis_fail(call->message, NOT_AN_INTEGER, word);
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

/* In milliseconds; 0 if it lies in the past and that is allowed. */
static bool read_lifetime(struct mcr_redis_call *call, struct mcr_text word, int64_t unit,
                          bool may_be_past, int64_t *lifetime)
{
    if (!read_integer(call, word, INT64_MAX, lifetime))
        return false;
    if (*lifetime > MCR_SECONDS_MAX * INT64_C(1000) / unit || (*lifetime <= 0 && !may_be_past))
        return mcr_redis_fail(call->message, BAD_LIFETIME, word);
    *lifetime = MAX(*lifetime, 0) * unit;
    return true;
}

MCR_INLINE struct mcr_command *add(struct mcr_redis_call *call, enum mcr_op op, struct mcr_key key,
                                   int64_t number)
{
    struct mcr_command *command = mcr_batch_add(call->batch, op);
    command->cursor.key = key;
    command->number = number;
    return command;
}

static void add_on_counter(struct mcr_redis_call *call, enum mcr_op op, struct mcr_key key,
                           int64_t number)
{
    add(call, op, key, number)->counter_only = true;
}

static bool add_for_each_key(struct mcr_redis_call *call, enum mcr_op op)
{
    for (size_t i = 0; i < call->count; i++) {
        struct mcr_key key;
        if (!read_key(call, call->words[i], &key))
            return false;
        add(call, op, key, 0)->counter_only = op != MCR_OP_GET;
    }
    return true;
}

bool mcr_redis_get(struct mcr_redis_call *call)
{
    return add_for_each_key(call, MCR_OP_GET);
}

bool mcr_redis_del(struct mcr_redis_call *call)
{
    return add_for_each_key(call, MCR_OP_DEL);
}

bool mcr_redis_persist(struct mcr_redis_call *call)
{
    return add_for_each_key(call, MCR_OP_KEEP);
}

bool mcr_redis_ttl(struct mcr_redis_call *call)
{
    return add_for_each_key(call, MCR_OP_GET) && add_for_each_key(call, MCR_OP_TTL);
}

bool mcr_redis_add(struct mcr_redis_call *call)
{
    struct mcr_key key;
    int64_t amount = 1;
    bool subtracts = mcr_redis_parameter(call->message) < 0;
    if (!read_key(call, call->words[0], &key) ||
        (call->count > 1 && !read_integer(call, call->words[1], MCR_INT_MAX, &amount)))
        return false;
    if (subtracts && amount == INT64_MIN)
        return mcr_redis_fail(call->message, "ERR decrement would overflow", MCR_NO_TEXT);
    add(call, subtracts ? MCR_OP_DEC : MCR_OP_INC, key, amount);
    return true;
}

struct assignment {
    bool only_if_missing;
    bool keeps_deadline;
    int64_t lifetime;
};

static bool assign(struct mcr_redis_call *call, struct mcr_text value_word, struct assignment how)
{
    struct mcr_key key;
    int64_t value;
    if (!read_key(call, call->words[0], &key) ||
        !read_integer(call, value_word, MCR_INT_MAX, &value))
        return false;
    if (how.only_if_missing)
        add(call, MCR_OP_ONCE, key, how.lifetime);
    add(call, MCR_OP_SET, key, value);
    if (!how.only_if_missing && !how.keeps_deadline)
        add_on_counter(call, MCR_OP_KEEP, key, 0);
    if (!how.only_if_missing && how.lifetime)
        add_on_counter(call, MCR_OP_EXPIRE, key, how.lifetime);
    return true;
}

bool mcr_redis_set(struct mcr_redis_call *call)
{
    struct assignment how = {0};
    for (size_t i = 2; i < call->count; i++) {
        struct mcr_text option = call->words[i];
        bool in_seconds = mcr_word_is(option, "ex");
        bool is_lifetime = in_seconds || mcr_word_is(option, "px");
        if (mcr_word_is(option, "nx"))
            how.only_if_missing = true;
        else if (!is_lifetime && !mcr_word_is(option, "keepttl"))
            return mcr_redis_fail(call->message, UNSUPPORTED_OPTION, option);
        else if (how.lifetime || how.keeps_deadline || (is_lifetime && i + 1 == call->count))
            return mcr_redis_fail(call->message, "ERR syntax error", MCR_NO_TEXT);
        else if (!is_lifetime)
            how.keeps_deadline = true;
        else if (!read_lifetime(call, call->words[++i], in_seconds ? 1000 : 1, false,
                                &how.lifetime))
            return false;
    }
    return assign(call, call->words[1], how);
}

bool mcr_redis_setex(struct mcr_redis_call *call)
{
    struct assignment how = {0};
    return read_lifetime(call, call->words[1], mcr_redis_parameter(call->message), false,
                         &how.lifetime) &&
           assign(call, call->words[2], how);
}

bool mcr_redis_setnx(struct mcr_redis_call *call)
{
    return assign(call, call->words[1], (struct assignment){.only_if_missing = true});
}

bool mcr_redis_expire(struct mcr_redis_call *call)
{
    for (size_t i = 2; i < call->count; i++)
        if (!mcr_word_is(call->words[i], "nx"))
            return mcr_redis_fail(call->message, UNSUPPORTED_OPTION, call->words[i]);
    bool only_if_none = call->count > 2;
    struct mcr_key key;
    int64_t lifetime;
    if (!read_key(call, call->words[0], &key) ||
        !read_lifetime(call, call->words[1], mcr_redis_parameter(call->message), !only_if_none,
                       &lifetime))
        return false;
    add_on_counter(call, only_if_none ? MCR_OP_TTL : MCR_OP_KEEP, key, 0);
    add_on_counter(call, lifetime ? MCR_OP_EXPIRE : MCR_OP_DEL, key, lifetime);
    return true;
}

static bool put_failure(struct mcr_buffer *output, enum mcr_status status)
{
    const char *error = "ERR the request has run for too long, or its reply is too big";
    if (status == MCR_OVERFLOW)
        error = "ERR increment or decrement would overflow";
    else if (status == MCR_WRONG_KIND)
        error = "WRONGTYPE the key is a branch with counters under it, or lies under a counter";
    return mcr_resp_put_error(output, error, MCR_NO_TEXT);
}

static bool put_value(const struct mcr_session *session, const struct mcr_command *get,
                      struct mcr_buffer *output)
{
    char digits[MCR_DECIMAL_MAX + MCR_PADDING];
    if (get->status != MCR_ANSWER_VALUE)
        return mcr_resp_put_null(session, output);
    size_t length = (size_t)(mcr_decimal_write_signed(digits, get->answer) - digits);
    return mcr_resp_put_string(output, (struct mcr_text){digits, length});
}

bool mcr_redis_reply_get(struct mcr_session *session, const struct mcr_redis_message *message,
                         struct mcr_buffer *output)
{
    return put_value(session, message->base.request.commands, output);
}

bool mcr_redis_reply_mget(struct mcr_session *session, const struct mcr_redis_message *message,
                          struct mcr_buffer *output)
{
    bool ok = mcr_resp_put_head(output, '*', (int64_t)message->base.request.count);
    for (size_t i = 0; ok && i < message->base.request.count; i++)
        ok = put_value(session, &message->base.request.commands[i], output);
    return ok;
}

bool mcr_redis_reply_number(MCR_UNUSED struct mcr_session *session,
                            const struct mcr_redis_message *message, struct mcr_buffer *output)
{
    const struct mcr_command *command = message->base.request.commands;
    return command->status == MCR_ANSWER_VALUE ? mcr_resp_put_head(output, ':', command->answer)
                                               : put_failure(output, command->status);
}

bool mcr_redis_reply_set(struct mcr_session *session, const struct mcr_redis_message *message,
                         struct mcr_buffer *output)
{
    enum mcr_status status = message->base.request.commands->status;
    if (status == MCR_GUARD_FAILED)
        return mcr_resp_put_null(session, output);
    return status == MCR_ANSWER_VALUE ? mcr_redis_reply_ok(session, message, output)
                                      : put_failure(output, status);
}

bool mcr_redis_reply_setnx(struct mcr_session *session, const struct mcr_redis_message *message,
                           struct mcr_buffer *output)
{
    if (message->base.request.commands->status == MCR_GUARD_FAILED)
        return mcr_resp_put_head(output, ':', 0);
    return mcr_redis_reply_number(session, message, output);
}

bool mcr_redis_reply_found(MCR_UNUSED struct mcr_session *session,
                           const struct mcr_redis_message *message, struct mcr_buffer *output)
{
    int64_t found = 0;
    for (size_t i = 0; i < message->base.request.count; i++)
        found += message->base.request.commands[i].status != MCR_NOT_FOUND;
    return mcr_resp_put_head(output, ':', found);
}

bool mcr_redis_reply_expire(MCR_UNUSED struct mcr_session *session,
                            const struct mcr_redis_message *message, struct mcr_buffer *output)
{
    const struct mcr_command *commands = message->base.request.commands;
    bool kept_old = commands[0].status == MCR_ANSWER_MILLISECONDS;
    return mcr_resp_put_head(output, ':', !kept_old && commands[1].status != MCR_NOT_FOUND);
}

bool mcr_redis_reply_ttl(MCR_UNUSED struct mcr_session *session,
                         const struct mcr_redis_message *message, struct mcr_buffer *output)
{
    const struct mcr_command *commands = message->base.request.commands;
    int64_t unit = mcr_redis_parameter(message);
    if (commands[1].status == MCR_NOT_FOUND)
        return mcr_resp_put_head(output, ':', commands[0].status == MCR_NOT_FOUND ? -2 : -1);
    return mcr_resp_put_head(output, ':', (commands[1].answer + unit / 2) / unit);
}
