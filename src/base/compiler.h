/* Short names for the compiler features in use. */
#ifndef MCR_BASE_COMPILER_H
#define MCR_BASE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define MCR_CHECKED __attribute__((warn_unused_result))
#define MCR_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define MCR_INLINE static inline __attribute__((always_inline))
#define MCR_UNUSED __attribute__((unused))
#define MCR_LIKELY(test) __builtin_expect(!!(test), 1)
#define MCR_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Compiles a function and its callees twice: glibc's loader picks the copy for AVX2 if it can. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 &&                                 \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define MCR_VECTORIZED __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
#define MCR_VECTORIZED
#endif

__extension__ typedef __int128 mcr_wide_t;
__extension__ typedef unsigned __int128 mcr_uwide_t;

#endif
