#include "net/metrics.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "net/listener.h"

enum {
    CLIENTS_MAX = 16,
    HEADERS_MAX = 8192
};

#define CLIENT_TIME (5 * MCR_SECOND)

/*
 * evhttp caps neither the number of connections nor a request's whole time. So we keep a reference
 * to the latest few, and shut one down when it is too old or a newer one needs its place.
 */
struct client {
    struct bufferevent *stream;
    int64_t accepted_at;
};

struct mcr_metrics {
    struct evhttp *http;
    const struct mcr_executor *executor;
    struct client clients[CLIENTS_MAX];
    size_t oldest;
};

static void evict(struct client *client)
{
    if (!client->stream)
        return;
    shutdown(bufferevent_getfd(client->stream), SHUT_RDWR);
    bufferevent_decref(client->stream);
    client->stream = NULL;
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
        bufferevent_setwatermark(client->stream, EV_READ, 0, (size_t)2 * HEADERS_MAX);
    }
    return client->stream;
}

void mcr_metrics_evict_slow(struct mcr_metrics *metrics)
{
    for (size_t i = 0; metrics && i < CLIENTS_MAX; i++)
        if (metrics->clients[i].accepted_at < mcr_clock_steady() - CLIENT_TIME)
            evict(&metrics->clients[i]);
}

/* Prometheus wants seconds where `stats`, which has only integers, gives milliseconds. */
static void add_metric(struct evbuffer *body, const struct mcr_stat_spec *spec, uint64_t value)
{
    const char *milliseconds = strstr(spec->name, "_milliseconds");
    int length = (int)(milliseconds ? (size_t)(milliseconds - spec->name) : strlen(spec->name));
    char name[2 * MCR_STAT_NAME_MAX];
    (void)snprintf(name, sizeof name, "memcounter_%.*s%s", length, spec->name,
                   milliseconds ? "_seconds" : "");
    evbuffer_add_printf(body, "# HELP %s %s\n# TYPE %s %s\n%s ", name, spec->help, name,
                        strstr(name, "_total") ? "counter" : "gauge", name);
    if (milliseconds)
        evbuffer_add_printf(body, "%.3f\n", (double)value / 1000);
    else
        evbuffer_add_printf(body, "%" PRIu64 "\n", value);
}

static void on_scrape(struct evhttp_request *request, void *context)
{
    const struct mcr_metrics *metrics = context;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    uint64_t values[MCR_STATS];
    mcr_stats_read(metrics->executor, values);
    for (size_t i = 0; i < MCR_STATS; i++)
        add_metric(evhttp_request_get_output_buffer(request), &mcr_stat_specs[i], values[i]);
    evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    evhttp_add_header(headers, "Connection", "close");
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_other_path(struct evhttp_request *request, MCR_UNUSED void *context)
{
    evhttp_send_error(request, HTTP_NOTFOUND, "Not Found: try /metrics");
}

static bool configure(struct mcr_metrics *metrics, struct event_base *base, int fd)
{
    struct evhttp *http = metrics->http;
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(http, HEADERS_MAX);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_timeout(http, CLIENT_TIME / MCR_SECOND);
    evhttp_set_bevcb(http, new_stream, metrics);
    evhttp_set_gencb(http, on_other_path, NULL);
    if (evhttp_set_cb(http, "/metrics", on_scrape, metrics) != 0)
        return false;
    struct evconnlistener *listener = mcr_listener_new(base, fd, NULL, NULL);
    return listener && evhttp_bind_listener(http, listener);
}

struct mcr_metrics *mcr_metrics_new(struct event_base *base, int fd,
                                    const struct mcr_executor *executor)
{
    struct mcr_metrics *metrics = calloc(1, sizeof *metrics);
    if (!metrics)
        return NULL;
    metrics->executor = executor;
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
    for (size_t i = 0; i < CLIENTS_MAX; i++)
        evict(&metrics->clients[i]);
    if (metrics->http)
        evhttp_free(metrics->http);
    free(metrics);
}
