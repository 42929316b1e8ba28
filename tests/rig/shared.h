/* Memory that a test shares with the rigged programs. */
#ifndef RIG_SHARED_H
#define RIG_SHARED_H

#include <stddef.h>

/* Maps the file that this environment variable names. NULL if it is not set. */
void *rig_map_shared(const char *variable, size_t size);

#endif
