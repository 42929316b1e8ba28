/* The interpreter's memory. It is freed without Lua, which a jump may have left in any state. */
#ifndef MCR_SCRIPT_MEMORY_H
#define MCR_SCRIPT_MEMORY_H

#include <stddef.h>

/* A lua_Alloc. It never fails: without memory, or past the limit, it has the watchdog abort. */
void *mcr_script_memory_resize(void *unused, void *memory, size_t old_size, size_t size);

size_t mcr_script_memory_used(void);
void mcr_script_memory_free_all(void);

#endif
