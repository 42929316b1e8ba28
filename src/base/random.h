/* Unpredictable bytes, from the kernel. Each call is a system call. */
#ifndef MCR_BASE_RANDOM_H
#define MCR_BASE_RANDOM_H

#include "base/compiler.h"

/* Ends the process if the kernel gives none. */
void mcr_random_fill(void *bytes, size_t length);

uint64_t mcr_random(void);

#endif
