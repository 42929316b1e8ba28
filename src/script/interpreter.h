/* The Lua state, and the scripts that are compiled in it. */
#ifndef MCR_SCRIPT_INTERPRETER_H
#define MCR_SCRIPT_INTERPRETER_H

#include "script/script.h"

/* A source, and its function if that is in the present state. */
struct mcr_program {
    const char *source;
    size_t length;
    uint64_t generation; /* of the state that has the function; 0 for none */
    int function;        /* its place in the registry */
};

MCR_CHECKED enum mcr_script_end mcr_interpreter_compile(struct mcr_program *program);
void mcr_interpreter_forget(struct mcr_program *program);

/* As mcr_script_run. */
MCR_CHECKED enum mcr_script_end mcr_interpreter_run(struct mcr_program *program,
                                                    struct mcr_script_host *host,
                                                    const struct mcr_script_value *strings,
                                                    size_t count, size_t key_count);

/* Frees the state. The next script starts another. */
void mcr_interpreter_end(void);

#endif
