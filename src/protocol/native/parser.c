#include "protocol/native/parser.h"

#include "base/decimal.h"
#include "exec/sketch/sketch.h"
#include "protocol/native/quoted.h"
#include "store/indexes/sorted.h"
#include "store/spelling.h"

/* Each step returns false with `at` on the fault, and `code` set if that is not EBS. */
struct parser {
    const char *at;
    const char *end; /* of the line */
    struct mcr_batch *batch;
    const char *code;
    struct mcr_parameters *parameters; /* NULL if the line may have none */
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

MCR_INLINE bool is_at_parameter(const struct parser *parser)
{
    return parser->parameters && *parser->at == '$';
}

/* Each `find` is at a `$`. It returns the parameter's end, or NULL if that is of no use. */

static const char *find_parameter(struct mcr_parameters *parameters, const char *at,
                                  struct mcr_name *text)
{
    uint64_t nth;
    const char *end = mcr_decimal_read(at + 1, &nth);
    parameters->are_used = true;
    if (!end || nth < 1 || nth > parameters->count)
        return NULL;
    *text = parameters->values[nth - 1];
    return text->length <= MCR_NAME_SIZE_MAX ? end : NULL;
}

/* Copies it to where a non-digit and padding follow it, as they follow a number in the line. */
static const char *find_number(struct mcr_parameters *parameters, const char *at, uint64_t *number)
{
    struct mcr_name text;
    char room[MCR_NAME_SIZE_MAX + MCR_PADDING];
    const char *end = find_parameter(parameters, at, &text);
    if (!end)
        return NULL;
    mcr_store64(mempcpy(room, text.text, text.length), 0);
    return mcr_decimal_read(room, number) == room + text.length ? end : NULL;
}

MCR_INLINE bool move_to(struct parser *parser, const char *end)
{
    parser->at = end ? end : parser->at;
    return end != NULL;
}

MCR_INLINE bool read_number(struct parser *parser, uint64_t low, uint64_t high, uint64_t *number)
{
    const char *end = is_at_parameter(parser) ? find_number(parser->parameters, parser->at, number)
                                              : mcr_decimal_read(parser->at, number);
    return end && *number >= low && *number <= high && move_to(parser, end);
}

/* `wants_whole` refuses a point. */
static const char *find_amount(struct mcr_parameters *parameters, const char *at, bool wants_whole,
                               struct mcr_amount *amount)
{
    struct mcr_name text;
    const char *end = find_parameter(parameters, at, &text);
    if (!end || (wants_whole && memchr(text.text, '.', text.length)))
        return NULL;
    const char *text_end = text.text + text.length;
    return mcr_amount_read(&text.text, text_end, amount) && text.text == text_end ? end : NULL;
}

static bool read_amount(struct parser *parser, struct mcr_command *command)
{
    struct mcr_amount amount = {0};
    bool ok = is_at_parameter(parser)
                  ? move_to(parser, find_amount(parser->parameters, parser->at, false, &amount))
                  : mcr_amount_read(&parser->at, parser->end, &amount);
    command->number = amount.whole;
    command->fraction = amount.fraction;
    return ok;
}

MCR_INLINE bool read_value(struct parser *parser, int64_t *value)
{
    if (is_at_parameter(parser)) {
        struct mcr_amount amount = {0};
        bool ok = move_to(parser, find_amount(parser->parameters, parser->at, true, &amount));
        *value = amount.whole;
        return ok;
    }
    bool negative = accept(parser, '-');
    uint64_t magnitude;
    if (is_at_parameter(parser) ||
        !read_number(parser, 0, (uint64_t)MCR_INT_MAX + negative, &magnitude)) {
        parser->at -= negative && mcr_is_digit(*parser->at); /* out of range, from its sign on */
        return false;
    }
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

MCR_INLINE bool is_at_text(const struct parser *parser)
{
    return *parser->at == '"' || is_at_parameter(parser);
}

/* At an opening quote, or a parameter. */
MCR_INLINE bool read_text(struct parser *parser, struct mcr_name *text)
{
    if (is_at_parameter(parser))
        return move_to(parser, find_parameter(parser->parameters, parser->at, text));
    if (MCR_LIKELY(mcr_quoted_read_plain(&parser->at, text)))
        return true;
    char room[MCR_NAME_SIZE_MAX];
    const char *at = parser->at;
    bool is_sound = mcr_quoted_read(&at, room, &text->length);
    parser->at = at;
    if (!is_sound)
        return false;
    *text = mcr_batch_keep(parser->batch, (struct mcr_name){room, text->length});
    return text->text || fail(parser, "EIN");
}

/* Makes a text the next level of a key: the number that it spells, or else a name. */
MCR_INLINE void take_text(struct mcr_name text, mcr_level_t *level, struct mcr_key *key)
{
    if (text.length > 0 && mcr_is_digit(text.text[0]) && mcr_text_is_number(text, level))
        return;
    *level = MCR_NO_NAME;
    key->names |= mcr_set_of(key->depth);
}

MCR_INLINE bool is_at_name(const struct parser *parser, unsigned level)
{
    return is_at_text(parser) && level < MCR_NAMED_LEVELS_MAX;
}

MCR_INLINE bool read_level(struct parser *parser, struct mcr_key *key)
{
    mcr_level_t *level = &parser->batch->levels_end[key->depth];
    if (!is_at_name(parser, key->depth))
        return read_number(parser, 0, MCR_LEVEL_MAX, level);
    struct mcr_name *text = mcr_batch_spelling(parser->batch, level);
    if (!read_text(parser, text))
        return false;
    take_text(*text, level, key);
    return true;
}

/*
 * Reads the levels of up to eight digits with which a key starts. Their ends are found all at once,
 * so that none waits for the one before it. True if they are the whole key.
 */
MCR_INLINE bool read_short_numbers(struct parser *parser, struct mcr_key *key)
{
    const char *start = parser->at;
    mcr_level_t *levels = parser->batch->levels_end;
    for (uint64_t ends = mcr_decimal_stops(start); ends; ends &= ends - 1) {
        const char *end = start + (unsigned)__builtin_ctzll(ends);
        size_t digits = (size_t)(end - parser->at);
        if (digits < 1 || digits > 8 || key->depth == MCR_STORAGE_LEVELS_MAX - 1)
            break;
        levels[key->depth++] = mcr_decimal_fold(mcr_decimal_load(parser->at), (unsigned)digits);
        parser->at = end;
        if (!accept(parser, '-'))
            return true;
    }
    return false;
}

/* After a level. Sets `*is_last` if no dash follows. False if that would start one too many. */
MCR_INLINE bool end_level(struct parser *parser, struct mcr_key *key, bool *is_last)
{
    key->depth++;
    if (*parser->at == '-' && key->depth == MCR_STORAGE_LEVELS_MAX)
        return fail(parser, "EIS");
    *is_last = !accept(parser, '-');
    return true;
}

MCR_INLINE bool read_key(struct parser *parser, struct mcr_key *result)
{
    struct mcr_key key = {parser->batch->levels_end, 0, 0};
    for (bool is_last = *parser->at != '"' && read_short_numbers(parser, &key); !is_last;)
        if (!read_level(parser, &key) || !end_level(parser, &key, &is_last))
            return false;
    parser->batch->levels_end += key.depth;
    *result = key;
    return true;
}

/* A pattern's upper bounds. They go after its lower ones, when it is known how many those are. */
struct upper {
    mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
    struct mcr_name texts[MCR_STORAGE_LEVELS_MAX];
};

static bool read_names(struct parser *parser, struct mcr_key *key, struct upper *upper)
{
    mcr_level_t *low = &parser->batch->levels_end[key->depth];
    struct mcr_name *first = mcr_batch_spelling(parser->batch, low);
    struct mcr_name *last = &upper->texts[key->depth];
    if (!read_text(parser, first))
        return false;
    if (*parser->at != '*' && *parser->at != '.') {
        take_text(*first, low, key);
        upper->levels[key->depth] = *low;
        return true;
    }
    key->names |= mcr_set_of(key->depth);
    if (accept(parser, '*'))
        return true;
    parser->at++;
    if (!accept(parser, '.') || !is_at_text(parser))
        return false;
    const char *second = parser->at;
    if (!read_text(parser, last))
        return false;
    if (mcr_name_compare(*first, *last) <= 0)
        return true;
    parser->at = second;
    return false;
}

/* Whether a range starts with a parameter that is a number. */
static bool is_at_range_of_numbers(const struct parser *parser)
{
    struct mcr_name text;
    mcr_level_t number;
    const char *end =
        is_at_parameter(parser) ? find_parameter(parser->parameters, parser->at, &text) : NULL;
    return end && *end == '.' && mcr_text_is_number(text, &number);
}

static bool read_range(struct parser *parser, struct mcr_command *command, struct upper *upper)
{
    struct mcr_key *key = &command->cursor.key;
    mcr_level_t *low = &parser->batch->levels_end[key->depth];
    mcr_level_t *high = &upper->levels[key->depth];
    *low = 0;
    *high = MCR_LEVEL_MAX;
    upper->texts[key->depth] = (struct mcr_name){NULL, 0};
    if (accept(parser, '*')) {
        command->stars |= mcr_set_of(key->depth);
        return true;
    }
    if (is_at_name(parser, key->depth) && !is_at_range_of_numbers(parser))
        return read_names(parser, key, upper);
    if (!read_number(parser, 0, MCR_LEVEL_MAX, low))
        return false;
    *high = *low;
    if (!accept(parser, '.'))
        return true;
    return accept(parser, '.') && read_number(parser, *low, MCR_LEVEL_MAX, high);
}

static bool read_pattern(struct parser *parser, struct mcr_command *command)
{
    struct upper upper;
    struct mcr_key *key = &command->cursor.key;
    *key = (struct mcr_key){parser->batch->levels_end, 0, 0};
    command->stars = 0;
    for (bool is_last = false; !is_last;)
        if (!read_range(parser, command, &upper) || !end_level(parser, key, &is_last))
            return false;
    mcr_level_t *high = parser->batch->levels_end + key->depth;
    command->high = memcpy(high, upper.levels, key->depth * sizeof *high);
    if (key->names)
        memcpy(mcr_batch_spelling(parser->batch, high), upper.texts,
               key->depth * sizeof *upper.texts);
    parser->batch->levels_end = high + key->depth;
    struct mcr_pattern pattern = mcr_command_pattern(command);
    if (command->op == MCR_OP_DEL && mcr_pattern_is_key(&pattern))
        command->high = NULL;
    return true;
}

static bool read_key_or_pattern(struct parser *parser, struct mcr_command *command)
{
    struct parser start = *parser;
    mcr_level_t *levels_end = parser->batch->levels_end;
    size_t texts_used = parser->batch->texts_used;
    if (read_key(parser, &command->cursor.key) && *parser->at != '*' && *parser->at != '.')
        return true;
    *parser = start;
    parser->batch->levels_end = levels_end;
    parser->batch->texts_used = texts_used;
    if (command->op != MCR_OP_DEL)
        command->op = mcr_commands[command->op].on_pattern;
    return read_pattern(parser, command);
}

/* A number is the same member as its shortest spelling. */
static bool read_member(struct parser *parser, struct mcr_command *command)
{
    char room[MCR_NAME_SIZE_MAX];
    struct mcr_name member = {room, 0};
    uint64_t number;
    if (is_at_parameter(parser)) {
        if (!read_text(parser, &member))
            return false;
    } else if (*parser->at == '"') {
        if (!mcr_quoted_read_plain(&parser->at, &member) &&
            !mcr_quoted_read(&parser->at, room, &member.length))
            return false;
    } else if (read_number(parser, 0, MCR_LEVEL_MAX, &number)) {
        member.length = (size_t)(mcr_decimal_write(room, number) - room);
    } else {
        return false;
    }
    mcr_sketch_aim(parser->batch, command, mcr_sketch_word_of(member));
    return true;
}

/* Reads a key, or with `is_one_level` only that much, to follow the command's pattern. */
static bool read_after(struct parser *parser, struct mcr_command *command, bool is_one_level)
{
    struct mcr_key after = {parser->batch->levels_end, 0, 0};
    if (is_one_level ? !read_level(parser, &after) : !read_key(parser, &after))
        return false;
    if (is_one_level) {
        after.depth = 1;
        parser->batch->levels_end++;
    }
    command->after_depth = (uint8_t)after.depth;
    command->after_names = after.names;
    return true;
}

/* The arguments that are rarer than a key and a value. */
__attribute__((noinline)) static bool read_other(struct parser *parser, struct mcr_command *command,
                                                 char kind)
{
    uint64_t number = 0;
    bool ok;
    switch (kind) {
    case 'p':
        return command->op == MCR_OP_DEL ? read_key_or_pattern(parser, command)
                                         : read_pattern(parser, command);
    case 'e':
        return read_key_or_pattern(parser, command);
    case 'm':
        return read_member(parser, command);
    case 'f':
        return read_amount(parser, command);
    case 'j':
        return read_number(parser, 0, UINT64_MAX, &command->skip);
    case 'a':
    case 'g':
        return read_after(parser, command, kind == 'g');
    case 'l':
    case 'w':
        ok = read_number(parser, 1, kind == 'l' ? MCR_PAIRS_MAX : MCR_SECONDS_MAX, &number);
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
    case 'o':
        ok = read_number(parser, MCR_INDEXED, MCR_SORTED_SET, &number);
        command->number = (int64_t)number;
        return ok;
    case 't':
        ok = read_number(parser, 1, MCR_INT_MAX, &number);
        command->number = (int64_t)number;
        command->cost = 1;
        return ok;
    case 'c':
        ok = read_number(parser, 0, MCR_INT_MAX, &number);
        command->cost = (int64_t)number;
        return ok;
    default:
        ok = read_number(parser, 0, UINT64_MAX, &number);
        command->number = (int64_t)number;
        return ok;
    }
}

MCR_INLINE bool read_argument(struct parser *parser, struct mcr_command *command, char kind)
{
    if (kind == 'k')
        return read_key(parser, &command->cursor.key);
    if (kind == 'v')
        return read_value(parser, &command->number);
    /* Through a copy, so that the parser of the common path can stay in registers. */
    struct mcr_batch batch = *parser->batch;
    struct parser copy = {parser->at, parser->end, &batch, parser->code, parser->parameters};
    bool ok = read_other(&copy, command, kind);
    *parser->batch = batch;
    parser->at = copy.at;
    parser->code = copy.code;
    return ok;
}

/* A command's name is no longer than a word, so it is compared as one. MCR_OPS if it is unknown. */
MCR_INLINE enum mcr_op read_op(struct parser *parser)
{
    uint64_t word = mcr_load64(parser->at);
    for (unsigned op = 0; op <= MCR_OP_STATS; op++) {
        uint64_t name = mcr_load64(mcr_commands[op].name);
        if ((uint16_t)name != (uint16_t)word)
            continue;
        unsigned length = howmany(mcr_bit_width(name), 8);
        if ((word & mcr_mask(8 * length)) == name && (uint8_t)(parser->at[length] - 'a') >= 26) {
            parser->at += length;
            return (enum mcr_op)op;
        }
    }
    return MCR_OPS;
}

MCR_INLINE struct mcr_command *add_command(struct parser *parser, enum mcr_op op)
{
    struct mcr_command *command = mcr_batch_add(parser->batch, op);
    command->cursor.spellings = mcr_batch_spelling(parser->batch, parser->batch->levels_end);
    return command;
}

MCR_INLINE bool read_command(struct parser *parser, const char *line)
{
    const char *start = parser->at;
    enum mcr_op op = read_op(parser);
    if (op == MCR_OPS || (mcr_commands[op].flags & MCR_FIRST_ONLY && start != line)) {
        parser->at = start;
        return fail(parser, "EBC");
    }
    struct mcr_command *command = add_command(parser, op);
    const char *kinds = mcr_commands[op].arguments;
    for (const char *kind = kinds; *kind; kind++) {
        if (!accept(parser, ' '))
            return *kind >= 'a' || fail(parser, kind == kinds ? "ECS" : "EBS");
        if (!read_argument(parser, command, (char)(*kind | ('a' - 'A'))))
            return false;
    }
    return true;
}

/* The same for `inc`. It is by far the commonest, and quicker to read without the table. */
MCR_INLINE bool read_increment(struct parser *parser)
{
    struct mcr_command *command = add_command(parser, MCR_OP_INC);
    parser->at += strlen("inc ");
    return read_key(parser, &command->cursor.key) &&
           (!accept(parser, ' ') || read_value(parser, &command->number));
}

MCR_INLINE struct mcr_syntax_error parse(struct mcr_batch *batch, const char *line, size_t length,
                                         struct mcr_parameters *parameters)
{
    /* The parser works on a copy, which stays in registers, and is dropped if the line is bad. */
    struct mcr_batch grown = *batch;
    const char *end = line + length;
    struct parser parser = {line, end, &grown, "EBS", parameters};
    do {
        bool is_sound = MCR_LIKELY(memcmp(parser.at, "inc ", 4) == 0) ? read_increment(&parser)
                                                                      : read_command(&parser, line);
        if (!is_sound || (parser.at != end && !accept(&parser, ';')))
            return (struct mcr_syntax_error){parser.code, (size_t)(parser.at - line)};
    } while (parser.at != end);
    *batch = grown;
    return (struct mcr_syntax_error){NULL, 0};
}

struct mcr_syntax_error mcr_native_parse(struct mcr_batch *batch, const char *line, size_t length)
{
    return parse(batch, line, length, NULL);
}

struct mcr_syntax_error mcr_native_parse_with(struct mcr_batch *batch, const char *line,
                                              size_t length, struct mcr_parameters *parameters)
{
    return parse(batch, line, length, parameters);
}
