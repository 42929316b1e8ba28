/* The load generator's command line: NAME=VALUE words, named as the fields below. */
#ifndef LOAD_OPTIONS_H
#define LOAD_OPTIONS_H

#include "shape.h"

#include <stdbool.h>
#include <stdint.h>

enum protocol {
    PROTOCOL_NATIVE,
    PROTOCOL_REDIS,
    PROTOCOL_PRINT, /* no server: the requests go to the standard output */
};

enum order {
    ORDER_RANDOM,
    ORDER_SKEWED,
    ORDER_SEQUENTIAL,
    ORDER_SHUFFLED, /* each key once, in random order */
};

struct options {
    int64_t port;       /* on 127.0.0.1 */
    const char *socket; /* a Unix socket, instead of the port */
    enum protocol protocol;
    int64_t connections;
    int64_t reconnect; /* 1: a new connection for each request */

    /* One operation: commands joined by ";", with %k for the key, %v for the value, %h and %f
     * for the key as a hash and a field, and %t for the seconds to `deadline`. A shape that has
     * no fields of its own is packed into hashes of about 100. %i is the key as one number, and %s
     * a number that ten of those share.
     */
    const char *command;
    int64_t wait;  /* 1: each Redis request ends in a WAIT for one replica */
    int64_t batch; /* operations a request */
    shape_fn *shape;
    int64_t numbered;        /* 1: numbers stand in for the shape's names */
    int64_t first, counters; /* the range of key indexes */
    enum order order;
    int64_t seed;
    int64_t low, high; /* the range of values */
    int64_t deadline;  /* Unix time */
    int64_t witnesses; /* values sent to this many first keys are added up apart */

    /* The run ends at the first of these limits, or at SIGINT. */
    int64_t operations;
    int64_t milliseconds;
    int64_t rate; /* requests a second; 0 for as many as the server answers */
};

/* Exits with a message if a word is wrong. */
struct options options_parse(int argc, char **argv);

#endif
