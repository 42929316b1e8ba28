/* The native parser: random requests come back as they were made, and faults are placed. */
#include <inttypes.h>
#include <stdio.h>

#include "protocol/native/parser.h"
#include "unit.h"

enum {
    COMMANDS_MAX = 8,
    DEPTH = MCR_STORAGE_LEVELS_MAX
};

struct made {
    enum mcr_op op;
    unsigned depth;
    mcr_level_t low[DEPTH];
    mcr_level_t high[DEPTH];
    int64_t number;
};

static struct mcr_batch batch;
static char line[8192];
static size_t length;

static void add_text(const char *text)
{
    length = (size_t)(stpcpy(line + length, text) - line);
}

static void add_number(uint64_t number)
{
    int width = random_below(8) ? 1 : (int)random_below(26);
    length += (size_t)sprintf(line + length, "%0*" PRIu64, width, number);
}

static void add_levels(struct made *made, bool is_pattern)
{
    made->depth = 1 + random_below(DEPTH);
    for (unsigned i = 0; i < made->depth; i++) {
        unsigned kind = is_pattern ? random_below(3) : 0;
        add_text(i == 0 ? " " : "-");
        made->low[i] = kind == 1 ? 0 : random_sized();
        made->high[i] = kind == 0   ? made->low[i]
                        : kind == 1 ? UINT64_MAX
                                    : made->low[i] | random_sized();
        if (kind == 1)
            add_text("*");
        else
            add_number(made->low[i]);
        if (kind == 2) {
            add_text("..");
            add_number(made->high[i]);
        }
    }
}

static void add_command(struct made *made)
{
    static const struct {
        const char *name;
        enum mcr_op op;
        bool takes_value;
        int64_t fallback;
    } kinds[] = {{"inc", MCR_OP_INC, true, 1},  {"dec", MCR_OP_DEC, true, 1},
                 {"set", MCR_OP_SET, true, 0},  {"get", MCR_OP_GET, false, 0},
                 {"sum", MCR_OP_SUM, false, 0}, {"count", MCR_OP_COUNT, false, 0}};
    unsigned kind = random_below(MCR_COUNT(kinds));
    *made = (struct made){.op = kinds[kind].op, .number = kinds[kind].fallback};
    add_text(kinds[kind].name);
    add_levels(made, made->op == MCR_OP_SUM || made->op == MCR_OP_COUNT);
    if (kinds[kind].takes_value && random_below(2)) {
        made->number = (mcr_int_t)mcr_unzigzag(random_sized());
        add_text(made->number < 0 ? " -" : " ");
        add_number(made->number < 0 ? -(uint64_t)made->number : (uint64_t)made->number);
    }
}

static unsigned make_request(struct made *made)
{
    unsigned count = 1 + random_below(COMMANDS_MAX);
    length = 0;
    for (unsigned i = 0; i < count; i++) {
        add_command(&made[i]);
        add_text(i + 1 < count || random_below(2) ? ";" : "");
    }
    return count;
}

static struct mcr_syntax_error parse(void)
{
    mcr_batch_clear(&batch);
    line[length] = '\n';
    return mcr_native_parse(&batch, line, length);
}

TEST(requests_come_back_as_they_were_made)
{
    random_seed(1);
    for (unsigned round = 0; round < 20000; round++) {
        struct made made[COMMANDS_MAX];
        unsigned count = make_request(made);
        assert_null(parse().code);
        assert_int_equal(batch.count, count);
        for (unsigned i = 0; i < count; i++) {
            struct mcr_pattern pattern = mcr_command_pattern(&batch.commands[i]);
            assert_int_equal(batch.commands[i].op, made[i].op);
            assert_int_equal(batch.commands[i].number, made[i].number);
            assert_int_equal(pattern.depth, made[i].depth);
            assert_memory_equal(pattern.low, made[i].low, pattern.depth * sizeof(mcr_level_t));
            assert_memory_equal(pattern.high, made[i].high, pattern.depth * sizeof(mcr_level_t));
        }
    }
}

TEST(a_foreign_byte_is_a_fault_at_or_before_it_and_adds_nothing)
{
    static const char foreign[] = "\0\t\r+,/:=AZ_`{\x7f\x80\xe9\xff";
    random_seed(2);
    for (unsigned round = 0; round < 20000; round++) {
        struct made made[COMMANDS_MAX];
        make_request(made);
        size_t at = random_below((unsigned)length);
        size_t command = at;
        while (command > 0 && line[command - 1] != ';')
            command--;
        line[at] = foreign[random_below(sizeof foreign - 1)];
        struct mcr_syntax_error error = parse();
        assert_non_null(error.code);
        assert_in_range(error.position, command, at);
        assert_true(batch.count == 0 && batch.levels_end == batch.levels);
    }
}

TEST(optional_arguments_have_their_ranges)
{
    static const struct {
        const char *line;
        const char *code;
        size_t position;
    } cases[] = {
        {"list 1 0", "EBS", 7},    {"list 1 100001", "EBS", 7}, {"list 1 5 2-*", "EBS", 11},
        {"group 1", "EBS", 7},     {"top 1 0", "EBS", 6},       {"once 1 4294967296", "EBS", 7},
        {"expire 1 -1", "EBS", 9}, {"atleast", "ECS", 7},       {"atleasts 1 1", "EBC", 0},
        {"echo -1", "EBS", 5},     {"stats 1", "EBS", 5},       {"sum 1..", "EBS", 7},
    };
    for (size_t i = 0; i < MCR_COUNT(cases); i++) {
        length = 0;
        add_text(cases[i].line);
        struct mcr_syntax_error error = parse();
        assert_string_equal(error.code ? error.code : "no fault", cases[i].code);
        assert_int_equal(error.position, cases[i].position);
    }
}

static struct mcr_syntax_error parse_with(const char *text)
{
    static const struct mcr_name values[] = {
        {"75", 1}, {"95", 1}, {"a-b", 3}, {"-2.59", 4}, {"07", 2}};
    struct mcr_parameters parameters = {values, MCR_COUNT(values), false};
    mcr_batch_clear(&batch);
    (void)sprintf(line, "%s\n", text);
    return mcr_native_parse_with(&batch, line, strlen(text), &parameters);
}

/* The values have no end but their length. */
TEST(a_parameter_is_one_level_or_one_number)
{
    assert_null(parse_with("sum $1..$2-$3..$3-$1*-$5-$2;add $4 $4;inc 1 $5").code);
    struct mcr_pattern pattern = mcr_command_pattern(&batch.commands[0]);
    assert_int_equal(pattern.depth, 5);
    assert_int_equal(pattern.names, 2 | 4 | 8);
    assert_true(pattern.low[0] == 7 && pattern.high[0] == 9 && pattern.low[4] == 9);
    assert_true(mcr_span_holds(&pattern, 1, (struct mcr_name){"a-b", 3}));
    assert_true(mcr_span_holds(&pattern, 2, (struct mcr_name){"7x", 2}));
    assert_int_equal(batch.commands[1].cursor.key.names, 1);
    assert_true(batch.commands[1].number == -3 && batch.commands[1].fraction == MCR_ONE / 2);
    assert_int_equal(batch.commands[2].number, 7);

    static const struct {
        const char *line;
        size_t position;
    } faults[] = {{"inc 1 $4", 6},   {"inc 1 -$1", 7}, {"inc 1$1", 5},    {"inc $1$1", 6},
                  {"add 1 $1.5", 8}, {"top 1 $3", 6},  {"sum $2..$1", 8}, {"sum $1..$3", 8},
                  {"inc $6", 4},     {"inc $", 4}};
    for (size_t i = 0; i < MCR_COUNT(faults); i++) {
        struct mcr_syntax_error error = parse_with(faults[i].line);
        assert_string_equal(error.code ? error.code : "no fault", "EBS");
        assert_int_equal(error.position, faults[i].position);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_come_back_as_they_were_made),
        cmocka_unit_test(a_foreign_byte_is_a_fault_at_or_before_it_and_adds_nothing),
        cmocka_unit_test(optional_arguments_have_their_ranges),
        cmocka_unit_test(a_parameter_is_one_level_or_one_number),
    };
    if (!mcr_batch_init(&batch, COMMANDS_MAX, sizeof line))
        return 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
