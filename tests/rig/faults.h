/*
 * Which calls fail or hang. The test decides, through the file that MCR_RIG_FAULTS names, for all
 * threads and child processes at once. tests/daemon/durability/rig.py is the other end.
 */
#ifndef RIG_FAULTS_H
#define RIG_FAULTS_H

#include <stdbool.h>

enum rig_call {
    RIG_READ = 1 << 0,  /* opening and measuring too */
    RIG_WRITE = 1 << 1, /* within a file's size; truncating too */
    RIG_GROW = 1 << 2,  /* whatever needs more disk space */
    RIG_SYNC = 1 << 3,
    RIG_NAME = 1 << 4, /* creating, linking and removing */
    RIG_RENAME = 1 << 5,
    RIG_MALLOC = 1 << 6,
    RIG_PAGES = 1 << 7,
    RIG_RESERVE = 1 << 8, /* a request's reservation in the store's heap */
    RIG_BLOCK = 1 << 9,   /* an allocation there */
    RIG_FORK = 1 << 10,
};

/* Waits while such calls are held. If this one must fail, sets errno to `cause`. */
bool rig_fails(enum rig_call call, int cause);

/* Declares the two ends of a function that the linker wraps. */
#define RIG_WRAP(function) __typeof__(function) __real_##function, __wrap_##function

#endif
