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
    FIELDS_PER_CALL = 50, /* others wait while a script runs */
    WORDS_PER_FIELD = 3,
    LEADING_WORDS = 9,
};

/*
 * KEYS are the key and its receipt. ARGV is the lifetime; a claim and a spelling, which are empty
 * unless the key is numeric; the key's type; and then for each field or member its name, its value
 * and its own lifetime. A counter has one field with no name. It returns an mcr_import_outcome, or
 * the reason for a refusal.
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
    "local function on_lifetime(command, name, field, ...)\n"
    "  if not field then return redis.call(command, name, ...) end\n"
    "  local words = {...}\n"
    "  for _, word in ipairs({'FIELDS', 1, field}) do words[#words + 1] = word end\n"
    "  return redis.call('H' .. command, name, unpack(words))[1]\n"
    "end\n"
    "local function copy_lifetime(field, new, noted, was_there)\n"
    "  if new ~= '-1' then\n"
    "    local is_new = noted < 0 or not was_there\n"
    "    if not is_new or on_lifetime('PEXPIRE', key, field, new, 'NX') == 0 then\n"
    "      on_lifetime('PEXPIRE', key, field, new, 'GT')\n"
    "    end\n"
    "    on_lifetime('PEXPIRE', receipt, field, new)\n"
    "  elseif noted >= 0 then\n"
    "    on_lifetime('PERSIST', key, field)\n"
    "    on_lifetime('PERSIST', receipt, field)\n"
    "  end\n"
    "end\n"
    "local changed = false\n"
    "local function copy_value(field, value)\n"
    "  local taken = call('GET', receipt, field)\n"
    "  if type(taken) == 'table' then return 'its type has changed in Redis' end\n"
    "  if taken == value then return end\n"
    "  note(field, value)\n"
    "  local less = taken and (('-' .. taken):gsub('^%-%-', ''))\n"
    "  local growth = taken and call('INCRBYFLOAT', receipt, field, less) or value\n"
    "  local sum = type(growth) == 'table' and {err = 'it has changed by too much'} or\n"
    "    call('INCRBYFLOAT', key, field, growth)\n"
    "  if type(sum) == 'table' then\n"
    "    note(field, taken)\n"
    "    return sum.err\n"
    "  end\n"
    "  if taken then note(field, value) end\n"
    "  changed = true\n"
    "end\n"
    "local function copy_field(field, value, new)\n"
    "  if new == '-2' or new == '0' then return end -- it has gone since the scan\n"
    "  local noted = redis.pcall('HPTTL', receipt, 'FIELDS', 1, field)[1] or -2\n"
    "  local was_there = new ~= '-1' and call('EXISTS', key, field) == 1\n"
    "  local refusal = copy_value(field, value)\n"
    "  if not refusal then\n"
    "    copy_lifetime(field, new, noted, was_there)\n"
    "  elseif noted > 0 then\n"
    "    on_lifetime('PEXPIRE', receipt, field, noted)\n"
    "  end\n"
    "  return refusal\n"
    "end\n"
    "local copy, refusal = kind == 'hash' and copy_field or copy_value, nil\n"
    "for i = 5, #ARGV, 3 do\n"
    "  refusal = copy(ARGV[i], ARGV[i + 1], ARGV[i + 2])\n"
    "  if refusal then break end\n"
    "end\n"
    "if changed or not refusal then copy_lifetime(nil, lifetime, receipt_lifetime, existed) end\n"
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

struct field {
    const redisReply *name; /* NULL for a counter */
    const redisReply *value;
    long long lifetime;
};

static void send_fields(struct mcr_import_target *target, const struct mcr_import_key *key,
                        const struct field *fields, size_t count)
{
    char receipt[MCR_NAME_SIZE_MAX];
    size_t receipt_length = name_receipt(receipt, key->name);
    char lifetime[24];
    (void)snprintf(lifetime, sizeof lifetime, "%lld", key->lifetime);
    struct claim claim = {0};
    if (target->has_numeric_keys)
        make_claim(&claim, key->name);
    const char *words[LEADING_WORDS + WORDS_PER_FIELD * FIELDS_PER_CALL] = {
        "EVALSHA",  target->script, "2",           key->name->str, receipt, lifetime,
        claim.name, claim.spelling, key->type->str};
    size_t lengths[MCR_COUNT(words)] = {[3] = key->name->len, receipt_length}; /* not C strings */
    struct mcr_import_amount values[FIELDS_PER_CALL];
    char lifetimes[FIELDS_PER_CALL][sizeof lifetime];
    size_t total = LEADING_WORDS;
    for (size_t i = 0; i < count; i++) {
        mcr_import_spell(key, fields[i].value, &values[i]);
        (void)snprintf(lifetimes[i], sizeof lifetimes[i], "%lld", fields[i].lifetime);
        lengths[total] = fields[i].name ? fields[i].name->len : 0;
        words[total++] = fields[i].name ? fields[i].name->str : "";
        words[total++] = values[i].text;
        words[total++] = lifetimes[i];
    }
    for (size_t i = 0; i < total; i++)
        if (lengths[i] == 0)
            lengths[i] = strlen(words[i]);
    redisAppendCommandArgv(target->remote.connection, (int)total, words, lengths);
}

void mcr_import_target_send(struct mcr_import_target *target, const struct mcr_import_key *key)
{
    struct field fields[FIELDS_PER_CALL];
    size_t count = 0;
    if (key->value)
        send_fields(target, key, &(struct field){.value = key->value, .lifetime = -1}, 1);
    for (size_t page = 0, seen = 0; page < key->page_count; page++) {
        const redisReply *items = mcr_import_page_items(key->pages[page]);
        for (size_t i = 0; i < items->elements; i += 2) {
            fields[count++] =
                (struct field){items->element[i], items->element[i + 1],
                               key->field_lifetimes ? key->field_lifetimes[seen] : -1};
            if (++seen == key->field_count || count == FIELDS_PER_CALL) {
                send_fields(target, key, fields, count);
                count = 0;
            }
        }
    }
}

bool mcr_import_target_read(struct mcr_import_target *target, const struct mcr_import_key *key,
                            enum mcr_import_outcome *outcome, struct mcr_error *reason)
{
    size_t calls = key->value ? 1 : howmany(key->field_count, FIELDS_PER_CALL);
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
