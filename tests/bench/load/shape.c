#include "shape.h"

#include "random.h"

#include <string.h>

static void append(struct key *key, uint64_t level)
{
    key->names[key->depth] = NULL;
    key->levels[key->depth++] = level;
}

static void append_name(struct key *key, uint64_t stand_in, const char *name)
{
    key->is_text = true;
    key->names[key->depth] = name;
    key->levels[key->depth++] = stand_in;
}

/* Appends a name that starts as a copy of `model`, and returns it to be filled in. */
static char *append_model(struct key *key, uint64_t stand_in, const char *model)
{
    char *name = memcpy(key->spelled[key->depth], model, strlen(model) + 1);
    append_name(key, stand_in, name);
    return name;
}

static void begin(struct key *key, uint64_t root, uint64_t identity)
{
    key->identity = identity;
    key->depth = 0;
    key->is_text = key->has_field = false;
    append(key, root);
}

static void begin_named(struct key *key, const char *root, uint64_t identity)
{
    begin(key, 2, identity);
    key->names[0] = root;
    key->is_text = true;
}

/* Removes the lowest digit of a mixed-radix number. */
static uint64_t take(uint64_t *number, uint64_t radix)
{
    uint64_t digit = *number % radix;
    *number /= radix;
    return digit;
}

/* 33-id */
static void dense(uint64_t index, struct key *key)
{
    begin(key, 33, index);
    append(key, index);
}

/* 34-id, with one id in 37 in use */
static void gaps(uint64_t index, struct key *key)
{
    begin(key, 34, index * 37 + random_hash(index) % 37);
    append(key, key->identity);
}

/* 3-site-country-hour */
static void grid(uint64_t index, struct key *key)
{
    begin(key, 3, index);
    uint64_t hour = take(&index, 24);
    uint64_t country = take(&index, 50);
    append(key, index);
    append(key, country);
    append(key, hour);
}

/* 1-hash */
static void sparse(uint64_t index, struct key *key)
{
    begin(key, 1, random_hash(index));
    append(key, key->identity);
}

/* 7-date-1-subject-locale-country-device-browser-os */
static void analytics(uint64_t index, struct key *key)
{
    uint64_t rest = random_shuffle(index, UINT64_C(30) * 200000 * 2 * 200 * 3 * 8 * 6, 0);
    begin(key, 7, rest);
    append(key, 20260901 + take(&rest, 30));
    append(key, 1);
    append(key, take(&rest, 200000));
    append(key, take(&rest, 2));
    append(key, take(&rest, 200));
    append(key, take(&rest, 3));
    append(key, take(&rest, 8));
    append(key, rest);
}

/* 16 levels: 5, then 15 levels of 0 to 3, drawn at random */
static void deep(uint64_t index, struct key *key)
{
    uint64_t rest = random_shuffle(index, UINT64_C(1) << 30, 0);
    begin(key, 5, rest);
    while (key->depth < KEY_LEVELS_MAX)
        append(key, take(&rest, 4));
}

/* 33-id, but one id in 200 has that many hashes below it. */
static void with_rare_tail(uint64_t index, struct key *key, int hashes)
{
    dense(index, key);
    uint64_t hash = random_hash(index);
    for (int i = hash % 200 == 0 ? hashes : 0; i > 0; i--)
        append(key, hash = random_hash(hash + 1));
}

static void rare_level(uint64_t index, struct key *key)
{
    with_rare_tail(index, key, 1);
}

static void rare_levels(uint64_t index, struct key *key)
{
    with_rare_tail(index, key, 14);
}

/* Fills in the lowest digits of a number, the lowest last. Returns what is left of it. */
static uint64_t spell(char *to, int length, uint64_t number, const char *digits)
{
    uint64_t radix = strlen(digits);
    while (length > 0)
        to[--length] = digits[take(&number, radix)];
    return number;
}

#define DECIMAL "0123456789"
#define HEX DECIMAL "abcdef"

static void append_date(struct key *key, uint64_t day)
{
    spell(append_model(key, 20260901 + day, "2026-09-DD") + 8, 2, day + 1, DECIMAL);
}

/* views:2026-09-DD:post:ID:CC:DEVICE */
static void composed(uint64_t index, struct key *key)
{
    static const char *const devices[] = {"desktop", "mobile", "tablet"};
    uint64_t rest = random_shuffle(index, UINT64_C(30) * 200000 * 196 * 3, 0);
    begin_named(key, "views", rest);
    append_date(key, take(&rest, 30));
    append_name(key, 1, "post");
    append(key, take(&rest, 200000));
    uint64_t country = take(&rest, 196);
    spell(append_model(key, country, "CC"), 2, country, "ABCDEFGHIJKLMN");
    append_name(key, rest, devices[rest]);
}

/* views:2026-09-DD:/blog/SLUG, with each path of 28 bytes on all 30 days */
static void paths(uint64_t index, struct key *key)
{
    begin_named(key, "views", index);
    append_date(key, take(&index, 30));
    char *path = append_model(key, index, "/blog/xxxxxxx-xxxxxxxx-xxxxx");
    uint64_t hash = random_hash(index + 1);
    spell(path + 6, 7, hash, "etaoinshrdlcumwf");
    spell(path + 14, 8, hash >> 28, "etaoinshrdlcumwf");
    spell(path + 23, 5, hash >> 44, "etaoinshrdlcumwf");
}

/* usage:UUID */
static void unique(uint64_t index, struct key *key)
{
    begin_named(key, "usage", index);
    char *uuid = append_model(key, index, "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx");
    uint64_t hash = random_hash(index + 1);
    uint64_t rest = spell(uuid + 9, 4, spell(uuid, 8, hash, HEX), HEX);
    spell(uuid + 20, 3, spell(uuid + 15, 3, random_hash(hash), HEX), HEX);
    spell(uuid + 24, 4, rest, HEX);
    spell(uuid + 28, 8, random_hash(hash) >> 32, HEX);
}

/* The hash post:ID, with six fields */
static void fields(uint64_t index, struct key *key)
{
    static const char *const names[] = {"views", "likes", "shares", "comments", "saves", "clicks"};
    begin_named(key, "post", index);
    uint64_t field = take(&index, 6);
    append(key, index);
    append_name(key, field, names[field]);
    key->has_field = true;
}

/* rl:IPV4 */
static void limiter(uint64_t index, struct key *key)
{
    begin_named(key, "rl", index);
    uint64_t address = random_shuffle(index, UINT64_C(1) << 32, 0);
    char *at = append_model(key, index, "");
    for (int part = 0; part < 4; part++) {
        uint64_t byte = take(&address, 256);
        int length = 1 + (byte >= 10) + (byte >= 100);
        spell(at, length, byte, DECIMAL);
        at += length;
        *at++ = '.';
    }
    at[-1] = '\0';
}

shape_fn *shape_find(const char *name)
{
    static const struct {
        const char *name;
        shape_fn *shape;
    } shapes[] = {
        {"dense", dense},
        {"gaps", gaps},
        {"grid", grid},
        {"sparse", sparse},
        {"analytics", analytics},
        {"deep", deep},
        {"rare-level", rare_level},
        {"rare-levels", rare_levels},
        {"composed", composed},
        {"paths", paths},
        {"unique", unique},
        {"fields", fields},
        {"limiter", limiter},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(name, shapes[i].name) == 0)
            return shapes[i].shape;
    return NULL;
}
