/* Tells AddressSanitizer which bytes of the heap are in use. In other builds it does nothing. */
#ifndef MCR_STORE_POISON_H
#define MCR_STORE_POISON_H

#include "base/compiler.h"

#if defined(__SANITIZE_ADDRESS__)
#define MCR_SANITIZED 1
#elif defined(__has_feature)
#define MCR_SANITIZED __has_feature(address_sanitizer)
#else
#define MCR_SANITIZED 0
#endif

#if MCR_SANITIZED

#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

/* For the heap's own functions, whose tags and links lie in poisoned bytes. */
#define MCR_SEES_POISON __attribute__((no_sanitize_address))

#define mcr_poison __asan_poison_memory_region
#define mcr_unpoison __asan_unpoison_memory_region

/* Poisons a new range, and lets the leak check follow the pointers that its blocks will hold. */
MCR_INLINE void mcr_poison_begin(void *from, size_t size)
{
    mcr_poison(from, size);
    __lsan_register_root_region(from, size);
}

/* Undoes that, before the range is unmapped. */
MCR_INLINE void mcr_poison_end(void *from, size_t size)
{
    __lsan_unregister_root_region(from, size);
    mcr_unpoison(from, size);
}

#else

#define MCR_SEES_POISON
#define mcr_poison(from, size) ((void)0)
#define mcr_unpoison(from, size) ((void)0)
#define mcr_poison_begin(from, size) ((void)0)
#define mcr_poison_end(from, size) ((void)0)

#endif

#endif
