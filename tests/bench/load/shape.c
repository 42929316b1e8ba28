#include "shape.h"

#include "random.h"

#include <string.h>

static void append(struct key *key, uint64_t level)
{
    key->levels[key->depth++] = level;
}

static void begin(struct key *key, uint64_t root, uint64_t identity)
{
    key->identity = identity;
    key->depth = 0;
    append(key, root);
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

shape_fn *shape_find(const char *name)
{
    static const struct {
        const char *name;
        shape_fn *shape;
    } shapes[] = {
        {"dense", dense},   {"gaps", gaps},           {"grid", grid},
        {"sparse", sparse}, {"analytics", analytics}, {"deep", deep},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(name, shapes[i].name) == 0)
            return shapes[i].shape;
    return NULL;
}
