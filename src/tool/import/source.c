#include "tool/import/source.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "exec/command.h"
#include "protocol/redis/floats.h"

#define STEP_SIZE "1000"
#define FIELDS_PER_CALL 500

/* One byte more than the longest amount, so that a large value is never fetched. */
#define VALUE_RANGE "0 39"

static bool is_page(const redisReply *reply)
{
    if (reply->type != REDIS_REPLY_ARRAY || reply->elements != 2 || !reply->element[0]->str ||
        reply->element[1]->type != REDIS_REPLY_ARRAY)
        return false;
    for (size_t i = 0; i < reply->element[1]->elements; i++)
        if (!reply->element[1]->element[i]->str)
            return false;
    return true;
}

static bool is_last_page(const redisReply *page)
{
    return strcmp(page->element[0]->str, "0") == 0;
}

static bool expect(struct mcr_remote *redis, bool holds)
{
    return holds || MCR_FAIL(redis->error, "%s does not answer as Redis does", redis->address);
}

static bool has_type(const struct mcr_import_key *key, const char *type)
{
    return strcmp(key->type->str, type) == 0;
}

/* A score is a double, which some servers print with 17 digits: 0.1 as 0.10000000000000001. */
static bool read_score(const char *printed, struct mcr_amount *amount)
{
    double score = strtod(printed, NULL);
    char shortest[32];
    int length = 0;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        length = snprintf(shortest, sizeof shortest, "%.*g", digits, score);
        if (strtod(shortest, NULL) == score)
            break;
    }
    return mcr_float_read((struct mcr_text){shortest, (size_t)length}, amount) == MCR_FLOAT_FITS;
}

bool mcr_import_spell(const struct mcr_import_key *key, const redisReply *value,
                      struct mcr_import_amount *spelled)
{
    struct mcr_amount amount;
    const char *at = value->str;
    bool is_score = has_type(key, "zset");
    if (is_score ? !read_score(at, &amount) : !mcr_amount_read(&at, at + value->len, &amount))
        return false;
    *mcr_amount_write(spelled->text, amount) = '\0';
    /* Any other spelling, such as 007 or 1.50, is text that GET would not give back. */
    return is_score || (strlen(spelled->text) == value->len && mcr_remote_is(value, spelled->text));
}

static bool fits(const struct mcr_import_key *key, const redisReply *value)
{
    return mcr_import_spell(key, value, &(struct mcr_import_amount){0});
}

static bool read_types(struct mcr_import_step *step, struct mcr_remote *redis)
{
    for (size_t i = 0; i < step->count; i++) {
        const redisReply *name = step->keys[i].name;
        redisAppendCommand(redis->connection, "TYPE %b", name->str, name->len);
    }
    for (size_t i = 0; i < step->count; i++) {
        struct mcr_import_key *key = &step->keys[i];
        key->type = mcr_remote_read(redis);
        if (!key->type || !expect(redis, key->type->str != NULL))
            return false;
        key->is_gone = has_type(key, "none");
        if (!has_type(key, "string") && !has_type(key, "hash") && !has_type(key, "zset"))
            key->obstacle = key->type->str;
        else if (key->name->len > MCR_NAME_SIZE_MAX)
            key->obstacle = "the key is too long";
    }
    return true;
}

static void ask_for_page(struct mcr_remote *redis, const struct mcr_import_key *key)
{
    const char *cursor = key->page_count ? key->pages[key->page_count - 1]->element[0]->str : "0";
    redisAppendCommand(redis->connection, "%s %b %s COUNT " STEP_SIZE,
                       has_type(key, "hash") ? "HSCAN" : "ZSCAN", key->name->str, key->name->len,
                       cursor);
}

static bool read_page(struct mcr_remote *redis, struct mcr_import_key *key)
{
    redisReply **pages = reallocarray(key->pages, key->page_count + 1, sizeof(redisReply *));
    if (!pages)
        return MCR_FAIL(redis->error, "out of memory");
    key->pages = pages;
    redisReply *page = mcr_remote_read(redis);
    if (!page)
        return false;
    key->pages[key->page_count++] = page;
    if (!expect(redis, is_page(page) && mcr_import_page_items(page)->elements % 2 == 0))
        return false;
    const redisReply *items = mcr_import_page_items(page);
    key->field_count += items->elements / 2;
    for (size_t i = 0; i < items->elements; i += 2) {
        if (items->element[i]->len > MCR_NAME_SIZE_MAX)
            key->obstacle = "a field or member is too long";
        if (!fits(key, items->element[i + 1]))
            key->obstacle = "a field's value or a score does not fit a counter";
    }
    return true;
}

static bool read_value(struct mcr_remote *redis, struct mcr_import_key *key)
{
    key->value = mcr_remote_read(redis);
    if (!key->value || !expect(redis, key->value->str != NULL))
        return false;
    if (strncmp(key->value->str, "HYLL", 4) == 0)
        key->obstacle = "HyperLogLog";
    else if (!fits(key, key->value))
        key->obstacle = "the value does not fit a counter";
    return true;
}

static bool read_lifetime(struct mcr_remote *redis, struct mcr_import_key *key)
{
    redisReply *reply = mcr_remote_read(redis);
    if (!reply)
        return false;
    key->lifetime = reply->integer;
    key->is_gone = reply->integer == 0 || reply->integer < -1;
    if (key->lifetime / 1000 >= MCR_SECONDS_MAX)
        key->obstacle = "the lifetime is too long";
    freeReplyObject(reply);
    return true;
}

/* The values, the first page of each hash or set, and the lifetimes, all in one round trip. */
static bool read_contents(struct mcr_import_step *step, struct mcr_remote *redis)
{
    for (size_t i = 0; i < step->count; i++) {
        struct mcr_import_key *key = &step->keys[i];
        if (key->obstacle)
            continue;
        if (!has_type(key, "string"))
            ask_for_page(redis, key);
        else
            redisAppendCommand(redis->connection, "GETRANGE %b " VALUE_RANGE, key->name->str,
                               key->name->len);
        redisAppendCommand(redis->connection, "PTTL %b", key->name->str, key->name->len);
    }
    for (size_t i = 0; i < step->count; i++) {
        struct mcr_import_key *key = &step->keys[i];
        if (key->obstacle)
            continue;
        bool ok = has_type(key, "string") ? read_value(redis, key) : read_page(redis, key);
        if (!ok || !read_lifetime(redis, key))
            return false;
    }
    return true;
}

/* A hash or set is read whole first, because it is copied whole or not at all. */
static bool read_other_pages(struct mcr_import_step *step, struct mcr_remote *redis)
{
    for (size_t i = 0; i < step->count; i++) {
        struct mcr_import_key *key = &step->keys[i];
        while (key->page_count && !key->obstacle &&
               !is_last_page(key->pages[key->page_count - 1])) {
            ask_for_page(redis, key);
            if (!read_page(redis, key))
                return false;
        }
    }
    return true;
}

static void ask_for_field_lifetimes(struct mcr_remote *redis, const redisReply *name,
                                    redisReply *const *items, size_t fields)
{
    enum {
        LEADING_WORDS = 4
    };
    char count[24];
    (void)snprintf(count, sizeof count, "%zu", fields);
    const char *words[LEADING_WORDS + FIELDS_PER_CALL] = {"HPTTL", name->str, "FIELDS", count};
    size_t lengths[MCR_COUNT(words)] = {strlen(words[0]), name->len, strlen(words[2]),
                                        strlen(count)};
    for (size_t i = 0; i < fields; i++) {
        words[LEADING_WORDS + i] = items[2 * i]->str;
        lengths[LEADING_WORDS + i] = items[2 * i]->len;
    }
    redisAppendCommandArgv(redis->connection, (int)(LEADING_WORDS + fields), words, lengths);
}

/* Fills the key's lifetimes from `*filled` on. */
static bool read_field_lifetimes(struct mcr_remote *redis, struct mcr_import_key *key,
                                 size_t *filled)
{
    redisReply *reply = mcr_remote_read_any(redis);
    if (!reply)
        return false;
    /* A server that does not know HPTTL has no such lifetimes. */
    if (reply->type == REDIS_REPLY_ERROR && !strstr(reply->str, "unknown command"))
        key->obstacle = "HPTTL was refused, so its fields may have lifetimes";
    for (size_t i = 0; i < reply->elements && *filled < key->field_count; i++)
        key->field_lifetimes[(*filled)++] = reply->element[i]->integer;
    freeReplyObject(reply);
    return true;
}

static bool ask_for_all_field_lifetimes(struct mcr_remote *redis, struct mcr_import_key *key)
{
    key->field_lifetimes = calloc(key->field_count + 1, sizeof *key->field_lifetimes);
    if (!key->field_lifetimes)
        return MCR_FAIL(redis->error, "out of memory");
    for (size_t i = 0; i < key->field_count; i++)
        key->field_lifetimes[i] = -1;
    for (size_t page = 0; page < key->page_count; page++) {
        const redisReply *items = mcr_import_page_items(key->pages[page]);
        size_t fields = items->elements / 2;
        for (size_t i = 0; i < fields; i += FIELDS_PER_CALL, key->replies_due++)
            ask_for_field_lifetimes(redis, key->name, items->element + 2 * i,
                                    MIN(fields - i, (size_t)FIELDS_PER_CALL));
    }
    return true;
}

static bool read_all_field_lifetimes(struct mcr_import_step *step, struct mcr_remote *redis)
{
    struct mcr_import_key *end = step->keys + step->count;
    for (struct mcr_import_key *key = step->keys; key < end; key++)
        if (!key->obstacle && has_type(key, "hash") && !ask_for_all_field_lifetimes(redis, key))
            return false;
    for (struct mcr_import_key *key = step->keys; key < end; key++)
        for (size_t filled = 0; key->replies_due > 0; key->replies_due--)
            if (!read_field_lifetimes(redis, key, &filled))
                return false;
    return true;
}

bool mcr_import_step_next(struct mcr_import_step *step, struct mcr_remote *redis,
                          const char *pattern)
{
    const char *cursor = step->scan ? step->scan->element[0]->str : "0";
    redisReply *scan = mcr_remote_ask(redis, "SCAN %s MATCH %s COUNT " STEP_SIZE, cursor, pattern);
    mcr_import_step_free(step);
    step->scan = scan;
    if (!scan || !expect(redis, is_page(scan)))
        return false;
    const redisReply *names = mcr_import_page_items(scan);
    step->keys = calloc(names->elements + 1, sizeof *step->keys);
    if (!step->keys)
        return MCR_FAIL(redis->error, "out of memory");
    step->count = names->elements;
    for (size_t i = 0; i < step->count; i++)
        step->keys[i].name = names->element[i];
    return read_types(step, redis) && read_contents(step, redis) && read_other_pages(step, redis) &&
           read_all_field_lifetimes(step, redis);
}

bool mcr_import_step_is_last(const struct mcr_import_step *step)
{
    return is_last_page(step->scan);
}

void mcr_import_step_free(struct mcr_import_step *step)
{
    for (size_t i = 0; i < step->count; i++) {
        struct mcr_import_key *key = &step->keys[i];
        freeReplyObject(key->type);
        freeReplyObject(key->value);
        for (size_t page = 0; page < key->page_count; page++)
            freeReplyObject(key->pages[page]);
        free(key->pages);
        free(key->field_lifetimes);
    }
    free(step->keys);
    freeReplyObject(step->scan);
    *step = (struct mcr_import_step){0};
}
