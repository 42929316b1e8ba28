/* Lua scripts on the Redis port: EVAL, EVALSHA and SCRIPT, and the commands that a script calls. */
#include "protocol/redis/commands.h"
#include "protocol/redis/front.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/keyspace.h"
#include "protocol/redis/limits.h"
#include "protocol/redis/room.h"
#include "script/script.h"

#define OUT_OF_TIME "ERR the script ran past its time limit (--script-time); nothing was applied"
#define OUT_OF_MEMORY "ERR the script ran past its memory limit of 32 MB; nothing was applied"

enum {
    KEPT_CAPACITY = 65536
};

/* Kept from one script to the next, since they run one at a time. */
static struct {
    struct mcr_buffer strings; /* KEYS and ARGV */
    struct mcr_buffer words;   /* of a command, and their texts */
    struct mcr_buffer texts;
    struct mcr_buffer reply;
} room;

struct host {
    struct mcr_script_host base;
    struct mcr_redis_call *eval;
    unsigned database;
    bool is_read_only;
    const char *unread;       /* of a command's reply */
    size_t from;              /* where the result starts in the output */
    enum mcr_verdict verdict; /* what has stopped the script, if the scheduler has */
};

void mcr_redis_limit_script_time(int64_t limit)
{
    mcr_script_limit_time(limit);
}

/* Copies a command's words, since those from Lua have no padding after them. */
static bool spell_words(const struct mcr_script_value *values, size_t count,
                        struct mcr_words *words)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += 1 + (values[i].text ? (size_t)values[i].number : MCR_DECIMAL_MAX);
    if (size > MCR_SCRIPT_MEMORY_MAX || !mcr_buffer_reserve(&room.texts, size) ||
        !mcr_buffer_reserve(&room.words, count * sizeof *words->at))
        return false;
    struct mcr_text *texts = (void *)room.words.data;
    char *to = room.texts.data;
    for (size_t i = 0; i < count; i++) {
        char *end = values[i].text ? mempcpy(to, values[i].text, (size_t)values[i].number)
                                   : mcr_decimal_write_signed(to, values[i].number);
        texts[i] = (struct mcr_text){to, (size_t)(end - to)};
        *end = '\0';
        to = end + 1;
    }
    *words = (struct mcr_words){.at = texts, .count = count};
    return true;
}

static void run_if_admitted(struct host *host, struct mcr_redis_call *call)
{
    host->verdict = mcr_scheduler_admit(call->session->service->scheduler, call->declared);
    if (host->verdict == MCR_RAN)
        mcr_redis_run(call);
}

/* The command's declarations follow those of the script in the batch, until it has run. */
static void declare_and_run(struct host *host, struct mcr_redis_call *call)
{
    struct mcr_batch *batch = mcr_redis_batch(call);
    bool is_large = call->count > MCR_REDIS_USUAL_WORDS;
    if (is_large && !mcr_redis_enlarge_for_command(call->session, call->count)) {
        host->verdict = MCR_REFUSED;
        return;
    }
    struct mcr_batch before = *batch;
    if (call->database == host->eval->database)
        call->last_key = host->eval->last_key;
    mcr_redis_declare(call);
    /* Locating one key gains nothing. */
    batch->located = call->declared.count > 1 ? before.count : batch->count;
    if (host->is_read_only && mcr_redis_writes(call))
        mcr_redis_fail(call, "ERR Write commands are not allowed from read-only scripts.");
    else
        run_if_admitted(host, call);
    host->database = call->database;
    *batch = before;
    if (is_large)
        mcr_batch_shrink(batch);
}

static bool call_command(struct mcr_script_host *base, const struct mcr_script_value *values,
                         size_t count)
{
    struct host *host = (struct host *)base;
    struct mcr_redis_call call;
    struct mcr_words words;
    if (!spell_words(values, count, &words))
        return false;
    struct mcr_redis_entry *entry =
        mcr_redis_start(&call, host->eval->session, host->database, words);
    call.context = host->eval->context;
    call.output = &room.reply;
    call.speaks_resp3 = base->wants_resp3;
    call.is_in_script = true;
    room.reply.length = 0;
    if (!mcr_redis_is_sound(&call)) {
        mcr_redis_explain(&call);
    } else if (call.command->flags & MCR_REDIS_NOT_IN_SCRIPT) {
        mcr_redis_refuse(&call, "ERR This Redis command is not allowed from script", MCR_NO_TEXT);
    } else if (count > MCR_REDIS_WORDS_MAX) {
        mcr_redis_refuse(&call, "ERR a command has at most 100000 arguments", MCR_NO_TEXT);
    } else {
        entry->calls++;
        declare_and_run(host, &call);
    }
    host->unread = room.reply.data;
    host->eval->is_refused |= call.is_refused;
    return host->verdict == MCR_RAN && !call.context->undo.failure && !call.lacks_memory;
}

/* The reply is one that a handler has written, so it is sound. */
static struct mcr_script_value read_reply(struct mcr_script_host *base)
{
    struct host *host = (struct host *)base;
    char type = *host->unread;
    const char *line = host->unread + 1;
    const char *end = memchr(line, '\r', (size_t)(room.reply.data + room.reply.length - line));
    host->unread = end + 2;
    if (type == '+' || type == '-')
        return (struct mcr_script_value){type == '+' ? MCR_SCRIPT_STATUS : MCR_SCRIPT_ERROR,
                                         end - line, line};
    if (type == ',')
        return (struct mcr_script_value){MCR_SCRIPT_DOUBLE, end - line, line};
    bool is_negative = *line == '-';
    uint64_t magnitude = 0;
    if (type == '_' || (type == '$' && is_negative) ||
        !mcr_decimal_read(line + is_negative, &magnitude))
        return (struct mcr_script_value){.type = MCR_SCRIPT_NULL};
    struct mcr_script_value value = {.number = (int64_t)(is_negative ? -magnitude : magnitude)};
    if (type == '$') {
        value.type = MCR_SCRIPT_STRING;
        value.text = host->unread;
        host->unread += magnitude + 2;
    } else if (type == ':') {
        value.type = MCR_SCRIPT_INTEGER;
    } else {
        value.type = type == '%' ? MCR_SCRIPT_MAP : MCR_SCRIPT_ARRAY;
    }
    return value;
}

/* RESP2 has the nearest of its own types in place of those that only RESP3 has. */
static bool put_result(struct mcr_script_host *base, struct mcr_script_value value)
{
    struct host *host = (struct host *)base;
    struct mcr_redis_call *eval = host->eval;
    struct mcr_buffer *output = eval->output;
    struct mcr_text text = {value.text, (size_t)value.number};
    bool resp3 = eval->speaks_resp3;
    if (output->length - host->from > MCR_SCRIPT_MEMORY_MAX)
        return false;
    switch (value.type) {
    case MCR_SCRIPT_NULL:
        return mcr_put_text(output, resp3 ? "_\r\n" : "$-1\r\n");
    case MCR_SCRIPT_BOOLEAN:
        if (resp3)
            return mcr_put_text(output, value.number ? "#t\r\n" : "#f\r\n");
        return mcr_resp_put_head(output, ':', value.number);
    case MCR_SCRIPT_INTEGER:
        return mcr_resp_put_head(output, ':', value.number);
    case MCR_SCRIPT_DOUBLE:
        return resp3 ? mcr_resp_put_line(output, ',', text) : mcr_resp_put_string(output, text);
    case MCR_SCRIPT_BIG_NUMBER:
        return resp3 ? mcr_resp_put_line(output, '(', text) : mcr_resp_put_string(output, text);
    case MCR_SCRIPT_VERBATIM:
        return mcr_resp_put_verbatim(output, text, resp3);
    case MCR_SCRIPT_STRING:
        return mcr_resp_put_string(output, text);
    case MCR_SCRIPT_STATUS:
        return mcr_resp_put_line(output, '+', text);
    case MCR_SCRIPT_ERROR:
        return mcr_resp_put_line(output, '-', text);
    case MCR_SCRIPT_MAP:
        return mcr_resp_put_head(output, resp3 ? '%' : '*', value.number * (resp3 ? 1 : 2));
    default:
        return mcr_resp_put_head(output, resp3 && value.type == MCR_SCRIPT_SET ? '~' : '*',
                                 value.number);
    }
}

static void report_lack(struct mcr_script_host *base, const char *library)
{
    mcr_redis_report(((struct host *)base)->eval, "scripts do not have '%' here",
                     mcr_text_of(library));
}

/* Answers for a script that has not returned. A client may hide that, so all of it is logged. */
static void put_failure(struct mcr_redis_call *call, enum mcr_script_end end)
{
    static struct mcr_log_limit limit;
    if (end != MCR_SCRIPT_FAILED) {
        mcr_redis_refuse(call, end == MCR_SCRIPT_OUT_OF_TIME ? OUT_OF_TIME : OUT_OF_MEMORY,
                         MCR_NO_TEXT);
        return;
    }
    char printable[MCR_RESP_ERROR_MAX];
    struct mcr_text error = mcr_text_of(mcr_script_error());
    mcr_resp_spell_error(printable, "%", error);
    mcr_log_limited(&limit, "a script failed: %s", printable);
    mcr_redis_check(call, mcr_resp_put_line(call->output, '-', error));
}

/* NULL if it has answered with an error. */
static struct mcr_script *load(struct mcr_redis_call *call, struct mcr_text source)
{
    struct mcr_script *script = NULL;
    if (source.length > MCR_SCRIPT_SIZE_MAX) {
        mcr_redis_refuse(call, "ERR a script may have at most 65536 bytes", MCR_NO_TEXT);
        return NULL;
    }
    enum mcr_script_end end = mcr_script_load(source.at, source.length, &script);
    if (end != MCR_SCRIPT_RETURNED)
        put_failure(call, end);
    return script;
}

/* NULL if it has answered with an error. */
static struct mcr_script *script_of(struct mcr_redis_call *eval)
{
    if (!eval->command->takes_digest)
        return load(eval, eval->words[0]);
    struct mcr_script *script = mcr_script_find(eval->words[0].at, eval->words[0].length);
    if (!script)
        mcr_redis_fail(eval, "NOSCRIPT No matching script. Please use EVAL.");
    return script;
}

/* A script's own error leaves its writes, as in Redis. A failure that is ours leaves none. */
static void end_script(struct host *host, enum mcr_script_end end)
{
    struct mcr_redis_call *eval = host->eval;
    enum mcr_undo_failure failure = eval->context->undo.failure;
    if (end == MCR_SCRIPT_RETURNED) {
        eval->is_refused = false; /* the script has dealt with any refusal */
        return;
    }
    eval->output->length = host->from;
    if (failure)
        mcr_redis_refuse(eval, mcr_redis_undo_error(eval), MCR_NO_TEXT);
    else if (host->verdict != MCR_RAN)
        mcr_redis_fail(eval, mcr_redis_verdict_error(eval->session, host->verdict));
    else
        put_failure(eval, end);
    /* A replica's refusal of a write is Redis's too. */
    eval->is_refused |= end != MCR_SCRIPT_FAILED && host->verdict != MCR_READ_ONLY;
}

static void trim_room(void)
{
    struct mcr_buffer *buffers[] = {&room.strings, &room.words, &room.texts, &room.reply};
    for (size_t i = 0; i < MCR_COUNT(buffers); i++) {
        buffers[i]->length = 0;
        if (buffers[i]->capacity > KEPT_CAPACITY)
            mcr_buffer_free(buffers[i]);
    }
}

static void run(struct mcr_redis_call *eval, struct mcr_script *script, size_t keys)
{
    struct host host = {
        .base = {.call = call_command, .read = read_reply, .put = put_result, .lacks = report_lack},
        .eval = eval,
        .database = eval->database,
        .is_read_only =
            eval->command->is_read_only || mcr_script_intent(script) == MCR_SCRIPT_ONLY_READS,
        .from = eval->output->length,
        .verdict = MCR_RAN};
    enum mcr_script_end end = MCR_SCRIPT_OUT_OF_MEMORY;
    size_t count = eval->count - 2;
    if (eval->declared.count > 0)
        mcr_redis_cursor(eval, 0); /* locates the keys of a pipeline */
    mcr_redis_begin_undo(eval);
    if (mcr_buffer_reserve(&room.strings, (count + 1) * sizeof(struct mcr_script_value))) {
        struct mcr_script_value *strings = (void *)room.strings.data;
        for (size_t i = 0; i < count; i++)
            strings[i] = (struct mcr_script_value){
                MCR_SCRIPT_STRING, (int64_t)eval->words[2 + i].length, eval->words[2 + i].at};
        end = mcr_script_run(script, &host.base, strings, count, keys);
    }
    end_script(&host, end);
    trim_room();
    mcr_redis_end_undo(eval);
}

void mcr_redis_eval_lua(struct mcr_redis_call *call)
{
    int64_t keys;
    if (!mcr_redis_read_integer(call, call->words[1], &keys))
        return;
    if (keys < 0 || (size_t)keys > call->count - 2) {
        mcr_redis_reject(call,
                         "ERR Number of keys can't be negative or greater than number of args",
                         MCR_NO_TEXT);
        return;
    }
    struct mcr_script *script = script_of(call);
    if (script && call->command->is_read_only && mcr_script_intent(script) == MCR_SCRIPT_MAY_WRITE)
        mcr_redis_fail(call, "ERR Can not execute a script with write flag using *_ro command.");
    else if (script)
        run(call, script, (size_t)keys);
}

void mcr_redis_script(struct mcr_redis_call *call)
{
    const struct mcr_text *words = call->words;
    if (mcr_word_is(words[0], "load") && call->count == 2) {
        const struct mcr_script *script = load(call, words[1]);
        if (script)
            mcr_redis_put_text(call, mcr_script_digest(script));
    } else if (mcr_word_is(words[0], "exists") && call->count > 1) {
        mcr_redis_put_array(call, call->count - 1);
        for (size_t i = 1; i < call->count; i++)
            mcr_redis_put_integer(call, mcr_script_find(words[i].at, words[i].length) != NULL);
    } else if (mcr_word_is(words[0], "flush") && mcr_redis_is_flush_mode(call, 1)) {
        mcr_script_flush();
        mcr_redis_put_ok(call);
    } else if (mcr_word_is(words[0], "kill")) {
        mcr_redis_fail(call, "NOTBUSY No scripts in execution right now.");
    } else {
        mcr_redis_refuse_subcommand(call);
    }
}
