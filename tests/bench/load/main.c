/* The load generator. options.h lists its options.
 *
 * It connects, prints "ready", waits for a line on its standard input, runs, prints the outcome as
 * a line of JSON, and waits for another line before it disconnects. So its caller can measure the
 * server over the requests alone. By hand:
 *
 *     load port=11711 shape=grid counters=2000000 milliseconds=5000 </dev/null
 */
#include "run.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>

static void flush_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        err(1, "standard output");
}

static void wait_for_caller(void)
{
    flush_output();
    (void)getchar();
}

static void print_requests(struct writer *writer)
{
    if (writer->options->operations == INT64_MAX)
        errx(2, "give operations=COUNT");
    while (writer->operations < writer->options->operations) {
        int64_t replies = 0;
        size_t length = writer_next(writer, &replies);
        (void)fwrite(writer->text, 1, length, stdout);
    }
    flush_output();
}

static void send_requests(struct writer *writer)
{
    struct run *run = run_open(writer);
    puts("ready");
    wait_for_caller();

    struct outcome outcome = run_drive(run);
    printf("{\"operations\": %" PRId64 ", \"added\": %" PRIu64 ", \"witnessed\": %" PRIu64
           ", \"total\": %" PRIu64 ", \"seconds\": %.9f"
           ", \"median\": %.9f, \"p999\": %.9f, \"longest\": %.9f}\n",
           writer->operations, writer->added, writer->witnessed, outcome.total, outcome.seconds,
           outcome.median, outcome.p999, outcome.longest);
    wait_for_caller();
    run_close(run);
}

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    struct writer writer;
    writer_init(&writer, &options);
    if (options.protocol == PROTOCOL_PRINT)
        print_requests(&writer);
    else
        send_requests(&writer);
    writer_free(&writer);
    return 0;
}
