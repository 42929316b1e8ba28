/* Compile-time settings. Edit one here, or give it as CPPFLAGS=-DNAME=VALUE. */
#ifndef MCR_CONFIG_H
#define MCR_CONFIG_H

#include <stdint.h>

/* The type of a counter: any signed integer type of up to 64 bits. */
#ifndef MCR_INT_TYPE
#define MCR_INT_TYPE int64_t
#endif
typedef MCR_INT_TYPE mcr_int_t;

/* The most levels that a key may have. */
#ifndef MCR_STORAGE_LEVELS_MAX
#define MCR_STORAGE_LEVELS_MAX 16
#endif

/* The longest request in bytes, with its newline. */
#ifndef MCR_CONN_RB_SIZE
#define MCR_CONN_RB_SIZE 65536
#endif

/* The bytes of replies that a connection gathers before it sends them. A reply is never cut. */
#ifndef MCR_CONN_WB_SIZE
#define MCR_CONN_WB_SIZE 65536
#endif

/* The least size in bytes at which the journal is compacted; see disk/compaction.c. */
#ifndef MCR_JOURNAL_COMPACT_SIZE
#define MCR_JOURNAL_COMPACT_SIZE (64 << 20)
#endif

#define MCR_INT_MAX ((int64_t)(UINT64_MAX >> (65 - 8 * sizeof(mcr_int_t))))

_Static_assert((mcr_int_t)-1 < 0 && sizeof(mcr_int_t) <= 8, "mcr_int_t: signed, up to 64 bits");
_Static_assert(MCR_STORAGE_LEVELS_MAX >= 1 && MCR_STORAGE_LEVELS_MAX <= 250, "1 to 250 levels");
_Static_assert(MCR_CONN_RB_SIZE >= 32 && MCR_CONN_RB_SIZE <= (1 << 26), "32 bytes to 64 MB");
_Static_assert(MCR_CONN_WB_SIZE >= 1, "the reply buffer cannot be empty");

#endif
