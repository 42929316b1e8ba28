/* Drives a server: each connection has one request in flight at most.
 *
 * At a fixed rate, request n is due at n / rate seconds and its latency counts from then, also
 * when it must wait for a free connection. So a stall shows in every request that it delays. */
#ifndef LOAD_RUN_H
#define LOAD_RUN_H

#include "request.h"

struct run;

struct outcome {
    double seconds;
    uint64_t total;               /* of all numbers in the replies, modulo 2^64 */
    double median, p999, longest; /* latency in seconds; 0 without a fixed rate */
};

/* Opens the connections. Like the others, it exits with a message on any failure. */
struct run *run_open(struct writer *writer);

/* Sends requests up to a limit and waits for all their replies. */
struct outcome run_drive(struct run *run);

void run_close(struct run *run);

#endif
