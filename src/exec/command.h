/* Parsed commands and their answers: plain data that every wire protocol shares. */
#ifndef MCR_EXEC_COMMAND_H
#define MCR_EXEC_COMMAND_H

#include "store/cursor.h"

#define MCR_PAIRS_MAX 100000 /* in one reply, and as a LIMIT */
#define MCR_SECONDS_MAX UINT32_MAX

/* The native parser tries the names in this order. */
enum __attribute__((packed)) mcr_op {
    MCR_OP_INC,
    MCR_OP_GET,
    MCR_OP_DEC,
    MCR_OP_SET,
    MCR_OP_ATLEAST,
    MCR_OP_BELOW,
    MCR_OP_ONCE,
    MCR_OP_ECHO,
    MCR_OP_EXPIRE,
    MCR_OP_TTL,
    MCR_OP_KEEP,
    MCR_OP_SUM,
    MCR_OP_COUNT,
    MCR_OP_LIST,
    MCR_OP_GROUP,
    MCR_OP_TOP,
    MCR_OP_DEL,
    MCR_OP_FLUSH,
    MCR_OP_STATS,
    MCR_OPS
};

enum __attribute__((packed)) mcr_status {
    MCR_ANSWER_VALUE,
    MCR_ANSWER_UNSIGNED,
    MCR_ANSWER_MILLISECONDS,
    MCR_ANSWER_KEYS,   /* pairs: a depth, that many levels, a value */
    MCR_ANSWER_GROUPS, /* pairs: a level, a total */
    MCR_ANSWER_STATS,  /* a word for each row of the stats table */
    MCR_NOT_FOUND,
    MCR_WRONG_KIND,
    MCR_OVERFLOW,
    MCR_GUARD_FAILED,
    MCR_SKIPPED,
    MCR_TOO_BIG,
    MCR_INTERNAL_ERROR
};

struct mcr_command {
    struct mcr_cursor cursor; /* the key, or a pattern's lowest levels */
    const mcr_level_t *high;  /* a pattern's highest levels, followed by the key AFTER */
    int64_t number;           /* a VALUE, a lifetime in ms (0 for none), or what to echo */
    uint32_t limit;           /* 0 for none */
    uint8_t after_depth;
    uint8_t group_depth;
    enum mcr_op op;
    bool counter_only; /* anything but a counter at the key is not found */
    bool resumes;      /* runs even after a guard has stopped the commands before it */

    enum mcr_status status;
    uint32_t pair_count;
    union {
        int64_t answer;
        const uint64_t *pairs; /* valid until the next request runs */
    };
};

MCR_INLINE struct mcr_pattern mcr_command_pattern(const struct mcr_command *command)
{
    struct mcr_key low = command->cursor.key;
    return (struct mcr_pattern){low.levels, command->high ? command->high : low.levels, low.depth};
}

enum mcr_command_flag {
    MCR_ON_KEY = 1,
    MCR_ON_PATTERN = 2,
    MCR_WRITES = 4,
    MCR_CREATES = 8,
    MCR_USES_DEADLINE = 16,
    MCR_FLUSHES = 32,
    MCR_FIRST_ONLY = 64,
    MCR_REMOVES = 128
};

struct mcr_context;

/* Sets the command's status and answer. False stops the request. */
typedef bool mcr_handler(struct mcr_context *context, struct mcr_command *command);

struct mcr_command_spec {
    char name[8];
    /* Key, Pattern, Value, Limit, After, Depth, Seconds, Number: a capital if it is required. */
    char arguments[4];
    unsigned flags;
    mcr_handler *run;
    int64_t default_number;
    uint32_t default_limit;
};

extern const struct mcr_command_spec mcr_commands[MCR_OPS];

#endif
