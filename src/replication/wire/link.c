#include "replication/wire/link.h"

#include <errno.h>
#include <event2/event.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "replication/wire/lookup.h"

enum {
    HEAD_SIZE = 16,
    READ_SIZE = 256 << 10,
    REPLY_MAX = 512,
    REASON_MAX = 400,
    CALL_PAYLOAD_MAX = MCR_GREETING_SIZE_MAX,
    ANSWER_PAYLOAD_MAX = 1 << 30, /* above the changes of any one request */
};

/* Short, since TCP itself would try again ever more seldom. */
#define CONNECT_TIME_MAX (2 * MCR_SECOND)
#define ANSWER_TIME_MAX (5 * MCR_SECOND)

void mcr_link_fail(struct mcr_link *link, const char *format, ...)
{
    if (link->has_failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(link->failure.text, sizeof link->failure.text, format, arguments);
    va_end(arguments);
    link->has_failed = true;
    if (link->fd >= 0)
        event_del(&link->readable);
}

/* The other side's words take the place of any other failure, and stay one line of plain text. */
static void fail_quoting(struct mcr_link *link, const char *text, size_t length)
{
    link->has_failed = false;
    mcr_link_fail(link, "it answered: %.*s", (int)MIN(length, (size_t)REASON_MAX), text);
    for (char *at = link->failure.text; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    link->taken = link->input.length;
}

static size_t unread(const struct mcr_link *link)
{
    return link->input.length - link->taken;
}

static uint64_t next_length(const struct mcr_link *link)
{
    return mcr_load64(link->input.data + link->taken) >> 8;
}

static bool has_whole_message(const struct mcr_link *link)
{
    return link->replies_due == 0 && unread(link) >= HEAD_SIZE &&
           unread(link) - HEAD_SIZE >= next_length(link);
}

static void take_replies(struct mcr_link *link)
{
    while (link->replies_due > 0 && unread(link) > 0) {
        const char *line = link->input.data + link->taken;
        const char *end = memchr(line, '\n', unread(link));
        if (!end && unread(link) < REPLY_MAX)
            return;
        if (!end || strncmp(line, "+OK\r\n", 5) != 0) {
            size_t length = end ? (size_t)(end - line) : unread(link);
            fail_quoting(link, line, length > 0 && line[length - 1] == '\r' ? length - 1 : length);
            return;
        }
        link->taken += (size_t)(end + 1 - line);
        link->replies_due--;
    }
}

static void on_readable(evutil_socket_t fd, MCR_UNUSED short events, void *context)
{
    struct mcr_link *link = context;
    /* The owner is behind, so TCP must slow the other side down. */
    if (has_whole_message(link)) {
        event_del(&link->readable);
        link->is_reading = false;
        return;
    }
    if (link->taken > 0 && unread(link) > 0)
        memmove(link->input.data, link->input.data + link->taken, unread(link));
    link->input.length = unread(link);
    link->taken = 0;
    if (!mcr_buffer_reserve(&link->input, READ_SIZE)) {
        mcr_link_fail(link, "out of memory");
        return;
    }
    ssize_t count = recv(fd, mcr_buffer_end(&link->input), READ_SIZE, 0);
    if (count > 0) {
        link->input.length += (size_t)count;
        link->heard_at = mcr_clock_steady();
        take_replies(link);
    } else if (count == 0) {
        mcr_link_fail(link, "it closed the connection");
    } else if (errno != EAGAIN && errno != EINTR) {
        mcr_link_fail(link, "%m");
    }
}

static void on_writable(MCR_UNUSED evutil_socket_t fd, MCR_UNUSED short events, void *context)
{
    mcr_link_flush(context);
}

static void start_reading(struct mcr_link *link)
{
    link->is_reading = true;
    link->heard_at = mcr_clock_steady();
    if (event_add(&link->readable, NULL) != 0)
        mcr_link_fail(link, "out of memory");
}

static void use_socket(struct mcr_link *link, struct event_base *base, int fd)
{
    link->fd = fd;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    event_assign(&link->readable, base, fd, EV_READ | EV_PERSIST, on_readable, link);
    event_assign(&link->writable, base, fd, EV_WRITE, on_writable, link);
    start_reading(link);
}

void mcr_link_adopt(struct mcr_link *link, struct event_base *base, int fd)
{
    *link = (struct mcr_link){.is_open = true};
    use_socket(link, base, fd);
}

static void connect_to(struct mcr_link *link, const struct mcr_address *to)
{
    struct mcr_address own = link->dialer->own;
    bool binds = own.length > 0 && own.any.sa_family == to->any.sa_family &&
                 (mcr_address_is_exposed(&own) || !mcr_address_is_exposed(to));
    own.v4.sin_port = 0; /* an IPv6 address has its port in the same place */
    int fd = socket(to->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (!binds || bind(fd, &own.any, own.length) == 0) &&
        (connect(fd, &to->any, to->length) == 0 || errno == EINPROGRESS)) {
        use_socket(link, link->dialer->base, fd);
        return;
    }
    mcr_link_fail(link, "%m");
    if (fd >= 0)
        close(fd);
}

static void on_looked_up(evutil_socket_t fd, MCR_UNUSED short events, void *context)
{
    struct mcr_link *link = context;
    struct mcr_address address;
    struct mcr_error error;
    bool is_found = mcr_lookup_read(fd, &address, &error);
    close(fd);
    link->fd = -1;
    link->is_looking_up = false;
    if (is_found)
        connect_to(link, &address);
    else
        mcr_link_fail(link, "%s", error.text);
}

static void look_up(struct mcr_link *link, const struct mcr_peer *peer)
{
    const struct mcr_dialer *dialer = link->dialer;
    link->fd = mcr_lookup_begin(peer, dialer->own.length > 0 ? dialer->own.any.sa_family : AF_INET);
    if (link->fd < 0) {
        mcr_link_fail(link, "cannot look its name up: %m");
        return;
    }
    link->is_looking_up = true;
    event_assign(&link->readable, dialer->base, link->fd, EV_READ, on_looked_up, link);
    if (event_add(&link->readable, NULL) != 0)
        mcr_link_fail(link, "out of memory");
}

static void add_output(struct mcr_link *link, const void *bytes, size_t length)
{
    if (length > 0 && !link->has_failed && !mcr_buffer_append(&link->output, bytes, length))
        mcr_link_fail(link, "out of memory");
}

static void add_prelude(struct mcr_link *link, const struct mcr_password *password)
{
    static const char replicate[] = "*1\r\n$9\r\nREPLICATE\r\n";
    if (password->length > 0) {
        char head[48];
        int length = snprintf(head, sizeof head, "*2\r\n$4\r\nAUTH\r\n$%zu\r\n", password->length);
        add_output(link, head, (size_t)length);
        add_output(link, password->bytes, password->length);
        add_output(link, "\r\n", 2);
        link->replies_due++;
    }
    add_output(link, replicate, strlen(replicate));
    link->replies_due++;
    link->prelude = link->output.length;
}

void mcr_link_dial(struct mcr_link *link, const struct mcr_dialer *dialer,
                   const struct mcr_peer *peer)
{
    *link = (struct mcr_link){.is_open = true, .dialer = dialer, .fd = -1};
    struct mcr_address address;
    if (mcr_address_from_ip(&address, peer->host, peer->port))
        connect_to(link, &address);
    else
        look_up(link, peer);
    add_prelude(link, dialer->password);
}

void mcr_link_flush(struct mcr_link *link)
{
    size_t end = link->replies_due > 0 ? link->prelude : link->output.length;
    if (!link->is_open || link->has_failed || link->is_looking_up || link->sent >= end)
        return;
    ssize_t count = send(link->fd, link->output.data + link->sent, end - link->sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) {
        mcr_link_fail(link, "%m");
        return;
    }
    link->sent += (size_t)MAX(count, 0);
    if (link->sent < end && event_add(&link->writable, NULL) != 0)
        mcr_link_fail(link, "out of memory");
    if (link->replies_due > 0 || link->sent < mcr_link_unsent(link))
        return;
    memmove(link->output.data, link->output.data + link->sent, mcr_link_unsent(link));
    link->output.length -= link->sent;
    link->sent = 0;
}

void mcr_link_close(struct mcr_link *link)
{
    if (!link->is_open)
        return;
    mcr_link_flush(link);
    if (link->fd >= 0) {
        event_del(&link->readable);
        if (!link->is_looking_up)
            event_del(&link->writable);
        close(link->fd);
    }
    mcr_buffer_free(&link->input);
    mcr_buffer_free(&link->output);
    *link = (struct mcr_link){0};
}

void mcr_link_expect_word(struct mcr_link *link, int64_t within)
{
    if (link->is_reading && mcr_clock_steady() - link->heard_at > within)
        mcr_link_fail(link, "it has been silent for %d s", (int)(within / MCR_SECOND));
}

bool mcr_link_peek(struct mcr_link *link, struct mcr_received *message)
{
    if (!has_whole_message(link)) {
        if (link->replies_due == 0 && unread(link) >= HEAD_SIZE &&
            next_length(link) > (link->prelude ? ANSWER_PAYLOAD_MAX : CALL_PAYLOAD_MAX))
            mcr_link_fail(link, "a message arrived damaged");
        if (!link->is_reading && !link->has_failed && !link->is_looking_up)
            start_reading(link);
        return false;
    }
    const char *head = link->input.data + link->taken;
    size_t length = next_length(link);
    const char *payload = head + HEAD_SIZE;
    if (mcr_load64(head + 8) != XXH3_64bits_withSeed(payload, length, mcr_load64(head))) {
        mcr_link_fail(link, "a message arrived damaged");
        return false;
    }
    *message = (struct mcr_received){(unsigned char)head[0], {payload, payload + length}};
    if (message->type == MCR_SAY_REFUSAL)
        fail_quoting(link, payload, length);
    return message->type != MCR_SAY_REFUSAL;
}

void mcr_link_take(struct mcr_link *link, const struct mcr_received *message)
{
    link->taken = MAX(link->taken, (size_t)(message->payload.end - link->input.data));
}

bool mcr_link_await_greeting(struct mcr_link *link, struct mcr_greeting *greeting)
{
    struct mcr_received message;
    struct mcr_error error = {"a message came out of turn"};
    if (!mcr_link_peek(link, &message)) {
        bool is_connecting = link->replies_due > 0 && link->sent == 0;
        mcr_link_expect_word(link, is_connecting ? CONNECT_TIME_MAX : ANSWER_TIME_MAX);
        return false;
    }
    mcr_link_take(link, &message);
    if (message.type == MCR_SAY_GREETING && mcr_greeting_decode(message.payload, greeting, &error))
        return true;
    mcr_link_refuse(link, error.text);
    return false;
}

void mcr_link_say(struct mcr_link *link, enum mcr_message_type type, const void *payload,
                  size_t length)
{
    char head[HEAD_SIZE];
    mcr_store64(head, (uint64_t)length << 8 | type);
    mcr_store64(head + 8, XXH3_64bits_withSeed(payload, length, mcr_load64(head)));
    add_output(link, head, sizeof head);
    add_output(link, payload, length);
    link->spoke_at = mcr_clock_steady();
}

void mcr_link_say_number(struct mcr_link *link, enum mcr_message_type type, uint64_t number)
{
    char bytes[MCR_NUMBER_MAX];
    mcr_link_say(link, type, bytes, (size_t)(mcr_number_put(bytes, number) - bytes));
}

void mcr_link_greet(struct mcr_link *link, const struct mcr_greeting *greeting)
{
    char bytes[MCR_GREETING_SIZE_MAX];
    mcr_link_say(link, MCR_SAY_GREETING, bytes,
                 (size_t)(mcr_greeting_encode(bytes, greeting) - bytes));
}

void mcr_link_refuse(struct mcr_link *link, const char *reason)
{
    mcr_link_say(link, MCR_SAY_REFUSAL, reason, strlen(reason));
    mcr_link_flush(link);
    mcr_link_fail(link, "%s", reason);
    link->taken = link->input.length;
}
