#include "net/exporter.h"

#include <event2/buffer.h>
#include <sys/socket.h>
#include <unistd.h>

/* Less than a client of the metrics port may take, so that it still gets the other metrics. */
static const struct timeval patience = {.tv_sec = 4};

static void finish(struct mcr_exporter *exporter, struct mcr_text text)
{
    static struct mcr_log_limit limit;
    if (text.length == 0)
        mcr_log_limited(&limit,
                        "the metrics lack what --export asks for: the read was refused, or took "
                        "over %d seconds",
                        (int)patience.tv_sec);
    exporter->take(exporter->owner, text);
    if (exporter->stream)
        bufferevent_free(exporter->stream);
    exporter->stream = NULL;
}

static void on_input(struct bufferevent *stream, void *exporter)
{
    struct evbuffer *input = bufferevent_get_input(stream);
    size_t length = evbuffer_get_length(input) - 1;
    struct evbuffer_ptr end;
    char last = 1;
    if (evbuffer_ptr_set(input, &end, length, EVBUFFER_PTR_SET) == 0)
        evbuffer_copyout_from(input, &end, &last, 1);
    if (last != '\0')
        return;
    const char *text = (const char *)evbuffer_pullup(input, -1);
    finish(exporter, (struct mcr_text){text, text ? length : 0});
}

static void on_failure(MCR_UNUSED struct bufferevent *stream, MCR_UNUSED short what, void *exporter)
{
    mcr_exporter_cancel(exporter);
}

static bool ask(struct mcr_exporter *exporter)
{
    static const char request[] = "--export\n"; /* as the slow log shows it */
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    struct mcr_session *session =
        mcr_connections_add(exporter->connections, ends[0], exporter->front, false);
    if (session) {
        mcr_session_grant(session, MCR_RIGHTS_READ);
        exporter->stream = bufferevent_socket_new(exporter->base, ends[1], BEV_OPT_CLOSE_ON_FREE);
    }
    if (!exporter->stream) {
        close(ends[1]);
        return false;
    }
    bufferevent_setcb(exporter->stream, on_input, NULL, on_failure, exporter);
    return bufferevent_set_timeouts(exporter->stream, &patience, NULL) == 0 &&
           bufferevent_write(exporter->stream, request, strlen(request)) == 0 &&
           bufferevent_enable(exporter->stream, EV_READ) == 0;
}

void mcr_exporter_fetch(struct mcr_exporter *exporter)
{
    if (!exporter->stream && !ask(exporter))
        finish(exporter, (struct mcr_text){0});
}

void mcr_exporter_cancel(struct mcr_exporter *exporter)
{
    if (exporter->stream)
        finish(exporter, (struct mcr_text){0});
}
