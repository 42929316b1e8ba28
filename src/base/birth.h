/* When a file was made. */
#ifndef MCR_BASE_BIRTH_H
#define MCR_BASE_BIRTH_H

#include <time.h>

/* Zero if the kernel or the file system does not say. */
struct timespec mcr_birth_time(const char *path);

#endif
