#include "protocol/export/exports.h"

#include <stdlib.h>

#include "protocol/native/parser.h"
#include "protocol/output.h"

#define DIGITS "0123456789"
#define LABEL_BYTES DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define OWN_PREFIX "memcounter_"

static const char no_memory[] = "out of memory";

/* The longest name of those bytes at `at`. None starts with a digit. */
static struct mcr_text read_name(const char *at, const char *bytes)
{
    return (struct mcr_text){at, strspn(at, DIGITS) > 0 ? 0 : strspn(at, bytes)};
}

static bool are_same(struct mcr_text a, struct mcr_text b)
{
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

/* The functions below return what is wrong, or NULL. */

static const char *read_metric(const struct mcr_exports *exports, struct mcr_export *export,
                               const char *text)
{
    export->given = text;
    export->name = read_name(text, LABEL_BYTES ":");
    if (export->name.length == 0 || text[export->name.length] != '=')
        return "expected NAME=PATTERN, where NAME has letters, digits and underscores";
    if (strncmp(text, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
        return "names that start with " OWN_PREFIX " are the daemon's own";
    for (size_t i = 0; i < exports->count; i++)
        if (are_same(exports->each[i].name, export->name))
            return "another --export has that name";
    return NULL;
}

static const char *add_label(struct mcr_export *export, struct mcr_text level, unsigned index)
{
    struct mcr_text name = read_name(level.at + 1, LABEL_BYTES);
    if (name.length == 0 || name.length + 2 != level.length || name.at[name.length] != '}' ||
        strncmp(name.at, "__", 2) == 0)
        return "a label is a whole level such as {path}, and starts with no digit and no __";
    for (unsigned i = 0; i < export->label_count; i++)
        if (are_same(export->labels[i].name, name))
            return "two labels have one name";
    export->labels[export->label_count++] = (struct mcr_export_label){name, index};
    return NULL;
}

/* Up to the next dash outside quotes. A quote within a name is always written as an escape. */
static struct mcr_text read_level(const char *at)
{
    size_t length = 0;
    for (bool is_quoted = false; at[length] && (is_quoted || at[length] != '-'); length++)
        is_quoted ^= at[length] == '"';
    return (struct mcr_text){at, length};
}

static const char *write_sum(struct mcr_export *export, const char *pattern,
                             struct mcr_buffer *request)
{
    for (unsigned index = 0; index < MCR_STORAGE_LEVELS_MAX; index++) {
        struct mcr_text level = read_level(pattern);
        bool is_label = *pattern == '{';
        const char *fault = is_label ? add_label(export, level, index) : NULL;
        if (fault)
            return fault;
        if (!mcr_put_text(request, index == 0 ? "sum " : "-") ||
            !mcr_buffer_append(request, is_label ? "*" : level.at, is_label ? 1 : level.length))
            return no_memory;
        pattern += level.length;
        if (*pattern++ == '\0')
            return NULL;
    }
    return "the pattern has too many levels";
}

static const char *check_request(const struct mcr_buffer *request, size_t commands)
{
    struct mcr_batch batch;
    const char *fault = no_memory;
    if (request->length > MCR_CONN_RB_SIZE)
        return "the patterns together are longer than a request may be";
    if (mcr_batch_init(&batch, MCR_CONN_RB_SIZE / 4, MCR_CONN_RB_SIZE)) {
        bool is_sound = !mcr_native_parse(&batch, request->data, request->length - 1).code &&
                        batch.count == commands && request->data[request->length - 2] != ';';
        fault = is_sound ? NULL
                         : "expected a pattern such as \"views\"-*-{path}; a name needs its "
                           "double quotes, which a shell removes unless they are in single ones";
    }
    mcr_batch_free(&batch);
    return fault;
}

static const char *add(struct mcr_exports *exports, const char *text)
{
    struct mcr_buffer *request = &exports->request;
    if (exports->count == MCR_EXPORTS_MAX)
        return "there may be 64 at most";
    if (!exports->each && !(exports->each = calloc(MCR_EXPORTS_MAX, sizeof *exports->each)))
        return no_memory;
    struct mcr_export *export = &exports->each[exports->count];
    const char *fault = read_metric(exports, export, text);
    if (fault)
        return fault;
    if (request->length > 0)
        request->data[request->length - 1] = ';';
    fault = write_sum(export, text + export->name.length + 1, request);
    if (fault)
        return fault;
    return mcr_put_text(request, "\n") ? check_request(request, ++exports->count) : no_memory;
}

bool mcr_exports_add(struct mcr_exports *exports, const char *text, struct mcr_error *error)
{
    const char *fault = add(exports, text);
    return !fault || MCR_FAIL(error, "bad --export %.200s: %s", text, fault);
}

void mcr_exports_free(struct mcr_exports *exports)
{
    free(exports->each);
    mcr_buffer_free(&exports->request);
}
