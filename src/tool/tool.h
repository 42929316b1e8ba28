/* The tool's actions. Each takes the arguments after its name. */
#ifndef MCR_TOOL_TOOL_H
#define MCR_TOOL_TOOL_H

#include "disk/directory.h"
#include "disk/load/load.h"

/* `load` has an empty store, and takes the error. */
typedef bool mcr_tool_action(struct mcr_load *load, char **arguments);

mcr_tool_action mcr_tool_backup, mcr_tool_check, mcr_tool_dump, mcr_tool_import, mcr_tool_restore,
    mcr_tool_salvage, mcr_tool_usage;

/* For an action that succeeds but has left something out: the exit status will say so. */
void mcr_tool_note_omission(void);

/* Loads a data file with its journals, and fails if there is neither. It takes no lock. */
MCR_CHECKED bool mcr_tool_load(struct mcr_load *load, const char *path);

/* Locks the directory for a data file, and fails if that or a journal of it exists already. */
MCR_CHECKED bool mcr_tool_lock_new(struct mcr_directory *directory, const char *path,
                                   struct mcr_error *error);

/* Shows progress if standard error is a terminal, once the work has taken a moment. */
void mcr_progress_show(void *context, const char *what, uint64_t done, uint64_t total);
void mcr_progress_clear(void);

#endif
