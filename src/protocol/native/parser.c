#include "protocol/native/parser.h"

#include "base/decimal.h"

/* Each step returns false with `at` on the fault, and `code` set if that is not EBS. */
struct parser {
    const char *at;
    mcr_level_t *levels; /* where the next go */
    const char *code;
};

MCR_INLINE bool fail(struct parser *parser, const char *code)
{
    parser->code = code;
    return false;
}

MCR_INLINE bool accept(struct parser *parser, char byte)
{
    if (*parser->at != byte)
        return false;
    parser->at++;
    return true;
}

MCR_INLINE bool read_number(struct parser *parser, uint64_t low, uint64_t high, uint64_t *number)
{
    const char *end = mcr_decimal_read(parser->at, number);
    if (!end || *number < low || *number > high)
        return false;
    parser->at = end;
    return true;
}

MCR_INLINE bool read_value(struct parser *parser, int64_t *value)
{
    bool negative = accept(parser, '-');
    uint64_t magnitude;
    if (!read_number(parser, 0, (uint64_t)MCR_INT_MAX + negative, &magnitude)) {
        parser->at -= negative && mcr_is_digit(*parser->at); /* out of range, from its sign on */
        return false;
    }
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

/* `*stops` has the ends of the next numbers after `start`, so none waits for the one before it. */
MCR_INLINE bool read_level(struct parser *parser, const char *start, uint64_t *stops,
                           mcr_level_t *level)
{
    const char *end = *stops ? start + __builtin_ctzll(*stops) : parser->at;
    size_t digits = (size_t)(end - parser->at);
    *stops &= *stops - 1;
    if (!MCR_LIKELY(digits >= 1 && digits <= 8))
        return read_number(parser, 0, MCR_LEVEL_MAX, level);
    *level = mcr_decimal_fold(mcr_decimal_load(parser->at), (unsigned)digits);
    parser->at = end;
    return true;
}

MCR_INLINE bool read_range(struct parser *parser, mcr_level_t *low, mcr_level_t *high)
{
    *low = 0;
    *high = MCR_LEVEL_MAX;
    if (accept(parser, '*'))
        return true;
    if (!read_number(parser, 0, MCR_LEVEL_MAX, low))
        return false;
    *high = *low;
    if (!accept(parser, '.'))
        return true;
    return accept(parser, '.') && read_number(parser, *low, MCR_LEVEL_MAX, high);
}

/* A key, or with room for `high` a pattern. */
MCR_INLINE bool read_levels(struct parser *parser, struct mcr_key *key, mcr_level_t *high)
{
    mcr_level_t *levels = parser->levels;
    const char *start = parser->at;
    uint64_t stops = mcr_decimal_stops(start);
    unsigned depth = 0;
    for (;; parser->at++) {
        if (high ? !read_range(parser, &levels[depth], &high[depth])
                 : !read_level(parser, start, &stops, &levels[depth]))
            return false;
        depth++;
        if (*parser->at != '-')
            break;
        if (depth == MCR_STORAGE_LEVELS_MAX)
            return fail(parser, "EIS");
    }
    *key = (struct mcr_key){levels, depth};
    parser->levels += depth;
    return true;
}

MCR_INLINE bool read_pattern(struct parser *parser, struct mcr_command *command)
{
    mcr_level_t high[MCR_STORAGE_LEVELS_MAX];
    if (!read_levels(parser, &command->cursor.key, high))
        return false;
    command->high = memcpy(parser->levels, high, command->cursor.key.depth * sizeof *high);
    parser->levels += command->cursor.key.depth;
    return true;
}

MCR_INLINE bool read_argument(struct parser *parser, struct mcr_command *command, char kind)
{
    struct mcr_key after = MCR_NO_KEY;
    uint64_t number = 0;
    bool ok;
    if (kind == 'k')
        return read_levels(parser, &command->cursor.key, NULL);
    switch (kind) {
    case 'v':
        return read_value(parser, &command->number);
    case 'p':
        return read_pattern(parser, command);
    case 'a':
        ok = read_levels(parser, &after, NULL);
        command->after_depth = (uint8_t)after.depth;
        return ok;
    case 'l':
        ok = read_number(parser, 1, MCR_PAIRS_MAX, &number);
        command->limit = (uint32_t)number;
        return ok;
    case 'd':
        ok = read_number(parser, 1, MCR_STORAGE_LEVELS_MAX, &number);
        command->group_depth = (uint8_t)number;
        return ok;
    case 's':
        ok = read_number(parser, 1, MCR_SECONDS_MAX, &number);
        command->number = (int64_t)(number * 1000);
        return ok;
    default:
        ok = read_number(parser, 0, UINT64_MAX, &number);
        command->number = (int64_t)number;
        return ok;
    }
}

/* A name is shorter than a word, so it is compared as one. MCR_OPS if it is unknown. */
MCR_INLINE enum mcr_op read_name(struct parser *parser)
{
    uint64_t word = mcr_load64(parser->at);
    for (unsigned op = 0; op < MCR_OPS; op++) {
        uint64_t name = mcr_load64(mcr_commands[op].name);
        unsigned length = howmany(mcr_bit_width(name), 8);
        if ((word & mcr_mask(8 * length)) == name && (uint8_t)(parser->at[length] - 'a') >= 26) {
            parser->at += length;
            return (enum mcr_op)op;
        }
    }
    return MCR_OPS;
}

MCR_INLINE bool read_command(struct parser *parser, struct mcr_batch *batch, const char *line)
{
    const char *start = parser->at;
    enum mcr_op op = read_name(parser);
    if (op == MCR_OPS || (mcr_commands[op].flags & MCR_FIRST_ONLY && start != line)) {
        parser->at = start;
        return fail(parser, "EBC");
    }
    struct mcr_command *command = mcr_batch_add(batch, op);
    const char *kinds = mcr_commands[op].arguments;
    for (const char *kind = kinds; *kind; kind++) {
        if (!accept(parser, ' '))
            return *kind >= 'a' || fail(parser, kind == kinds ? "ECS" : "EBS");
        if (!read_argument(parser, command, (char)(*kind | ('a' - 'A'))))
            return false;
    }
    return true;
}

struct mcr_syntax_error mcr_native_parse(struct mcr_batch *batch, const char *line, size_t length)
{
    struct parser parser = {line, batch->levels_end, "EBS"};
    struct mcr_batch grown = *batch;
    const char *end = line + length;
    while (read_command(&parser, &grown, line) && (parser.at == end || accept(&parser, ';'))) {
        if (parser.at == end) {
            batch->count = grown.count;
            batch->levels_end = parser.levels;
            return (struct mcr_syntax_error){NULL, 0};
        }
    }
    return (struct mcr_syntax_error){parser.code, (size_t)(parser.at - line)};
}
