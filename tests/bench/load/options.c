#include "options.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int64_t parse_number(const char *name, const char *text, int64_t least)
{
    char *end = NULL;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || number < least)
        errx(2, "%s: \"%s\" is not a number in range", name, text);
    return number;
}

static int parse_choice(const char *name, const char *text, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0)
            return i;
    errx(2, "unknown %s \"%s\"", name, text);
}

static void set_number(struct options *options, const char *name, const char *text)
{
    const struct {
        const char *name;
        int64_t *field;
        int64_t least;
    } numbers[] = {
        {"port", &options->port, 1},
        {"connections", &options->connections, 1},
        {"reconnect", &options->reconnect, 0},
        {"wait", &options->wait, 0},
        {"batch", &options->batch, 1},
        {"counters", &options->counters, 1},
        {"numbered", &options->numbered, 0},
        {"first", &options->first, 0},
        {"seed", &options->seed, 0},
        {"low", &options->low, INT64_MIN / 2},
        {"high", &options->high, INT64_MIN / 2},
        {"deadline", &options->deadline, 0},
        {"witnesses", &options->witnesses, 0},
        {"operations", &options->operations, 1},
        {"milliseconds", &options->milliseconds, 1},
        {"rate", &options->rate, 0},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        if (strcmp(name, numbers[i].name) == 0) {
            *numbers[i].field = parse_number(name, text, numbers[i].least);
            return;
        }
    }
    errx(2, "unknown option \"%s\"", name);
}

static void set(struct options *options, const char *name, const char *text)
{
    static const char *const protocols[] = {"native", "redis", "print", NULL};
    static const char *const orders[] = {"random", "skewed", "sequential", "shuffled", NULL};

    if (strcmp(name, "socket") == 0)
        options->socket = text;
    else if (strcmp(name, "command") == 0)
        options->command = text;
    else if (strcmp(name, "shape") == 0)
        options->shape = shape_find(text);
    else if (strcmp(name, "protocol") == 0)
        options->protocol = (enum protocol)parse_choice(name, text, protocols);
    else if (strcmp(name, "order") == 0)
        options->order = (enum order)parse_choice(name, text, orders);
    else
        set_number(options, name, text);
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {
        .connections = 50,
        .command = "inc %k",
        .batch = 64,
        .shape = shape_find("dense"),
        .counters = 500000,
        .low = 1,
        .high = 1,
        .operations = INT64_MAX,
        .milliseconds = 1000,
    };
    for (int i = 1; i < argc; i++) {
        char *equals = strchr(argv[i], '=');
        if (!equals)
            errx(2, "\"%s\" is not NAME=VALUE", argv[i]);
        *equals = '\0';
        set(&options, argv[i], equals + 1);
    }
    if (!options.shape)
        errx(2, "unknown shape");
    if (options.high < options.low)
        errx(2, "high is below low");
    if (!options.port && !options.socket && options.protocol != PROTOCOL_PRINT)
        errx(2, "give port=PORT or socket=PATH");
    return options;
}
