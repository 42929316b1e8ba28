#ifndef MCR_BASE_CLOCK_H
#define MCR_BASE_CLOCK_H

#include <stdint.h>

#define MCR_MILLISECOND INT64_C(1000)
#define MCR_SECOND INT64_C(1000000)

/* Milliseconds since 1970. It may step either way. */
int64_t mcr_clock_wall_ms(void);

/* Milliseconds since some moment, for lifetimes. It never steps, and runs on during a suspend. */
int64_t mcr_clock_elapsed_ms(void);

/* Microseconds since some moment, for durations. It is positive and never steps back. */
int64_t mcr_clock_steady(void);

/* Microseconds for which this process has had a processor. */
int64_t mcr_clock_cpu(void);

/* Tells this boot of the machine from all others; 0 if the kernel does not say. */
uint64_t mcr_clock_boot(void);

#endif
