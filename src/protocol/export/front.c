#include "protocol/export/front.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/export/label.h"
#include "protocol/export/series.h"
#include "protocol/native/parser.h"
#include "protocol/output.h"

#define TRUNCATED "memcounter_export_truncated"

enum {
    TEXT_MAX = 4 << 20, /* of one export; long names may reach this before MCR_SERIES_MAX */
    SERIES_PER_CHECK = 64
};

static const struct mcr_exports *exports;

MCR_PRINTF(2) static bool print(struct mcr_buffer *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return false;
    bool had_memory = mcr_buffer_append(output, text, (size_t)length);
    free(text);
    return had_memory;
}

static bool put_head(struct mcr_buffer *output, struct mcr_text name)
{
    size_t suffix = strlen("_total");
    bool is_counter =
        name.length > suffix && memcmp(name.at + name.length - suffix, "_total", suffix) == 0;
    return print(
        output, "# HELP %.*s Sums of counters, as --export has chosen them.\n# TYPE %.*s %s\n",
        (int)name.length, name.at, (int)name.length, name.at, is_counter ? "counter" : "gauge");
}

/* Prometheus keeps a double, so a total beyond a counter's range is no error here. */
static bool put_total(struct mcr_buffer *output, struct mcr_total total)
{
    struct mcr_amount amount;
    char text[MCR_AMOUNT_TEXT_MAX + MCR_PADDING];
    if (!mcr_amount_of_total(total, &amount))
        return print(output, " %.17g\n", (double)total.whole + (double)total.fraction / MCR_ONE);
    return print(output, " %.*s\n", (int)(mcr_amount_write(text, amount) - text), text);
}

static bool put_series(struct mcr_buffer *output, const struct mcr_store *store,
                       const struct mcr_export *export, const struct mcr_series *series)
{
    bool ok = mcr_buffer_append(output, export->name.at, export->name.length);
    for (unsigned i = 0; ok && i < export->label_count; i++) {
        struct mcr_text label = export->labels[i].name;
        ok = print(output, "%c%.*s=\"", i == 0 ? '{' : ',', (int)label.length, label.at) &&
             (mcr_set_has(series->names, i)
                  ? mcr_label_put(output, mcr_store_name(store, series->labels[i]))
                  : print(output, "%" PRIu64, (uint64_t)series->labels[i])) &&
             mcr_put_text(output, i + 1 < export->label_count ? "\"" : "\"}");
    }
    return ok && put_total(output, series->total);
}

/* False if time or memory ran out. */
static bool put_export(struct mcr_buffer *output, struct mcr_context *context,
                       const struct mcr_export *export, struct mcr_series_list *list)
{
    size_t start = output->length;
    if (!put_head(output, export->name))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        if (output->length - start > TEXT_MAX) {
            list->is_truncated = true;
            break;
        }
        if ((i % SERIES_PER_CHECK == 0 && !mcr_context_may_scan(context)) ||
            !put_series(output, context->store, export, &list->each[i]))
            return false;
    }
    return true;
}

static bool put_truncations(struct mcr_buffer *output, const bool *are_truncated)
{
    bool ok = mcr_put_text(output, "# HELP " TRUNCATED " 1 if some series of the metric are left "
                                   "out.\n# TYPE " TRUNCATED " gauge\n");
    for (size_t i = 0; ok && i < exports->count; i++)
        ok = print(output, TRUNCATED "{metric=\"%.*s\"} %d\n", (int)exports->each[i].name.length,
                   exports->each[i].name.at, are_truncated[i]);
    return ok;
}

static void put_exports(struct mcr_session *session, struct mcr_message *message,
                        struct mcr_context *context)
{
    struct mcr_buffer *output = &session->output;
    size_t start = output->length;
    bool are_truncated[MCR_EXPORTS_MAX] = {0};
    struct mcr_series_list *list = malloc(sizeof *list);
    bool ok = list != NULL;
    for (size_t i = 0; ok && i < message->request.count; i++) {
        ok = mcr_series_collect(list, &exports->each[i], context, &message->request.commands[i]) &&
             put_export(output, context, &exports->each[i], list);
        are_truncated[i] = list->is_truncated;
    }
    if (!ok || !put_truncations(output, are_truncated))
        output->length = start;
    free(list);
}

static size_t parse(struct mcr_session *session, struct mcr_text input, struct mcr_message *message)
{
    const struct mcr_buffer *request = &exports->request;
    const char *newline = memchr(input.at, '\n', input.length);
    if (!newline)
        return 0;
    if (!mcr_native_parse(&session->service->batch, request->data, request->length - 1).code)
        message->procedure = put_exports;
    message->ends_batch = true;
    return (size_t)(newline - input.at) + 1;
}

static bool reply(MCR_UNUSED struct mcr_session *session,
                  MCR_UNUSED const struct mcr_message *message, struct mcr_buffer *output)
{
    return mcr_buffer_append(output, "", 1);
}

const struct mcr_front *mcr_export_front(const struct mcr_exports *chosen)
{
    static const struct mcr_front front = {
        .message_size = sizeof(struct mcr_message),
        .room = {.commands = MCR_EXPORTS_MAX, .levels = MCR_CONN_RB_SIZE},
        .parse = parse,
        .reply = reply,
        .no_connection = "",
    };
    exports = chosen;
    return &front;
}
