#include "protocol/redis/resp.h"

#include <ctype.h>
#include <stdio.h>

#include "protocol/http_guard.h"
#include "protocol/redis/limits.h"

enum {
    STRING_OVERHEAD_MAX = MCR_DECIMAL_MAX + 5,
    DETAIL_MAX = 64,
    KEPT_WORDS_MAX = 4096,
    HEAD_MAX = MCR_DECIMAL_MAX + 1, /* before its CRLF, however many leading zeros it has */
};

static struct mcr_text kept_words[KEPT_WORDS_MAX + MCR_REDIS_WORDS_MAX];
static struct mcr_text *word_room = kept_words; /* where those of the next command go */

/* Each step is false if the input ends early, or with `fault` set if it can never be right. */
struct reader {
    const char *at;
    const char *end;
    const char *fault;
};

MCR_INLINE bool fail(struct reader *reader, const char *fault)
{
    reader->fault = fault;
    return false;
}

MCR_INLINE bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

MCR_INLINE bool is_crlf(const char *at)
{
    return memcmp(at, "\r\n", 2) == 0;
}

MCR_INLINE bool read_head(struct reader *reader, char type, uint64_t *number)
{
    const char *at = reader->at;
    size_t left = (size_t)(reader->end - at);
    /* Nearly every length has one digit or two. The zero after the input matches none of this. */
    if (MCR_LIKELY(at[0] == type && mcr_is_digit(at[1]))) {
        if (is_crlf(at + 2)) {
            *number = (uint64_t)(at[1] - '0');
            reader->at += 4;
            return true;
        }
        if (mcr_is_digit(at[2]) && is_crlf(at + 3)) {
            *number = (uint64_t)(10 * (at[1] - '0') + at[2] - '0');
            reader->at += 5;
            return true;
        }
    }
    if (left == 0)
        return false;
    if (*reader->at != type)
        return fail(reader, "expected a bulk string");
    const char *end = mcr_decimal_read(reader->at + 1, number);
    bool is_number = end && end - reader->at <= HEAD_MAX;
    if (MCR_LIKELY(is_number && is_crlf(end))) {
        reader->at = end + 2;
        return true;
    }
    /* The input may have ended after the type, within the digits, or between CR and LF. */
    if (is_number && *end == '\r')
        end++;
    bool is_unfinished = is_number ? end == reader->end : left == 1;
    return fail(reader, is_unfinished ? NULL : "invalid length");
}

/* `size` is what the command has taken before this word. */
MCR_INLINE bool read_word(struct reader *reader, size_t size, size_t size_max,
                          struct mcr_text *word)
{
    uint64_t length;
    if (!read_head(reader, '$', &length))
        return false;
    if (size > size_max || length > size_max - size)
        return fail(reader, "the command is too long (8 MB; 1 KB before AUTH)");
    if ((size_t)(reader->end - reader->at) < length + 2)
        return false;
    *word = (struct mcr_text){reader->at, length};
    reader->at += length + 2;
    return is_crlf(reader->at - 2) || fail(reader, "expected CRLF after a bulk string");
}

/* Reads `count` words. If they are unfinished, the session remembers how far they were sound. */
static bool read_words(struct reader *reader, struct mcr_session *session, const char *start,
                       size_t count)
{
    size_t size_max = session->is_trusted ? MCR_REDIS_COMMAND_SIZE_MAX : MCR_INPUT_MAX_BEFORE_AUTH;
    struct reader own = *reader;
    struct mcr_text *words = word_room;
    for (size_t i = 0; i < count; i++) {
        size_t size = (size_t)(own.at - start);
        if (!read_word(&own, size, size_max, &words[i])) {
            mcr_redis_state(session)->checked_length = own.fault ? 0 : size;
            mcr_redis_state(session)->unchecked_words = count - i;
            return fail(reader, own.fault);
        }
    }
    reader->at = own.at;
    return true;
}

static bool read_array(struct reader *reader, struct mcr_session *session, size_t *count)
{
    const char *start = reader->at;
    if (!read_head(reader, '*', count))
        return false;
    if (*count > MCR_REDIS_WORDS_MAX)
        return fail(reader, "a command has at most 100000 arguments");
    return read_words(reader, session, start, *count);
}

/* Each reads one word of a line that goes up to `end`, and returns what follows it. */
static const char *read_bare_word(const char *at, const char *end, struct mcr_text *word)
{
    const char *start = at;
    while (at < end && !is_blank(*at))
        at++;
    *word = (struct mcr_text){start, (size_t)(at - start)};
    return at;
}

/* NULL if it has an escape, or does not end with its quote. */
static const char *read_quoted_word(const char *at, const char *end, struct mcr_text *word)
{
    char quote = *at++;
    const char *start = at;
    while (at < end && *at != quote && *at != '\\')
        at++;
    if (at == end || *at != quote || (at + 1 < end && !is_blank(at[1])))
        return NULL;
    *word = (struct mcr_text){start, (size_t)(at - start)};
    return at + 1;
}

static bool read_inline(struct reader *reader, const struct mcr_session *session, size_t *count)
{
    size_t size_max = session->is_trusted ? MCR_REDIS_INLINE_SIZE_MAX : MCR_INPUT_MAX_BEFORE_AUTH;
    size_t left = (size_t)(reader->end - reader->at);
    const char *at = reader->at;
    const char *end = memchr(at, '\n', MIN(left, size_max));
    if (!end)
        return fail(reader, left < size_max ? NULL : "the inline command is too long");
    reader->at = end + 1;
    if (end > at && end[-1] == '\r')
        end--;
    if (mcr_starts_like_http(at, (size_t)(end - at)) || mcr_ends_like_http(at, (size_t)(end - at)))
        return fail(reader, MCR_RESP_HTTP);
    for (*count = 0; at < end;) {
        if (is_blank(*at))
            at++;
        else if (*at == '"' || *at == '\'')
            at = read_quoted_word(at, end, &word_room[(*count)++]);
        else
            at = read_bare_word(at, end, &word_room[(*count)++]);
        if (!at)
            return fail(reader, "unbalanced quotes, or an escape, in an inline command");
    }
    return true;
}

/* Spares a long command that arrives in many pieces from being read from its start each time. */
static bool may_be_finished(struct mcr_session *session, struct mcr_text input)
{
    size_t checked = mcr_redis_state(session)->checked_length;
    mcr_redis_state(session)->checked_length = 0;
    struct reader reader = {.at = input.at + checked, .end = input.at + input.length};
    return checked == 0 ||
           read_words(&reader, session, input.at, mcr_redis_state(session)->unchecked_words) ||
           reader.fault;
}

size_t mcr_resp_read(struct mcr_session *session, struct mcr_text input, struct mcr_words *words)
{
    if (mcr_redis_state(session)->checked_length && !may_be_finished(session, input))
        return 0;
    struct reader reader = {.at = input.at, .end = input.at + input.length};
    bool finished = *input.at == '*' ? read_array(&reader, session, &words->count)
                                     : read_inline(&reader, session, &words->count);
    words->at = word_room;
    words->fault = reader.fault;
    if (reader.fault)
        return input.length;
    if (!finished)
        return 0;
    word_room += words->count;
    return (size_t)(reader.at - input.at);
}

bool mcr_resp_has_room(void)
{
    return word_room <= kept_words + KEPT_WORDS_MAX;
}

void mcr_resp_forget_words(void)
{
    word_room = kept_words;
}

void mcr_resp_describe(struct mcr_text source, char text[MCR_SLOW_TEXT_SIZE])
{
    struct reader reader = {.at = source.at, .end = source.at + source.length};
    struct mcr_text word;
    uint64_t count;
    size_t length = 0;
    if (!read_head(&reader, '*', &count)) {
        snprintf(text, MCR_SLOW_TEXT_SIZE, "%.*s", (int)strcspn(source.at, "\r\n"), source.at);
        return;
    }
    while (length < MCR_SLOW_TEXT_SIZE && read_word(&reader, 0, source.length, &word))
        length += (size_t)snprintf(text + length, MCR_SLOW_TEXT_SIZE - length, "%s%.*s",
                                   length > 0 ? " " : "", (int)word.length, word.at);
}

MCR_INLINE char *write_crlf(char *to)
{
    return mempcpy(to, "\r\n", 2);
}

/* Nearly every length has one digit or two. */
MCR_INLINE char *write_string_head(char *to, size_t length)
{
    *to++ = '$';
    if (length >= 100)
        return write_crlf(mcr_decimal_write(to, length));
    if (length >= 10)
        *to++ = (char)('0' + length / 10);
    *to++ = (char)('0' + length % 10);
    return write_crlf(to);
}

bool mcr_resp_put_string(struct mcr_buffer *output, struct mcr_text text)
{
    if (!mcr_buffer_reserve(output, STRING_OVERHEAD_MAX + text.length))
        return false;
    char *to = write_string_head(mcr_buffer_end(output), text.length);
    mcr_buffer_extend_to(output, write_crlf(text.length ? mempcpy(to, text.at, text.length) : to));
    return true;
}

/* Most amounts are short, and are written where they stay. */
bool mcr_resp_put_amount(struct mcr_buffer *output, struct mcr_amount value)
{
    if (!mcr_buffer_reserve(output, STRING_OVERHEAD_MAX + MCR_AMOUNT_TEXT_MAX))
        return false;
    char *digits = mcr_buffer_end(output) + strlen("$1\r\n");
    size_t length = (size_t)(mcr_amount_write(digits, value) - digits);
    if (length >= 10) {
        char copy[MCR_AMOUNT_TEXT_MAX];
        return mcr_resp_put_string(output, (struct mcr_text){memcpy(copy, digits, length), length});
    }
    write_string_head(mcr_buffer_end(output), length);
    mcr_buffer_extend_to(output, write_crlf(digits + length));
    return true;
}

bool mcr_resp_put_verbatim(struct mcr_buffer *output, struct mcr_text text, bool resp3)
{
    size_t head = strlen("txt:");
    if (!resp3)
        return mcr_resp_put_string(output, (struct mcr_text){text.at + head, text.length - head});
    return mcr_resp_put_head(output, '=', (int64_t)text.length) &&
           mcr_buffer_append(output, text.at, text.length) && mcr_put_text(output, "\r\n");
}

bool mcr_resp_put_line(struct mcr_buffer *output, char type, struct mcr_text text)
{
    if (!mcr_buffer_reserve(output, text.length + 3))
        return false;
    char *to = mcr_buffer_end(output);
    *to++ = type;
    for (size_t i = 0; i < text.length; i++)
        *to++ = (char)(text.at[i] == '\r' || text.at[i] == '\n' ? ' ' : text.at[i]);
    mcr_buffer_extend_to(output, mempcpy(to, "\r\n", 2));
    return true;
}

bool mcr_resp_insert(struct mcr_buffer *output, size_t from, struct mcr_text text)
{
    if (!mcr_buffer_reserve(output, text.length))
        return false;
    char *place = output->data + from;
    memmove(place + text.length, place, output->length - from);
    memcpy(place, text.at, text.length);
    output->length += text.length;
    return true;
}

bool mcr_resp_insert_head(struct mcr_buffer *output, size_t from, char type, size_t number)
{
    char head[MCR_DECIMAL_MAX + MCR_PADDING] = {type};
    const char *end = mempcpy(mcr_decimal_write(head + 1, number), "\r\n", 2);
    return mcr_resp_insert(output, from, (struct mcr_text){head, (size_t)(end - head)});
}

void mcr_resp_spell_error(char text[MCR_RESP_ERROR_MAX], const char *error, struct mcr_text detail)
{
    char printable[DETAIL_MAX + 1] = "";
    const char *hole = strchrnul(error, '%');
    for (size_t i = 0; *hole && i < MIN(detail.length, (size_t)DETAIL_MAX); i++)
        printable[i] = isprint((unsigned char)detail.at[i]) ? detail.at[i] : '?';
    snprintf(text, MCR_RESP_ERROR_MAX, "%.*s%s%s", (int)(hole - error), error, printable,
             *hole ? hole + 1 : "");
}
