#include "protocol/redis/call.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "protocol/redis/floats.h"
#include "store/skew.h"

#define NOT_A_NUMBER                                                                               \
    "ERR value is not an integer, or a decimal in its shortest form, or is out of range: "         \
    "counters hold only numbers"
#define NOT_APPLIED "; nothing was applied (EIN), and the log says more"
#define BAD_LIFETIME "ERR invalid expire time '%': it must be positive, and fit 64 bits in ms"

enum {
    REPORT_LIMITS = 16
};

bool mcr_redis_writes(const struct mcr_redis_call *call)
{
    for (size_t i = 0; i < call->declared.count; i++)
        if (mcr_commands[call->declared.commands[i].op].flags & MCR_WRITES)
            return true;
    return false;
}

static bool is_whole_request(const struct mcr_redis_call *call)
{
    return !call->is_in_transaction && !call->is_in_script;
}

void mcr_redis_begin_undo(struct mcr_redis_call *call)
{
    if (is_whole_request(call))
        mcr_undo_begin(call->context);
}

void mcr_redis_end_undo(struct mcr_redis_call *call)
{
    if (!is_whole_request(call))
        return;
    if (call->is_refused)
        mcr_undo_roll_back(call->context);
    mcr_undo_end_recording(call->context);
}

void mcr_redis_put_ok(struct mcr_redis_call *call)
{
    mcr_redis_check(call, mcr_put_text(call->output, "+OK\r\n"));
}

void mcr_redis_put_status(struct mcr_redis_call *call, const char *status)
{
    mcr_redis_check(call, mcr_resp_put_line(call->output, '+', mcr_text_of(status)));
}

void mcr_redis_put_null(struct mcr_redis_call *call)
{
    mcr_redis_check(call, mcr_put_text(call->output, call->speaks_resp3 ? "_\r\n" : "$-1\r\n"));
}

void mcr_redis_put_string(struct mcr_redis_call *call, struct mcr_text text)
{
    mcr_redis_check(call, mcr_resp_put_string(call->output, text));
}

void mcr_redis_put_text(struct mcr_redis_call *call, const char *text)
{
    mcr_redis_put_string(call, mcr_text_of(text));
}

void mcr_redis_put_amount(struct mcr_redis_call *call, struct mcr_amount value)
{
    mcr_redis_check(call, mcr_resp_put_amount(call->output, value));
}

void mcr_redis_put_digits(struct mcr_redis_call *call, int64_t number)
{
    mcr_redis_put_amount(call, mcr_whole(number));
}

void mcr_redis_put_score(struct mcr_redis_call *call, struct mcr_amount score)
{
    if (!call->speaks_resp3) {
        mcr_redis_put_amount(call, score);
        return;
    }
    char text[MCR_AMOUNT_TEXT_MAX + MCR_PADDING];
    size_t length = (size_t)(mcr_amount_write(text, score) - text);
    mcr_redis_check(call, mcr_resp_put_line(call->output, ',', (struct mcr_text){text, length}));
}

void mcr_redis_put_array(struct mcr_redis_call *call, size_t count)
{
    mcr_redis_check(call, mcr_resp_put_head(call->output, '*', (int64_t)count));
}

void mcr_redis_put_map(struct mcr_redis_call *call, size_t pairs)
{
    mcr_redis_wrap_map(call, call->output->length, pairs);
}

void mcr_redis_print(struct mcr_redis_call *call, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    mcr_redis_check(call, length >= 0 && mcr_buffer_append(call->output, text, (size_t)length));
    if (length >= 0)
        free(text);
}

void mcr_redis_wrap_string(struct mcr_redis_call *call, size_t from)
{
    struct mcr_buffer *output = call->output;
    mcr_redis_check(call, mcr_resp_insert_head(output, from, '$', output->length - from) &&
                              mcr_put_text(output, "\r\n"));
}

void mcr_redis_wrap_array(struct mcr_redis_call *call, size_t from, size_t count)
{
    mcr_redis_check(call, mcr_resp_insert_head(call->output, from, '*', count));
}

void mcr_redis_wrap_map(struct mcr_redis_call *call, size_t from, size_t pairs)
{
    if (call->speaks_resp3)
        mcr_redis_check(call, mcr_resp_insert_head(call->output, from, '%', pairs));
    else
        mcr_redis_wrap_array(call, from, 2 * pairs);
}

static bool put_error(struct mcr_redis_call *call, const char *error, struct mcr_text detail)
{
    char text[MCR_RESP_ERROR_MAX];
    mcr_resp_spell_error(text, error, detail);
    mcr_redis_check(call, mcr_resp_put_line(call->output, '-', mcr_text_of(text)));
    return false;
}

bool mcr_redis_fail(struct mcr_redis_call *call, const char *error)
{
    return put_error(call, error, MCR_NO_TEXT);
}

bool mcr_redis_fail_for_room(struct mcr_redis_call *call)
{
    call->is_refused = true;
    return mcr_redis_fail(call, mcr_redis_verdict_error(call->session, MCR_REFUSED));
}

bool mcr_redis_fail_for_memory(struct mcr_redis_call *call, const char *cause)
{
    mcr_stats_count_shortage(call->session->service->stats, MCR_NO_MEMORY, cause);
    return mcr_redis_fail_for_room(call);
}

bool mcr_redis_reject(struct mcr_redis_call *call, const char *error, struct mcr_text detail)
{
    mcr_session_count(call->session, MCR_STAT_REQUEST_ERRORS);
    return put_error(call, error, detail);
}

void mcr_redis_report(struct mcr_redis_call *call, const char *error, struct mcr_text detail)
{
    /* Causes are limited apart, so that a frequent one seldom hides another. */
    static struct mcr_log_limit limits[REPORT_LIMITS];
    char text[MCR_RESP_ERROR_MAX];
    mcr_resp_spell_error(text, error, detail);
    call->is_refused = true;
    mcr_session_count(call->session, MCR_STAT_UNSUPPORTED);
    mcr_log_limited(&limits[XXH3_64bits(text, strlen(text)) % REPORT_LIMITS],
                    "refused a Redis client's %s: %s",
                    call->command ? call->command->name : "command", text);
}

bool mcr_redis_refuse(struct mcr_redis_call *call, const char *error, struct mcr_text detail)
{
    mcr_redis_report(call, error, detail);
    return mcr_redis_reject(call, error, detail);
}

bool mcr_redis_give_up(struct mcr_redis_call *call)
{
    return call->context->run.place != MCR_MOVING &&
           mcr_redis_refuse(call, MCR_REDIS_TOO_BIG, MCR_NO_TEXT);
}

bool mcr_redis_reject_syntax(struct mcr_redis_call *call)
{
    return mcr_redis_reject(call, "ERR syntax error", MCR_NO_TEXT);
}

bool mcr_redis_reject_count(struct mcr_redis_call *call)
{
    return mcr_redis_reject(call, "ERR wrong number of arguments for '%' command",
                            mcr_text_of(call->command->name));
}

bool mcr_redis_refuse_option(struct mcr_redis_call *call, struct mcr_text option)
{
    return mcr_redis_refuse(call, "ERR Unsupported option '%'", option);
}

bool mcr_redis_refuse_subcommand(struct mcr_redis_call *call)
{
    return mcr_redis_refuse(call, "ERR unknown subcommand '%': it is not supported here",
                            call->words[0]);
}

bool mcr_redis_refuse_range(struct mcr_redis_call *call)
{
    return mcr_redis_refuse(
        call, "ERR value is out of range: it is infinite, or too big for a counter", MCR_NO_TEXT);
}

const char *mcr_redis_verdict_error(const struct mcr_session *session, enum mcr_verdict verdict)
{
    if (verdict == MCR_READ_ONLY)
        return "READONLY You can't write against a read only replica.";
    switch (session->service->stats->last_shortage) {
    case MCR_NO_MEMORY:
        return "OOM there is no memory for this" NOT_APPLIED;
    case MCR_OVER_LIMIT:
        return "OOM command not allowed when used memory > 'maxmemory'" NOT_APPLIED;
    case MCR_NO_JOURNAL:
        return "MISCONF the journal cannot be written" NOT_APPLIED;
    case MCR_IS_LOADING:
        return "LOADING this daemon has yet to get the data" NOT_APPLIED;
    case MCR_NO_REPLICA:
        return "NOREPLICAS Not enough good replicas to write" NOT_APPLIED;
    default:
        return "MASTERDOWN no primary is in touch" NOT_APPLIED;
    }
}

const char *mcr_redis_undo_error(const struct mcr_redis_call *call)
{
    if (call->context->undo.failure == MCR_UNDO_IS_TOO_LONG)
        return "ERR a request that may have to be taken back can change at most "
               "2000000 counters; nothing was applied";
    return mcr_redis_verdict_error(call->session, MCR_REFUSED);
}

bool mcr_redis_parse_integer(struct mcr_text word, int64_t *number)
{
    bool is_negative = word.length > 0 && *word.at == '-';
    struct mcr_text digits = is_negative ? (struct mcr_text){word.at + 1, word.length - 1} : word;
    uint64_t magnitude;
    uint64_t magnitude_max = is_negative ? (uint64_t)INT64_MAX + 1 : INT64_MAX;
    if (!mcr_word_read_number(digits, &magnitude) || magnitude > magnitude_max ||
        (*digits.at == '0' && word.length > 1))
        return false;
    *number = (int64_t)(is_negative ? -magnitude : magnitude);
    return true;
}

bool mcr_redis_read_integer(struct mcr_redis_call *call, struct mcr_text word, int64_t *number)
{
    return mcr_redis_parse_integer(word, number) ||
           mcr_redis_reject(call, MCR_REDIS_NOT_AN_INTEGER, MCR_NO_TEXT);
}

bool mcr_redis_read_float(struct mcr_redis_call *call, struct mcr_text word,
                          struct mcr_amount *amount)
{
    enum mcr_float_kind kind = mcr_float_read(word, amount);
    if (kind == MCR_NOT_A_FLOAT)
        return mcr_redis_reject(call, "ERR value is not a valid float", MCR_NO_TEXT);
    return kind == MCR_FLOAT_FITS || mcr_redis_refuse_range(call);
}

/* Only a spelling that GET would give back. */
static bool parse_value(struct mcr_text word, struct mcr_amount *value)
{
    char text[MCR_AMOUNT_TEXT_MAX + MCR_PADDING];
    *value = mcr_whole(0);
    if (mcr_redis_parse_integer(word, &value->whole))
        return mcr_fits_counter(value->whole);
    return mcr_float_read(word, value) == MCR_FLOAT_FITS &&
           mcr_amount_write(text, *value) == text + word.length &&
           memcmp(text, word.at, word.length) == 0;
}

static bool lacks_last_value(const struct mcr_redis_call *call)
{
    return call->command->first_value + 2 * call->declared.count > call->count + 1;
}

static bool parse_values(struct mcr_redis_call *call)
{
    for (size_t i = 0; i < call->declared.count; i++) {
        struct mcr_amount value;
        if (!parse_value(call->words[call->command->first_value + 2 * i], &value))
            return false;
        call->declared.commands[i].number = value.whole;
        call->declared.commands[i].fraction = value.fraction;
    }
    return true;
}

bool mcr_redis_read_values(struct mcr_redis_call *call)
{
    if (lacks_last_value(call))
        return mcr_redis_reject_count(call);
    return parse_values(call) || mcr_redis_refuse(call, NOT_A_NUMBER, MCR_NO_TEXT);
}

void mcr_redis_check_values(struct mcr_redis_call *call)
{
    if (call->command->first_value > 0 && !lacks_last_value(call) && !parse_values(call))
        call->refusal = NOT_A_NUMBER;
}

bool mcr_redis_is_flush_mode(const struct mcr_redis_call *call, size_t first)
{
    return call->count == first ||
           (call->count == first + 1 &&
            (mcr_word_is(call->words[first], "sync") || mcr_word_is(call->words[first], "async")));
}

int64_t mcr_redis_wall_time(const struct mcr_redis_call *call)
{
    return call->context->now + mcr_store_skew(call->context->store);
}

bool mcr_redis_read_deadline(struct mcr_redis_call *call, struct mcr_text word, unsigned form,
                             bool must_be_positive, int64_t *deadline)
{
    int64_t now = call->context->now;
    int64_t given = 0;
    if (!mcr_redis_read_integer(call, word, &given))
        return false;
    if (must_be_positive && given <= 0)
        return mcr_redis_reject(call, BAD_LIFETIME, word);
    mcr_wide_t time = (mcr_wide_t)given * (form & MCR_REDIS_MILLISECONDS ? 1 : 1000) +
                      (form & MCR_REDIS_SINCE_1970 ? now - mcr_redis_wall_time(call) : now);
    if (time > INT64_MAX)
        return mcr_redis_reject(call, BAD_LIFETIME, word);
    /* Programs say "never" with a huge lifetime, and a limiter's backoff soon reaches one. */
    time = MIN(time, now + MCR_SECONDS_MAX * INT64_C(1000));
    *deadline = (int64_t)MAX(time, 1);
    return true;
}
