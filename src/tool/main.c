/* memcounter-tool: works on data files while no daemon does. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "config.h"
#include "tool/tool.h"

enum {
    EXIT_USAGE = 2
};

static const struct action {
    const char *name;
    int argument_count;
    const char *arguments;
    const char *help;
    mcr_tool_action *run;
    int optional_count; /* of the arguments, at their end */
} actions[] = {
    {"check", 1, "FILE", "read a data file and its journals as the daemon would", mcr_tool_check,
     0},
    {"dump", 1, "FILE", "print them as requests that rebuild the data", mcr_tool_dump, 0},
    {"usage", 2, "FILE DEPTH", "show which branches of that depth hold the counters and the memory",
     mcr_tool_usage, 0},
    {"backup", 3, "HOST:PORT NEW [PASSWORD-FILE]", "copy the data of a running daemon into NEW",
     mcr_tool_backup, 1},
    {"restore", 2, "BACKUP FILE", "put a backup in FILE's place, and set the old files aside",
     mcr_tool_restore, 0},
    {"salvage", 2, "FILE NEW", "copy what is readable into NEW, and say what is lost",
     mcr_tool_salvage, 0},
};

static void print_usage(FILE *stream)
{
    (void)fputs("Usage: memcounter-tool ACTION ...\nWorks on memcounter's files.\n\n", stream);
    for (size_t i = 0; i < MCR_COUNT(actions); i++)
        (void)fprintf(stream, "  %s %s\n      %s\n", actions[i].name, actions[i].arguments,
                      actions[i].help);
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
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < MCR_COUNT(actions); i++)
        if (strcmp(name, actions[i].name) == 0 && argc - 2 <= actions[i].argument_count &&
            argc - 2 >= actions[i].argument_count - actions[i].optional_count)
            return perform(&actions[i], argv + 2);
    if (strcmp(name, "-v") == 0 || strcmp(name, "--version") == 0)
        return puts("memcounter-tool " PACKAGE_VERSION) < 0;
    bool wants_help = strcmp(name, "-h") == 0 || strcmp(name, "--help") == 0;
    print_usage(wants_help ? stdout : stderr);
    return wants_help ? EXIT_SUCCESS : EXIT_USAGE;
}
