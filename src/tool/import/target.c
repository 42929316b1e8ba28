#include "tool/import/target.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "store/key.h"

/* The Redis key that exists for as long as the receipts do, and their prefix. */
#define RECEIPTS "memcounter-import"

/* A native counter for each database, which outlasts the receipts and a FLUSHALL. */
#define HAS_IMPORTED "\"memcounter-imported\"-%d"

enum {
    ITEMS_PER_CALL = 2 * 50, /* fields and values; others wait while a script runs */
    LEADING_WORDS = 9,
};

/*
 * KEYS are the key and its receipt. ARGV is the lifetime; a claim and a spelling, which are empty
 * unless the key is numeric; the key's type; and then a counter's value, or pairs of a field or
 * member and its value. It returns an mcr_import_outcome, or the reason for a refusal.
 *
 * Lua's numbers would round, so the daemon works out each difference, in the receipt. A lifetime is
 * lengthened or removed as it was in Redis, but never shortened, since a client of memcounter may
 * have set it.
 */
static const char script[] =
    "local key, receipt = KEYS[1], KEYS[2]\n"
    "local lifetime, claim, spelling, kind = ARGV[1], ARGV[2], ARGV[3], ARGV[4]\n"
    "if redis.call('EXISTS', '" RECEIPTS "') == 0 then\n"
    "  return redis.error_reply('the receipts were removed during the import')\n"
    "end\n"
    "if claim ~= '' then\n"
    "  if (redis.call('GET', claim) or spelling) ~= spelling then\n"
    "    return 'with --redis-numeric-keys on, it would merge with a key of the same numbers'\n"
    "  end\n"
    "  redis.call('SET', claim, spelling)\n"
    "  if lifetime ~= '-1' then redis.call('PEXPIRE', claim, lifetime) end\n"
    "end\n"
    "local receipt_lifetime = redis.call('PTTL', receipt)\n"
    "local existed = redis.call('EXISTS', key) == 1\n"
    "local function call(command, name, field, ...)\n"
    "  if kind == 'string' then return redis.pcall(command, name, ...) end\n"
    "  if kind == 'zset' and name == key then return redis.pcall('ZINCRBY', key, ..., field) end\n"
    "  return redis.pcall('H' .. command, name, field, ...)\n"
    "end\n"
    "local function note(field, value)\n"
    "  if not value then return call('DEL', receipt, field) end\n"
    "  if kind == 'string' then return redis.call('SET', receipt, value, 'KEEPTTL') end\n"
    "  return redis.call('HSET', receipt, field, value)\n"
    "end\n"
    "local changed, refusal = false, nil\n"
    "for i = kind == 'string' and 5 or 6, #ARGV, 2 do\n"
    "  local field, value = ARGV[i - 1], ARGV[i]\n"
    "  local taken = call('GET', receipt, field)\n"
    "  if type(taken) == 'table' then return 'its type has changed in Redis' end\n"
    "  if taken ~= value then\n"
    "    note(field, value)\n"
    "    local less = taken and (('-' .. taken):gsub('^%-%-', ''))\n"
    "    local growth = taken and call('INCRBYFLOAT', receipt, field, less) or value\n"
    "    local sum = type(growth) == 'table' and {err = 'it has changed by too much'} or\n"
    "      call('INCRBYFLOAT', key, field, growth)\n"
    "    if type(sum) == 'table' then\n"
    "      note(field, taken)\n"
    "      if not changed then return sum.err end\n"
    "      refusal = sum.err -- the fields before it still need their lifetime\n"
    "      break\n"
    "    end\n"
    "    if taken then note(field, value) end\n"
    "    changed = true\n"
    "  end\n"
    "end\n"
    "if lifetime ~= '-1' then\n"
    "  local is_new = receipt_lifetime < 0 or not existed\n"
    "  if not is_new or redis.call('PEXPIRE', key, lifetime, 'NX') == 0 then\n"
    "    redis.call('PEXPIRE', key, lifetime, 'GT')\n"
    "  end\n"
    "  redis.call('PEXPIRE', receipt, lifetime)\n"
    "elseif receipt_lifetime >= 0 then\n"
    "  redis.call('PERSIST', key)\n"
    "  redis.call('PERSIST', receipt)\n"
    "end\n"
    "if refusal then return refusal end\n"
    "if receipt_lifetime == -2 then return existed and 2 or 3 end\n"
    "return changed and 1 or 0\n";

static bool check_receipts(struct mcr_remote *remote)
{
    char request[64];
    (void)snprintf(request, sizeof request, "get " HAS_IMPORTED, remote->database);
    redisReply *earlier = mcr_remote_ask(remote, "EVAL %s 0", request);
    redisReply *receipts = earlier ? mcr_remote_ask(remote, "EXISTS " RECEIPTS) : NULL;
    bool ok = receipts != NULL;
    if (ok && receipts->integer == 0 && earlier->str && strcmp(earlier->str, "1") == 0)
        ok = MCR_FAIL(remote->error,
                      "%s no longer has the receipts of an earlier import, so its keys would be "
                      "counted twice. If those keys are gone too, or the pattern matches none of "
                      "them, send it the native request: del " HAS_IMPORTED,
                      remote->address, remote->database);
    freeReplyObject(earlier);
    freeReplyObject(receipts);
    return ok;
}

static bool read_key_rule(struct mcr_import_target *target)
{
    redisReply *setting = mcr_remote_ask(&target->remote, "CONFIG GET redis-numeric-keys");
    if (!setting)
        return false;
    bool is_off = setting->elements == 2 && mcr_remote_is(setting->element[1], "off");
    target->has_numeric_keys = target->remote.database == 0 && !is_off;
    freeReplyObject(setting);
    return true;
}

bool mcr_import_target_prepare(struct mcr_import_target *target)
{
    struct mcr_remote *remote = &target->remote;
    if (!check_receipts(remote) || !read_key_rule(target))
        return false;
    redisReply *name = mcr_remote_ask(remote, "SCRIPT LOAD %s", script);
    if (!name)
        return false;
    (void)snprintf(target->script, sizeof target->script, "%s", name->str ? name->str : "");
    freeReplyObject(name);
    char request[64];
    (void)snprintf(request, sizeof request, "set " HAS_IMPORTED " 1", remote->database);
    return mcr_remote_done(mcr_remote_ask(remote, "SET " RECEIPTS " 1")) &&
           mcr_remote_done(mcr_remote_ask(remote, "EVAL %s 0", request));
}

static size_t name_by_hash(char *name, const char *text, size_t length)
{
    XXH128_hash_t hash = XXH3_128bits(text, length);
    return (size_t)snprintf(name, MCR_NAME_SIZE_MAX, RECEIPTS ":%016" PRIx64 "%016" PRIx64,
                            hash.high64, hash.low64);
}

/* Returns the name's length. A key that would make it too long goes by its hash. */
static size_t name_receipt(char *name, const redisReply *key)
{
    size_t prefix = (size_t)(stpcpy(name, RECEIPTS ":") - name);
    if (prefix + key->len > MCR_NAME_SIZE_MAX)
        return name_by_hash(name, key->str, key->len);
    memcpy(name + prefix, key->str, key->len);
    return prefix + key->len;
}

/* 7, 007 and {7} are one numeric key. The first to be imported claims it, for its own spelling. */
struct claim {
    char name[MCR_NAME_SIZE_MAX];
    char spelling[24]; /* as a number */
};

static void make_claim(struct claim *claim, const redisReply *key)
{
    if (key->len == 0 || strspn(key->str, "0123456789-{}") != key->len)
        return;
    char shortest[MCR_NAME_SIZE_MAX + 1] = "#"; /* so that no receipt has the same hash */
    size_t length = 1;
    for (const char *at = key->str; *at; at++) {
        bool is_padding = *at == '0' && isdigit(at[1]) && !isdigit(shortest[length - 1]);
        if (!is_padding && *at != '{' && *at != '}')
            shortest[length++] = *at;
    }
    name_by_hash(claim->name, shortest, length);
    (void)snprintf(claim->spelling, sizeof claim->spelling, "%" PRIu64,
                   XXH3_64bits(key->str, key->len) >> 1);
}

static void send_items(struct mcr_import_target *target, const struct mcr_import_key *key,
                       redisReply *const *items, size_t count)
{
    char receipt[MCR_NAME_SIZE_MAX];
    size_t receipt_length = name_receipt(receipt, key->name);
    char lifetime[24];
    (void)snprintf(lifetime, sizeof lifetime, "%lld", key->lifetime);
    struct claim claim = {0};
    if (target->has_numeric_keys)
        make_claim(&claim, key->name);
    const char *words[LEADING_WORDS + ITEMS_PER_CALL] = {
        "EVALSHA",  target->script, "2",           key->name->str, receipt, lifetime,
        claim.name, claim.spelling, key->type->str};
    size_t lengths[MCR_COUNT(words)] = {[3] = key->name->len, receipt_length}; /* not C strings */
    for (size_t i = 0; i < LEADING_WORDS; i++)
        if (lengths[i] == 0)
            lengths[i] = strlen(words[i]);
    struct mcr_import_amount values[ITEMS_PER_CALL];
    for (size_t i = 0; i < count; i++) {
        bool is_value = (count - i) % 2 == 1;
        if (is_value)
            mcr_import_spell(key, items[i], &values[i]);
        words[LEADING_WORDS + i] = is_value ? values[i].text : items[i]->str;
        lengths[LEADING_WORDS + i] = is_value ? strlen(values[i].text) : items[i]->len;
    }
    redisAppendCommandArgv(target->remote.connection, (int)(LEADING_WORDS + count), words, lengths);
}

void mcr_import_target_send(struct mcr_import_target *target, const struct mcr_import_key *key)
{
    if (key->value)
        send_items(target, key, &key->value, 1);
    for (size_t page = 0; page < key->page_count; page++) {
        const redisReply *items = mcr_import_page_items(key->pages[page]);
        for (size_t i = 0; i < items->elements; i += ITEMS_PER_CALL)
            send_items(target, key, items->element + i,
                       MIN(items->elements - i, (size_t)ITEMS_PER_CALL));
    }
}

bool mcr_import_target_read(struct mcr_import_target *target, const struct mcr_import_key *key,
                            enum mcr_import_outcome *outcome, struct mcr_error *reason)
{
    size_t calls = key->value ? 1 : 0;
    for (size_t page = 0; page < key->page_count; page++)
        calls += howmany(mcr_import_page_items(key->pages[page])->elements, ITEMS_PER_CALL);
    *outcome = MCR_IMPORT_UNCHANGED;
    for (; calls > 0; calls--) {
        redisReply *reply = mcr_remote_read(&target->remote);
        if (!reply)
            return false;
        if (reply->str) {
            *outcome = MCR_IMPORT_REFUSED;
            mcr_error_set(reason, "%s", reply->str);
        } else if (reply->integer > *outcome && reply->integer < MCR_IMPORT_REFUSED) {
            *outcome = (enum mcr_import_outcome)reply->integer;
        }
        freeReplyObject(reply);
    }
    return true;
}
