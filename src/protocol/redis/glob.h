/* The patterns of KEYS and SCAN. fnmatch would stop at a zero byte, which a key may hold. */
#ifndef MCR_PROTOCOL_REDIS_GLOB_H
#define MCR_PROTOCOL_REDIS_GLOB_H

#include "protocol/session.h"

/* Adds the steps that it took, at most the product of the two lengths, to `*steps`. */
bool mcr_glob_matches(struct mcr_text glob, struct mcr_text text, size_t *steps);

/* The text with which every match starts. */
struct mcr_text mcr_glob_prefix(struct mcr_text glob);

#endif
