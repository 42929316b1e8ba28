/* The actions that change nothing: check and dump. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "exec/timekeeper.h"
#include "store/indexes/sorted.h"
#include "store/skew.h"
#include "store/spelling.h"
#include "tool/tool.h"

enum {
    COMMAND_MAX = 8 + MCR_KEY_TEXT_MAX + MCR_AMOUNT_TEXT_MAX + 2,
    LINE_SIZE = MIN(MCR_CONN_RB_SIZE, 16384),
};

bool mcr_tool_load(struct mcr_load *load, const char *path)
{
    struct mcr_paths paths;
    bool ok = mcr_paths_init(&paths, path, load->error) && mcr_load(load, &paths);
    mcr_progress_clear();
    return ok && (load->has_data || load->journals > 0 ||
                  MCR_FAIL(load->error, "%s does not exist", path));
}

bool mcr_tool_check(struct mcr_load *load, char **arguments)
{
    if (!mcr_tool_load(load, arguments[0]))
        return false;
    struct mcr_store_totals totals = mcr_store_totals(load->store);
    printf("%s is sound: %" PRIu64 " counters and %" PRIu64 " deadlines, with %u journal%s\n",
           arguments[0], totals.counters, totals.deadlines, load->journals,
           load->journals == 1 ? "" : "s");
    return true;
}

enum part {
    COUNTERS,
    DEADLINES,
    ORDERS
};

struct dump {
    const struct mcr_store *store;
    enum part part;
    int64_t now;
    uint64_t done;
    uint64_t total;
    uint64_t too_long; /* commands that no request can hold */
    size_t length;     /* of the line so far, in which each command ends in a semicolon */
    char line[LINE_SIZE + COMMAND_MAX + MCR_PADDING];
};

/* Prints the first `length` bytes of the line, and keeps the rest. */
static bool print_line(struct dump *dump, size_t length)
{
    if (length == 0)
        return true;
    dump->line[length - 1] = '\n';
    bool ok = fwrite(dump->line, 1, length, stdout) == length;
    dump->length -= length;
    memmove(dump->line, dump->line + length, dump->length);
    return ok;
}

/* Shortens a command by the escapes that only a reply needs, and returns its new end. */
static char *unescape_signs(char *command, const char *end)
{
    char *to = command;
    for (const char *at = command; at < end; at++) {
        unsigned long byte = *at == '\\' ? strtoul((char[]){at[2], at[3], 0}, NULL, 16) : 0;
        if (byte == ';' || byte == ',' || byte == '=') {
            *to++ = (char)byte;
            at += strlen("x3b");
        } else {
            *to++ = *at;
        }
    }
    return to;
}

static bool dump_rows(void *context, const struct mcr_rows *rows)
{
    struct dump *dump = context;
    for (unsigned i = 0; i < rows->count; i++) {
        mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
        int64_t value;
        struct mcr_key key = mcr_rows_get(rows, i, levels, &value);
        struct mcr_amount amount = mcr_rows_amount(rows, i);
        if (dump->part == DEADLINES)
            amount.whole = MIN(howmany(value - dump->now, 1000), (int64_t)MCR_SECONDS_MAX);
        const char *names[] = {amount.fraction ? "put " : "set ", "expire ", "index "};
        if (mcr_rows_is_bucket(rows, i)) {
            names[0] = "bucket ";
            amount = mcr_bucket_state(mcr_rows_stored(rows, i));
        }
        size_t before = dump->length;
        char *to = stpcpy(dump->line + before, names[dump->part]);
        to = mcr_spell_key(to, dump->store, key);
        *to++ = ' ';
        to = mcr_amount_write(to, amount);
        *to++ = ';';
        if (to - (dump->line + before) > MCR_CONN_RB_SIZE)
            to = unescape_signs(dump->line + before, to);
        if (to - (dump->line + before) > MCR_CONN_RB_SIZE)
            dump->too_long++;
        dump->length = (size_t)(to - dump->line);
        /* A command that overfills the line starts the next, or has that one to itself. */
        if (dump->length > LINE_SIZE && !print_line(dump, before))
            return false;
        if (dump->length > LINE_SIZE && !print_line(dump, dump->length))
            return false;
    }
    dump->done += rows->count;
    mcr_progress_show(NULL, "dumped", dump->done, dump->total);
    return true;
}

bool mcr_tool_dump(struct mcr_load *load, char **arguments)
{
    if (!mcr_tool_load(load, arguments[0]))
        return false;
    struct dump dump = {.store = load->store,
                        .now = mcr_store_time_at(load->store, mcr_read_clocks())};
    mcr_store_expire_until(load->store, dump.now);
    struct mcr_store_totals totals = mcr_store_totals(load->store);
    dump.total = totals.counters + totals.deadlines + totals.orders;
    bool ok = mcr_store_scan(load->store, MCR_EVERY_KEY, MCR_NO_KEY, dump_rows, &dump);
    dump.part = ORDERS;
    ok = ok && mcr_store_scan_orders(load->store, dump_rows, &dump);
    dump.part = DEADLINES;
    if (!ok || !mcr_store_scan_deadlines(load->store, dump_rows, &dump) ||
        !print_line(&dump, dump.length))
        return MCR_FAIL(load->error, "cannot write the dump: %m");
    return dump.too_long == 0 ||
           MCR_FAIL(load->error,
                    "the dump is whole, but %" PRIu64 " of its lines are too long for a request: "
                    "only a build with a larger MCR_CONN_RB_SIZE can load them",
                    dump.too_long);
}
