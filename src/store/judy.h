/*
 * The changes to a JudyL array, which are the only calls that allocate and so can fail. Their
 * memory is counted in the pool, and covered by its reservation.
 *
 * Judy's allocator is left alone: a library linked with -Bsymbolic-functions would ignore another.
 */
#ifndef MCR_STORE_JUDY_H
#define MCR_STORE_JUDY_H

#include "base/compiler.h"

/* More than one insertion adds: two full branches of 4 KB, and a few small leaves. */
#define MCR_JUDY_INSERT_MAX ((size_t)9 << 10)

/* The word that belongs to the key; NULL in it if the key is new. */
void **mcr_judy_insert(void **index, uint64_t key);

/* The key must be there. */
void mcr_judy_remove(void **index, uint64_t key);

#endif
