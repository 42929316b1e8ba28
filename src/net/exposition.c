#include "net/exposition.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"

#define EXPORT_SUCCESS "memcounter_export_success"
#define LATENCY "memcounter_request_duration_seconds"

/* OpenMetrics names a counter's family without _total, and `connections` is a gauge already. */
static const char *name_of(unsigned stat)
{
    return stat == MCR_STAT_ACCEPTED ? "connections_accepted_total" : mcr_stat_specs[stat].name;
}

static void add_family(struct evbuffer *body, const char *name, const char *type, const char *help)
{
    evbuffer_add_printf(body, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* Prometheus wants seconds where `stats`, which has only integers, gives milliseconds. */
static void add_stat(struct evbuffer *body, unsigned stat, uint64_t value)
{
    const char *own_name = name_of(stat);
    const char *milliseconds = strstr(own_name, "_milliseconds");
    int length = (int)(milliseconds ? (size_t)(milliseconds - own_name) : strlen(own_name));
    char name[2 * MCR_STAT_NAME_MAX];
    (void)snprintf(name, sizeof name, "memcounter_%.*s%s", length, own_name,
                   milliseconds ? "_seconds" : "");
    add_family(body, name, strstr(name, "_total") ? "counter" : "gauge", mcr_stat_specs[stat].help);
    if (milliseconds)
        evbuffer_add_printf(body, "%s %.3f\n", name, (double)value / 1000);
    else
        evbuffer_add_printf(body, "%s %" PRIu64 "\n", name, value);
}

static void add_latency(struct evbuffer *body, struct mcr_latency latency)
{
    add_family(body, LATENCY, "histogram", "Time from reading a request until its reply is ready.");
    uint64_t count = 0;
    for (size_t i = 0; i < MCR_LATENCY_BOUNDS; i++) {
        count += latency.buckets[i];
        evbuffer_add_printf(body, LATENCY "_bucket{le=\"%g\"} %" PRIu64 "\n",
                            (double)mcr_latency_bounds[i] / MCR_SECOND, count);
    }
    count += latency.buckets[MCR_LATENCY_BOUNDS];
    evbuffer_add_printf(body, LATENCY "_bucket{le=\"+Inf\"} %" PRIu64 "\n", count);
    evbuffer_add_printf(body, LATENCY "_sum %.6f\n", (double)latency.sum / MCR_SECOND);
    evbuffer_add_printf(body, LATENCY "_count %" PRIu64 "\n", count);
}

void mcr_exposition_write(struct evbuffer *body, const struct mcr_stats *stats)
{
    uint64_t values[MCR_STATS_MAX];
    mcr_stats_read(stats, values);
    for (unsigned stat = 0; stat < mcr_stats_count(); stat++)
        add_stat(body, stat, values[stat]);
    add_latency(body, mcr_stats_latency(stats));
}

void mcr_exposition_add_exports(struct evbuffer *body, const char *text, size_t length)
{
    bool is_added = length > 0 && evbuffer_add(body, text, length) == 0;
    add_family(body, EXPORT_SUCCESS, "gauge", "0 if the exported counters could not be read.");
    evbuffer_add_printf(body, EXPORT_SUCCESS " %d\n", is_added);
}
