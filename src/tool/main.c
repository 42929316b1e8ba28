/* memcounter-tool: works on data files, and moves data out of or into a running daemon. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "config.h"
#include "tool/tool.h"

enum {
    EXIT_USAGE = 2,
    EXIT_OMISSION = 3
};

static int success_status = EXIT_SUCCESS;

static const struct action {
    const char *name;
    const char *arguments;
    int required_count;
    int optional_count;
    const char *help;
    mcr_tool_action *run;
} actions[] = {
    {.name = "check",
     .arguments = "FILE",
     .required_count = 1,
     .help = "read a data file and its journals as the daemon would",
     .run = mcr_tool_check},
    {.name = "dump",
     .arguments = "FILE",
     .required_count = 1,
     .help = "print them as requests that rebuild the data",
     .run = mcr_tool_dump},
    {.name = "usage",
     .arguments = "FILE DEPTH",
     .required_count = 2,
     .help = "show which branches of that depth hold the counters and the memory",
     .run = mcr_tool_usage},
    {.name = "backup",
     .arguments = "HOST:PORT NEW [PASSWORD-FILE]",
     .required_count = 2,
     .optional_count = 1,
     .help = "copy the data of a running daemon into NEW",
     .run = mcr_tool_backup},
    {.name = "restore",
     .arguments = "BACKUP FILE",
     .required_count = 2,
     .help = "put a backup in FILE's place, and set the old files aside",
     .run = mcr_tool_restore},
    {.name = "salvage",
     .arguments = "FILE NEW",
     .required_count = 2,
     .help = "copy what is readable into NEW, and say what is lost",
     .run = mcr_tool_salvage},
    {.name = "import",
     .arguments = "REDIS MEMCOUNTER PATTERN",
     .required_count = 3,
     .help = "copy counters from a Redis to a memcounter's Redis port, each HOST:PORT[/DB]",
     .run = mcr_tool_import},
};

static void print_usage(FILE *stream)
{
    (void)fputs("Usage: memcounter-tool ACTION ...\nWorks on memcounter's files.\n\n", stream);
    for (size_t i = 0; i < MCR_COUNT(actions); i++)
        (void)fprintf(stream, "  %s %s\n      %s\n", actions[i].name, actions[i].arguments,
                      actions[i].help);
}

void mcr_tool_note_omission(void)
{
    success_status = EXIT_OMISSION;
}

static int perform(const struct action *action, char **arguments)
{
    struct mcr_error error;
    struct mcr_load load = {
        .store = mcr_store_create(), .error = &error, .on_progress = mcr_progress_show};
    bool ok = action->run(&load, arguments) &&
              (fflush(stdout) == 0 || MCR_FAIL(&error, "cannot write the output: %m"));
    mcr_progress_clear();
    mcr_store_destroy(load.store);
    if (!ok)
        mcr_log(LOG_ERR, "%s", error.text);
    return ok ? success_status : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (const struct action *action = actions; action < actions + MCR_COUNT(actions); action++) {
        int extra = argc - 2 - action->required_count;
        if (strcmp(name, action->name) == 0 && extra >= 0 && extra <= action->optional_count)
            return perform(action, argv + 2);
    }
    if (strcmp(name, "-v") == 0 || strcmp(name, "--version") == 0)
        return puts("memcounter-tool " PACKAGE_VERSION) < 0;
    bool wants_help = strcmp(name, "-h") == 0 || strcmp(name, "--help") == 0;
    print_usage(wants_help ? stdout : stderr);
    return wants_help ? EXIT_SUCCESS : EXIT_USAGE;
}
