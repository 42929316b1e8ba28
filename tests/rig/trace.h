/*
 * A record of all that was done to files and sent to clients, in the file that MCR_RIG_TRACE
 * names. From it, tests/daemon/durability/power.py works out what a power cut could leave.
 */
#ifndef RIG_TRACE_H
#define RIG_TRACE_H

#include <stddef.h>

/* Appends one record in one piece: the length, a space, the formatted line, then the bytes. */
__attribute__((format(printf, 3, 4))) void rig_trace(const void *bytes, size_t length,
                                                     const char *format, ...);

#endif
