#include "run.h"

#include "dial.h"
#include "reply.h"

#include <err.h>
#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    READ_SIZE = 65536,
    PATIENCE_SECONDS = 30
};

struct connection {
    struct run *run;
    struct event *readable;
    struct connection *next_idle;
    struct reader reader;
    int64_t awaited; /* replies */
    double due;
};

struct run {
    const struct options *options;
    struct writer *writer;
    struct event_base *base;
    struct event *tick, *interrupt;
    struct connection *connections;
    struct connection *idle, *last_idle; /* a queue, so that all connections take turns */
    int64_t sent, answered;              /* requests */
    double start, end;                   /* no request is due after the end */
    double *latencies;
    uint64_t total;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *must(void *allocated)
{
    if (!allocated)
        errx(1, "out of memory");
    return allocated;
}

static void on_readable(evutil_socket_t fd, short what, void *argument);

static void open_connection(struct connection *connection)
{
    struct run *run = connection->run;
    connection->readable = must(
        event_new(run->base, dial(run->options), EV_READ | EV_PERSIST, on_readable, connection));
    if (event_add(connection->readable, NULL) != 0)
        errx(1, "cannot watch a connection");
}

static void close_connection(struct connection *connection)
{
    int fd = event_get_fd(connection->readable);
    event_free(connection->readable);
    close(fd);
}

static void make_idle(struct run *run, struct connection *connection)
{
    connection->next_idle = NULL;
    if (run->idle)
        run->last_idle->next_idle = connection;
    else
        run->idle = connection;
    run->last_idle = connection;
}

static void send_request(struct run *run, double due)
{
    struct connection *connection = run->idle;
    run->idle = connection->next_idle;
    run->sent++;
    connection->due = due;
    size_t length = writer_next(run->writer, &connection->awaited);
    int fd = event_get_fd(connection->readable);
    if (send(fd, run->writer->text, length, MSG_NOSIGNAL) != (ssize_t)length)
        err(1, "cannot send");
}

/* Sends what is due, and ends the loop once nothing is left to send or to wait for. */
static void advance(struct run *run)
{
    const struct options *options = run->options;
    while (run->idle) {
        double time = now();
        double due = options->rate ? run->start + (double)run->sent / (double)options->rate : time;
        if (due >= run->end || run->writer->operations == options->operations) {
            if (run->answered == run->sent)
                event_base_loopbreak(run->base);
            return;
        }
        if (due > time) {
            int64_t wait = (int64_t)((due - time) * 1e6) + 1;
            evtimer_add(run->tick, (&(struct timeval){wait / 1000000, wait % 1000000}));
            return;
        }
        send_request(run, due);
    }
}

static void on_readable(evutil_socket_t fd, short what, void *argument)
{
    static char input[READ_SIZE];
    struct connection *connection = argument;
    struct run *run = connection->run;
    (void)what;

    ssize_t got = read(fd, input, sizeof input);
    if (got <= 0)
        errx(1, "the server closed a connection");
    connection->awaited -=
        reader_feed(&connection->reader, run->options->protocol, input, (size_t)got, &run->total);
    if (connection->awaited < 0)
        errx(1, "the server sent a reply too many");
    if (connection->awaited > 0)
        return;

    if (run->latencies)
        run->latencies[run->answered] = now() - connection->due;
    run->answered++;
    if (run->options->reconnect) {
        close_connection(connection);
        open_connection(connection);
    }
    make_idle(run, connection);
    advance(run);
}

static void on_tick(evutil_socket_t fd, short what, void *run)
{
    (void)fd, (void)what;
    advance(run);
}

static void on_interrupt(evutil_socket_t signal, short what, void *argument)
{
    struct run *run = argument;
    (void)signal, (void)what;
    double time = now();
    if (time < run->end)
        run->end = time;
    advance(run);
}

struct run *run_open(struct writer *writer)
{
    const struct options *options = writer->options;
    struct run *run = must(calloc(1, sizeof *run));
    run->options = options;
    run->writer = writer;

    struct event_config *config = must(event_config_new());
    if (options->rate) {
        event_config_set_flag(config,
                              EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
        size_t requests = (size_t)(options->rate * options->milliseconds / 1000) + 2;
        run->latencies = must(calloc(requests, sizeof *run->latencies));
    }
    run->base = must(event_base_new_with_config(config));
    event_config_free(config);
    run->tick = must(evtimer_new(run->base, on_tick, run));
    run->interrupt = must(evsignal_new(run->base, SIGINT, on_interrupt, run));
    evsignal_add(run->interrupt, NULL);

    run->connections = must(calloc((size_t)options->connections, sizeof *run->connections));
    for (int64_t i = 0; i < options->connections; i++) {
        run->connections[i].run = run;
        open_connection(&run->connections[i]);
        make_idle(run, &run->connections[i]);
    }
    return run;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

struct outcome run_drive(struct run *run)
{
    int64_t milliseconds = run->options->milliseconds;
    run->start = now();
    run->end = run->start + (double)milliseconds / 1000;
    event_base_loopexit(run->base, &(struct timeval){milliseconds / 1000 + PATIENCE_SECONDS, 0});
    event_active(run->tick, EV_TIMEOUT, 0);
    if (event_base_dispatch(run->base) != 0 || run->answered != run->sent)
        errx(1, "the server stopped answering");

    struct outcome outcome = {.seconds = now() - run->start, .total = run->total};
    if (run->latencies && run->answered > 0) {
        qsort(run->latencies, (size_t)run->answered, sizeof *run->latencies, compare_doubles);
        outcome.median = run->latencies[run->answered / 2];
        outcome.p999 = run->latencies[run->answered * 999 / 1000];
        outcome.longest = run->latencies[run->answered - 1];
    }
    return outcome;
}

void run_close(struct run *run)
{
    for (int64_t i = 0; i < run->options->connections; i++)
        close_connection(&run->connections[i]);
    event_free(run->tick);
    event_free(run->interrupt);
    event_base_free(run->base);
    free(run->connections);
    free(run->latencies);
    free(run);
}
