#include "net/metrics.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "net/exporter.h"
#include "net/exposition.h"
#include "net/listener.h"

enum {
    CLIENTS_MAX = 16,
    HEADERS_MAX = 8192
};

#define CLIENT_TIME (5 * MCR_SECOND)

/*
 * evhttp caps neither the number of connections, nor a request's whole time, nor the line that
 * gives a chunk's size. So we keep a reference to the latest few, and shut one down when it is too
 * old, sends too much, or a newer one needs its place.
 */
struct client {
    struct bufferevent *stream;
    int64_t accepted_at;
};

struct mcr_metrics {
    struct evhttp *http;
    struct evconnlistener *listener; /* owned by `http` */
    const struct mcr_stats *stats;
    struct client clients[CLIENTS_MAX];
    size_t oldest;
    struct mcr_exporter exporter;
    struct evhttp_request *waiting[CLIENTS_MAX]; /* for the exporter; their clients may have gone */
    size_t waiting_count;
};

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *client);

static void evict(struct client *client)
{
    if (!client->stream)
        return;
    evbuffer_remove_cb(bufferevent_get_input(client->stream), on_input, client);
    shutdown(bufferevent_getfd(client->stream), SHUT_RDWR);
    bufferevent_decref(client->stream);
    client->stream = NULL;
}

/* A high watermark would not do: libevent loops for ever on a full buffer that evhttp leaves. */
static void on_input(struct evbuffer *input, MCR_UNUSED const struct evbuffer_cb_info *change,
                     void *client)
{
    if (evbuffer_get_length(input) > (size_t)2 * HEADERS_MAX)
        evict(client);
}

static struct bufferevent *new_stream(struct event_base *base, void *context)
{
    struct mcr_metrics *metrics = context;
    struct client *client = &metrics->clients[metrics->oldest++ % CLIENTS_MAX];
    evict(client);
    *client = (struct client){bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE),
                              mcr_clock_steady()};
    if (client->stream) {
        bufferevent_incref(client->stream);
        evbuffer_add_cb(bufferevent_get_input(client->stream), on_input, client);
    }
    /* The evicted client's descriptor is closed only in a later pass. */
    mcr_listener_end_turn(metrics->listener);
    return client->stream;
}

void mcr_metrics_evict_slow(struct mcr_metrics *metrics)
{
    for (size_t i = 0; metrics && i < CLIENTS_MAX; i++)
        if (metrics->clients[i].accepted_at < mcr_clock_steady() - CLIENT_TIME)
            evict(&metrics->clients[i]);
}

static void send_page(struct evhttp_request *request, int status, const char *type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    char length[24];
    (void)snprintf(length, sizeof length, "%zu", evbuffer_get_length(body));
    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "Content-Length", length);
    evhttp_add_header(headers, "Connection", "close");
    /* evhttp would send the body even then. */
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
        evbuffer_drain(body, evbuffer_get_length(body));
    evhttp_send_reply(request, status, NULL, NULL);
}

static void send_metrics(const struct mcr_metrics *metrics, struct evhttp_request *request,
                         struct mcr_text exported)
{
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    mcr_exposition_write(body, metrics->stats);
    if (metrics->exporter.front)
        mcr_exposition_add_exports(body, exported.at, exported.length);
    send_page(request, HTTP_OK, MCR_EXPOSITION_TYPE);
}

static void on_exported(void *context, struct mcr_text text)
{
    struct mcr_metrics *metrics = context;
    while (metrics->waiting_count > 0)
        send_metrics(metrics, metrics->waiting[--metrics->waiting_count], text);
}

/* The port has no password, so scrapes that overlap share one read. */
static void on_scrape(struct evhttp_request *request, void *context)
{
    struct mcr_metrics *metrics = context;
    if (!metrics->exporter.front || metrics->waiting_count == CLIENTS_MAX) {
        send_metrics(metrics, request, (struct mcr_text){0});
        return;
    }
    metrics->waiting[metrics->waiting_count++] = request;
    mcr_exporter_fetch(&metrics->exporter);
}

/*
 * An answer shows that the data is loaded and the loop runs. A full disk or lost files do not fail
 * it: whoever restarted the daemon for that could lose what is only in its memory.
 */
static void on_health(struct evhttp_request *request, MCR_UNUSED void *context)
{
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "ok\n");
    send_page(request, HTTP_OK, "text/plain");
}

static void on_other_path(struct evhttp_request *request, MCR_UNUSED void *context)
{
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "Try /metrics or /health\n");
    send_page(request, HTTP_NOTFOUND, "text/plain");
}

static bool configure(struct mcr_metrics *metrics, struct event_base *base, int fd)
{
    struct evhttp *http = metrics->http;
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(http, HEADERS_MAX);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_timeout(http, CLIENT_TIME / MCR_SECOND);
    evhttp_set_bevcb(http, new_stream, metrics);
    evhttp_set_gencb(http, on_other_path, NULL);
    if (evhttp_set_cb(http, "/metrics", on_scrape, metrics) != 0 ||
        evhttp_set_cb(http, "/health", on_health, NULL) != 0)
        return false;
    metrics->listener = mcr_listener_new(base, fd, NULL, NULL);
    return metrics->listener && evhttp_bind_listener(http, metrics->listener);
}

struct mcr_metrics *mcr_metrics_new(struct event_base *base, int fd, const struct mcr_stats *stats,
                                    struct mcr_connections *connections,
                                    const struct mcr_front *exports)
{
    struct mcr_metrics *metrics = calloc(1, sizeof *metrics);
    if (!metrics)
        return NULL;
    metrics->stats = stats;
    metrics->exporter = (struct mcr_exporter){.base = base,
                                              .connections = connections,
                                              .front = exports,
                                              .take = on_exported,
                                              .owner = metrics};
    metrics->http = evhttp_new(base);
    if (metrics->http && configure(metrics, base, fd))
        return metrics;
    mcr_metrics_free(metrics);
    return NULL;
}

void mcr_metrics_free(struct mcr_metrics *metrics)
{
    if (!metrics)
        return;
    mcr_exporter_cancel(&metrics->exporter);
    for (size_t i = 0; i < CLIENTS_MAX; i++)
        evict(&metrics->clients[i]);
    if (metrics->http)
        evhttp_free(metrics->http);
    free(metrics);
}
