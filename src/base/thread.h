/* Threads beside the loop. */
#ifndef MCR_BASE_THREAD_H
#define MCR_BASE_THREAD_H

#include <pthread.h>

#include "base/compiler.h"

/* Starts one with every signal blocked, since signals are for the loop. False sets errno. */
MCR_CHECKED bool mcr_thread_start(pthread_t *thread, size_t stack_size, void *(*run)(void *),
                                  void *argument);

/* Makes a condition whose timed waits go by CLOCK_MONOTONIC. */
void mcr_thread_init_condition(pthread_cond_t *condition);

#endif
