#include "request.h"

#include "random.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    DIGITS_MAX = 20,
    KEY_TEXT_MAX = KEY_LEVELS_MAX * (KEY_NAME_MAX + 2),
    HASH_FIELDS = 100,
    SET_MEMBERS = 10
};

/* "0000" to "9999", and room for a copy that starts inside the last. */
enum {
    GROUP = 10000
};
static char four_digits[4 * GROUP + 4];

struct operation {
    struct key key;
    int64_t value;
};

static void spell_digits(void)
{
    for (size_t number = 0; number < GROUP; number++)
        for (size_t place = 4, rest = number; place > 0; rest /= 10)
            four_digits[4 * number + --place] = (char)('0' + rest % 10);
}

void writer_init(struct writer *writer, const struct options *options)
{
    spell_digits();
    *writer = (struct writer){.options = options, .commands = 1, .words = {1}};
    writer->random = random_hash((uint64_t)options->seed);
    for (const char *at = options->command; *at; at++) {
        if (*at == ' ')
            writer->words[writer->commands - 1]++;
        if (*at != ';')
            continue;
        if (writer->commands == WRITER_COMMANDS_MAX)
            errx(2, "too many commands in one operation");
        writer->words[writer->commands++] = 1;
    }
    /* No byte of the command grows into more than a key. */
    writer->text = calloc((size_t)options->batch, (strlen(options->command) + 1) * KEY_TEXT_MAX);
    if (!writer->text)
        err(1, "request buffer");
}

void writer_free(struct writer *writer)
{
    free(writer->text);
}

static uint64_t pick_index(struct writer *writer)
{
    uint64_t count = (uint64_t)writer->options->counters;
    uint64_t position = (uint64_t)writer->operations;
    switch (writer->options->order) {
    case ORDER_SKEWED:
        return random_shuffle(random_zipf(&writer->random, count), count, 0);
    case ORDER_SEQUENTIAL:
        return position % count;
    case ORDER_SHUFFLED:
        return random_shuffle(position % count, count, (uint64_t)writer->options->seed);
    default:
        return random_below(&writer->random, count);
    }
}

static void pick(struct writer *writer, struct operation *operation)
{
    const struct options *options = writer->options;
    uint64_t index = (uint64_t)options->first + pick_index(writer);
    uint64_t value = (uint64_t)options->low;
    if (options->high > options->low)
        value += random_below(&writer->random, (uint64_t)options->high - value + 1);

    options->shape(index, &operation->key);
    operation->value = (int64_t)value;
    writer->operations++;
    writer->added += value;
    if (index < (uint64_t)options->witnesses)
        writer->witnessed += value;
}

/* May write up to three bytes past the number, so that no branch depends on a short length. */
static char *put_number(char *out, uint64_t number)
{
    uint64_t groups[DIGITS_MAX / 4];
    int count = 0;
    for (; number >= GROUP; number /= GROUP)
        groups[count++] = number % GROUP;

    int length = 1 + (number >= 10) + (number >= 100) + (number >= 1000);
    memcpy(out, four_digits + 4 * number + 4 - length, 4);
    for (out += length; count > 0; out += 4)
        memcpy(out, four_digits + 4 * groups[--count], 4);
    return out;
}

static char *put_signed(char *out, int64_t number)
{
    if (number >= 0)
        return put_number(out, (uint64_t)number);
    *out++ = '-';
    return put_number(out, -(uint64_t)number);
}

static char *put_level(char *out, const struct options *options, const struct key *key, int level)
{
    if (!key->names[level] || options->numbered)
        return put_number(out, key->levels[level]);
    if (options->protocol == PROTOCOL_REDIS)
        return stpcpy(out, key->names[level]);
    *out++ = '"';
    out = stpcpy(out, key->names[level]);
    *out++ = '"';
    return out;
}

static char *put_key(char *out, const struct options *options, const struct key *key, int depth)
{
    bool has_colons = key->is_text && !options->numbered && options->protocol == PROTOCOL_REDIS;
    for (int level = 0; level < depth; level++) {
        out = put_level(out, options, key, level);
        *out++ = has_colons ? ':' : '-';
    }
    return out - 1;
}

static char *put_placeholder(char *out, char letter, const struct options *options,
                             const struct operation *operation)
{
    uint64_t hashes = ((uint64_t)options->counters + HASH_FIELDS - 1) / HASH_FIELDS;
    const struct key *key = &operation->key;
    switch (letter) {
    case 'k':
        return put_key(out, options, key, key->depth);
    case 'v':
        return put_signed(out, operation->value);
    case 'h':
        return key->has_field ? put_key(out, options, key, key->depth - 1)
                              : put_number(out, key->identity % hashes);
    case 'f':
        return key->has_field ? put_level(out, options, key, key->depth - 1)
                              : put_number(out, key->identity / hashes);
    case 'i':
        return put_number(out, key->identity);
    case 's':
        return put_number(out, key->identity / SET_MEMBERS);
    case 't':
        return put_signed(out, options->deadline - time(NULL));
    default:
        errx(2, "unknown placeholder in \"%s\"", options->command);
    }
}

/* Writes the word at *at, and leaves *at on the byte after it. */
static char *put_word(char *out, const char **at, const struct options *options,
                      const struct operation *operation)
{
    const char *in = *at;
    for (; *in && *in != ' ' && *in != ';'; in++) {
        if (*in == '%')
            out = put_placeholder(out, *++in, options, operation);
        else
            *out++ = *in;
    }
    *at = in;
    return out;
}

static char *put_native(char *out, const struct writer *writer, const struct operation *operation)
{
    for (const char *at = writer->options->command;; *out++ = *at++) {
        out = put_word(out, &at, writer->options, operation);
        if (!*at)
            break;
    }
    *out++ = ';';
    return out;
}

static char *put_crlf(char *out)
{
    *out++ = '\r';
    *out++ = '\n';
    return out;
}

static char *put_header(char *out, char type, size_t count)
{
    *out++ = type;
    return put_crlf(put_number(out, count));
}

static char *put_redis(char *out, const struct writer *writer, const struct operation *operation)
{
    const char *at = writer->options->command;
    for (int command = 0; command < writer->commands; command++) {
        out = put_header(out, '*', (size_t)writer->words[command]);
        for (int word = 0; word < writer->words[command]; word++, at++) {
            /* The length comes first, so the word is written further on and moved back. */
            char *draft = out + DIGITS_MAX;
            size_t length = (size_t)(put_word(draft, &at, writer->options, operation) - draft);
            out = put_header(out, '$', length);
            memmove(out, draft, length);
            out = put_crlf(out + length);
        }
    }
    return out;
}

size_t writer_next(struct writer *writer, int64_t *replies)
{
    const struct options *options = writer->options;
    bool redis = options->protocol == PROTOCOL_REDIS;
    int64_t left = options->operations - writer->operations;
    int64_t batch = left < options->batch ? left : options->batch;

    char *out = writer->text;
    for (int64_t i = 0; i < batch; i++) {
        struct operation operation;
        pick(writer, &operation);
        out = redis ? put_redis(out, writer, &operation) : put_native(out, writer, &operation);
    }
    if (!redis)
        out[-1] = '\n';
    *replies = redis ? batch * writer->commands : 1;
    if (redis && options->wait) {
        out = stpcpy(out, "*3\r\n$4\r\nWAIT\r\n$1\r\n1\r\n$1\r\n0\r\n");
        ++*replies;
    }
    return (size_t)(out - writer->text);
}
