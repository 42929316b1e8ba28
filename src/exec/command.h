/* Parsed commands and their answers: plain data that every wire protocol shares. */
#ifndef MCR_EXEC_COMMAND_H
#define MCR_EXEC_COMMAND_H

#include "store/naming.h"

#define MCR_PAIRS_MAX 100000                  /* in one reply, and as a LIMIT */
#define MCR_PAIR_NAMES_MAX ((size_t)32 << 20) /* the bytes of the names in one reply */
#define MCR_SKETCH_LEVELS 2                   /* that a sketch takes under its key */
#define MCR_SECONDS_MAX UINT32_MAX

/* The native parser tries the names in this order. */
enum __attribute__((packed)) mcr_op {
    MCR_OP_INC,
    MCR_OP_GET,
    MCR_OP_DEC,
    MCR_OP_SET,
    MCR_OP_ADD,
    MCR_OP_PUT,
    MCR_OP_SEE,
    MCR_OP_RATE,
    MCR_OP_ATLEAST,
    MCR_OP_BELOW,
    MCR_OP_ONCE,
    MCR_OP_ECHO,
    MCR_OP_EXPIRE,
    MCR_OP_MAX,
    MCR_OP_MIN,
    MCR_OP_TTL,
    MCR_OP_KEEP,
    MCR_OP_SUM,
    MCR_OP_COUNT,
    MCR_OP_LIST,
    MCR_OP_GROUP,
    MCR_OP_TOP,
    MCR_OP_RANK,
    MCR_OP_DISTINCT,
    MCR_OP_UNIQUES,
    MCR_OP_SKETCH,
    MCR_OP_INDEX,
    MCR_OP_UNINDEX,
    MCR_OP_INDEXED,
    MCR_OP_DEL,
    MCR_OP_FLUSH,
    MCR_OP_FREEZE,
    MCR_OP_UNFREEZE,
    MCR_OP_BUCKETS,
    MCR_OP_BUCKET,
    MCR_OP_STATS,
    MCR_OP_SUM_ATLEAST, /* the parser comes to these by way of their forms for a key */
    MCR_OP_SUM_BELOW,
    /* These never run. They tell admission what a procedure may do to a key. */
    MCR_OP_REPLACE,    /* it gives a deadline too, unless its `number` is 0 */
    MCR_OP_SET_MEMBER, /* it may mark the branch as a sorted set too */
    MCR_OP_GLANCE,     /* a quick read that depends on all that is under its key, or its owner's */
    MCR_OP_RETIME,
    MCR_OP_REMOVE,
    MCR_OPS
};

enum __attribute__((packed)) mcr_status {
    MCR_ANSWER_VALUE,
    MCR_ANSWER_DECIMAL, /* a value with a fraction */
    MCR_ANSWER_UNSIGNED,
    MCR_ANSWER_MILLISECONDS,
    MCR_ANSWER_KEYS,  /* pairs: see mcr_pair_next */
    MCR_ANSWER_STATS, /* a word for each row of the stats table */
    MCR_NOT_FOUND,
    MCR_WRONG_KIND,
    MCR_OVERFLOW,
    MCR_GUARD_FAILED,
    MCR_SKIPPED,
    MCR_TOO_BIG,
    MCR_INTERNAL_ERROR
};

/* In a pair, a level that is a name holds the address of one of these. */
struct mcr_pair_name {
    uint16_t length;
    char text[];
};

MCR_INLINE struct mcr_name mcr_pair_name(mcr_level_t level)
{
    const struct mcr_pair_name *name = (const struct mcr_pair_name *)(uintptr_t)level;
    return (struct mcr_name){name->text, name->length};
}

struct mcr_pair {
    struct mcr_key key;
    struct mcr_amount value;
};

/* The words of a pair: the key's shape, its levels, the value's whole part and its fraction. */
#define MCR_PAIR_WORDS(depth) ((depth) + 3)

/* Reads a pair, and moves past it. */
MCR_INLINE struct mcr_pair mcr_pair_next(const uint64_t **at)
{
    struct mcr_key key = mcr_key_of_shape(*at + 1, **at);
    *at += MCR_PAIR_WORDS(key.depth);
    return (struct mcr_pair){key, {(int64_t)(*at)[-2], (*at)[-1]}};
}

struct mcr_command {
    struct mcr_cursor cursor; /* the key, or a pattern's lowest levels */
    const mcr_level_t *high;  /* a pattern's highest levels, followed by AFTER or rank's LEVEL */
    int64_t number; /* a VALUE, a lifetime in ms (0 for none), what to echo, or rate's LIMIT */
    union {
        uint64_t fraction; /* of an AMOUNT, whose whole part is `number` */
        int64_t cost;      /* rate's COST */
        uint64_t skip;     /* top's SKIP */
    };
    uint32_t limit;        /* a LIMIT (0 for none), or rate's SECONDS */
    mcr_level_set_t stars; /* of a pattern */
    mcr_level_set_t after_names;
    uint8_t after_depth;
    uint8_t group_depth;
    uint8_t owner_depth; /* of a hash or sketch above its key, if all that is there matters */
    enum mcr_op op;
    bool repeats_key; /* it shares the levels of the command before it */

    enum mcr_status status;
    uint32_t pair_count;
    union {
        int64_t answer;
        const uint64_t *pairs; /* valid until the next request runs */
    };
    uint64_t answer_fraction; /* set only with MCR_ANSWER_DECIMAL */
};

MCR_INLINE struct mcr_amount mcr_command_amount(const struct mcr_command *command)
{
    return (struct mcr_amount){command->number, command->fraction};
}

/* For MCR_ANSWER_VALUE and MCR_ANSWER_DECIMAL. */
MCR_INLINE struct mcr_amount mcr_command_answer(const struct mcr_command *command)
{
    return (struct mcr_amount){
        command->answer, command->status == MCR_ANSWER_DECIMAL ? command->answer_fraction : 0};
}

/* Its pattern, or its key as one. The ids of its names may be out of date. */
MCR_INLINE struct mcr_pattern mcr_command_pattern(const struct mcr_command *command)
{
    struct mcr_pattern pattern = mcr_key_pattern(command->cursor.key);
    if (command->high) {
        pattern.high = command->high;
        pattern.stars = command->stars;
    }
    pattern.bounds = command->cursor.spellings;
    pattern.bounds_depth = pattern.depth;
    return pattern;
}

/* The same, with the ids that its names have now. */
MCR_INLINE struct mcr_pattern mcr_command_resolve(struct mcr_store *store,
                                                  struct mcr_command *command)
{
    struct mcr_pattern pattern = mcr_command_pattern(command);
    if (pattern.names && command->high)
        mcr_store_resolve_pattern(store, pattern);
    else if (pattern.names)
        mcr_store_resolve(store, &command->cursor);
    return pattern;
}

/* Whether it deletes one whole counter or branch, which is quick and is located as a key is. */
MCR_INLINE bool mcr_command_removes_key(const struct mcr_command *command)
{
    return command->op == MCR_OP_DEL && !command->high && command->limit == 0;
}

/* Whether it counts what is under one key. A procedure that reads a whole hash declares this. */
MCR_INLINE bool mcr_command_counts_key(const struct mcr_command *command)
{
    return command->op == MCR_OP_COUNT && !command->high && command->cursor.key.depth > 0;
}

/* The key that follows its pattern, which may have no levels. */
MCR_INLINE struct mcr_cursor mcr_command_after(const struct mcr_command *command)
{
    size_t depth = command->cursor.key.depth;
    if (command->after_depth == 0)
        return (struct mcr_cursor){.key = MCR_NO_KEY};
    return (struct mcr_cursor){
        .key = {command->high + depth, command->after_depth, command->after_names},
        .spellings = command->cursor.spellings + 2 * depth};
}

enum mcr_command_flag {
    MCR_ON_KEY = 1,
    MCR_ON_PATTERN = 2,
    MCR_WRITES = 4,
    MCR_CREATES = 8,
    MCR_USES_DEADLINE = 16,
    MCR_FLUSHES = 32,
    MCR_FIRST_ONLY = 64,
    MCR_REMOVES = 128,
    MCR_FREEZES = 1024,
    MCR_SEES_UNDER_KEY = 2048,
    /* These are of no command, but of a request whose script does more than it declares. */
    MCR_MAY_READ = 256,
    MCR_MAY_WRITE = 512
};

struct mcr_context;

/* Sets the command's status and answer. False stops the request. */
typedef bool mcr_handler(struct mcr_context *context, struct mcr_command *command);

struct mcr_command_spec {
    char name[9];
    /*
     * A letter for each, a capital if it is required: Key, Pattern, Either of those, Value, Limit,
     * After, Depth, Seconds, Number, Group's level, Member, an amount with a Fraction, the places
     * to Jump, an Order, and rate's Tokens, Window and Cost.
     */
    char arguments[5];
    enum mcr_op on_pattern; /* what it becomes if Either is a pattern */
    unsigned flags;
    uint32_t default_limit;
    int64_t default_number;
    mcr_handler *run;
};

extern const struct mcr_command_spec mcr_commands[MCR_OPS];

#endif
