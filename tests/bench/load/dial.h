#ifndef LOAD_DIAL_H
#define LOAD_DIAL_H

#include "options.h"

/* A blocking socket to the server, which is always on this machine. Exits on failure. */
int dial(const struct options *options);

#endif
