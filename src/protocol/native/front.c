#include "protocol/native/front.h"

#include "protocol/http_guard.h"
#include "protocol/native/parser.h"
#include "protocol/native/reply.h"
#include "protocol/output.h"

enum kind {
    REQUEST,
    BAD_LINE,
    DISCARDED, /* part of a line that is too long */
    HTTP,
    AUTH,
    NO_AUTH
};

struct message {
    struct mcr_message base;
    enum kind kind;
    enum mcr_rights rights;        /* of an AUTH */
    bool final_semicolon;          /* of a REQUEST or AUTH, which its reply repeats */
    struct mcr_syntax_error error; /* of a BAD_LINE */
};

struct state {
    bool is_discarding; /* within a line that is too long */
};

static bool is_discarding(const struct mcr_session *session)
{
    return ((const struct state *)session->state)->is_discarding;
}

#define AUTH_NAME "auth"
#define AUTH_LENGTH (sizeof AUTH_NAME - 1)

static enum kind fault(struct message *message, const char *code, size_t position)
{
    message->error = (struct mcr_syntax_error){code, position};
    return BAD_LINE;
}

static bool is_auth(struct mcr_text line)
{
    return line.length >= AUTH_LENGTH && memcmp(line.at, AUTH_NAME, AUTH_LENGTH) == 0 &&
           (line.at[AUTH_LENGTH] < 'a' || line.at[AUTH_LENGTH] > 'z');
}

/* The password is the rest of the line, so it may hold semicolons. */
static enum kind parse_auth(const struct mcr_session *session, struct mcr_text line,
                            struct message *message)
{
    const struct mcr_passwords *passwords = session->service->passwords;
    bool is_required = passwords->writers.count > 0;
    if (line.at[AUTH_LENGTH] != ' ')
        return session->is_trusted ? fault(message, "ECS", AUTH_LENGTH) : NO_AUTH;
    const char *guess = line.at + AUTH_LENGTH + 1;
    size_t length = line.length - AUTH_LENGTH - 1;
    bool ends_in_semicolon = line.at[line.length - 1] == ';';
    message->final_semicolon = false;
    message->rights = mcr_passwords_check(passwords, guess, length);
    if (is_required && message->rights != MCR_RIGHTS_NONE)
        return AUTH;
    message->final_semicolon = ends_in_semicolon;
    length -= ends_in_semicolon;
    message->rights = mcr_passwords_check(passwords, guess, length);
    if (is_required)
        return message->rights != MCR_RIGHTS_NONE ? AUTH : NO_AUTH;
    /* With no password to match, the commands after a semicolon must not vanish unanswered. */
    const char *semicolon = memchr(guess, ';', length);
    if (length == 0 || semicolon)
        return fault(message, "EBS", (size_t)((semicolon ? semicolon : guess) - line.at));
    return AUTH;
}

static enum kind parse_line(struct mcr_session *session, struct mcr_text line, bool too_long,
                            struct message *message)
{
    struct mcr_syntax_error error = {"ETL", MCR_CONN_RB_SIZE};
    if (session->is_trusted && !too_long) {
        error = mcr_native_parse(&session->service->batch, line.at, line.length);
        if (!error.code) {
            message->final_semicolon = line.at[line.length - 1] == ';';
            return REQUEST;
        }
    }
    if (mcr_ends_like_http(line.at, line.length) ||
        (!is_discarding(session) && mcr_starts_like_http(line.at, line.length)))
        return HTTP;
    if (!too_long && is_auth(line))
        return parse_auth(session, line, message);
    return session->is_trusted ? fault(message, error.code, error.position) : NO_AUTH;
}

/* With no newline in sight: waits for one, or takes all but the tail of a line too long to keep. */
static size_t parse_unfinished(const struct mcr_session *session, struct mcr_text input,
                               struct message *message)
{
    if (!session->is_trusted && input.length >= MIN(MCR_INPUT_MAX_BEFORE_AUTH, MCR_CONN_RB_SIZE)) {
        message->kind = NO_AUTH;
        return input.length;
    }
    if (input.length < (is_discarding(session) ? MCR_HTTP_TAIL + 1 : MCR_CONN_RB_SIZE))
        return 0;
    bool is_http = !is_discarding(session) && mcr_starts_like_http(input.at, input.length);
    message->kind = is_http ? HTTP : DISCARDED;
    return input.length - MCR_HTTP_TAIL;
}

static size_t parse(struct mcr_session *session, struct mcr_text input, struct mcr_message *base)
{
    struct message *message = (struct message *)base;
    const char *newline = memchr(input.at, '\n', input.length);
    message->base.ends_batch = true;
    if (!newline)
        return parse_unfinished(session, input, message);
    size_t taken = (size_t)(newline - input.at) + 1;
    struct mcr_text line = {input.at, taken - 1 - (taken > 1 && newline[-1] == '\r')};
    bool too_long = is_discarding(session) || taken > MCR_CONN_RB_SIZE;
    message->kind = parse_line(session, line, too_long, message);
    message->base.ends_batch = message->kind != REQUEST;
    return taken;
}

static bool put_line(struct mcr_session *session, const struct message *message,
                     struct mcr_buffer *output)
{
    switch (message->kind) {
    case REQUEST:
        if (message->base.verdict == MCR_READ_ONLY)
            return mcr_put_text(output, "ERO");
        return message->base.verdict == MCR_REFUSED
                   ? mcr_put_text(output, "EIN")
                   : mcr_native_put_fields(output, message->base.request, message->final_semicolon);
    case AUTH:
        mcr_session_grant(session, message->rights);
        return mcr_put_text(output, message->final_semicolon ? "1;" : "1");
    case NO_AUTH:
        mcr_session_count(session, MCR_STAT_AUTH_FAILURES);
        session->is_ending = true;
        return mcr_put_text(output, "EAU");
    default:
        mcr_session_count(session, MCR_STAT_REQUEST_ERRORS);
        return mcr_native_put_error(output, message->error.code, message->error.position);
    }
}

static bool reply(struct mcr_session *session, const struct mcr_message *base,
                  struct mcr_buffer *output)
{
    const struct message *message = (const struct message *)base;
    struct state *state = session->state;
    state->is_discarding = message->kind == DISCARDED;
    session->is_ending |= message->kind == HTTP;
    return message->kind == DISCARDED || message->kind == HTTP ||
           (put_line(session, message, output) && mcr_put_text(output, "\n"));
}

/* Half a line may be the start of a very different request, so nothing of it runs. */
static bool reply_to_rest(struct mcr_session *session, struct mcr_text rest,
                          struct mcr_buffer *output)
{
    struct message message = {.kind = NO_AUTH};
    if (session->is_trusted && is_discarding(session))
        message.kind = fault(&message, "ETL", MCR_CONN_RB_SIZE);
    else if (session->is_trusted)
        message.kind = fault(&message, "EBS", rest.length);
    return reply(session, &message.base, output);
}

const struct mcr_front mcr_native_front = {
    .state_size = sizeof(struct state),
    .message_size = sizeof(struct message),
    .room = {.commands = MCR_CONN_RB_SIZE / 4, .levels = MCR_CONN_RB_SIZE},
    .parse = parse,
    .reply = reply,
    .reply_to_rest = reply_to_rest,
    .no_connection = "EIN\n",
};
