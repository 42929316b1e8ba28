/* Numbers as text, against the C library, and as bytes in a file. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "disk/format/change.h"
#include "disk/format/group.h"
#include "unit.h"

enum {
    ROUNDS = 200000
};

TEST(decimals_are_written_as_printf_does)
{
    char ours[64];
    char theirs[64];
    random_seed(1);
    for (uint64_t i = 0, power = 1; i < ROUNDS; i++, power = i % 20 ? power * 10 : 1) {
        uint64_t number = i < 400 ? power - i / 200 : random_sized();
        *mcr_decimal_write(ours, number) = '\0';
        (void)snprintf(theirs, sizeof theirs, "%" PRIu64, number);
        assert_string_equal(ours, theirs);
        *mcr_decimal_write_signed(ours, mcr_unzigzag(number)) = '\0';
        (void)snprintf(theirs, sizeof theirs, "%" PRId64, mcr_unzigzag(number));
        assert_string_equal(ours, theirs);
    }
}

TEST(decimals_are_read_as_strtoull_does)
{
    random_seed(2);
    for (unsigned i = 0; i < ROUNDS; i++) {
        char text[80] = "";
        unsigned zeros = random_below(4) ? 0 : random_below(30);
        unsigned length = zeros + 1 + random_below(22);
        for (unsigned at = 0; at < sizeof text - 1; at++)
            text[at] = (char)(at < zeros    ? '0'
                              : at < length ? '0' + random_below(10)
                                            : random_word());
        if (i % 10 == 0 && length == zeros + 20)
            memcpy(text + zeros, "1844674407370955161", 19);
        if (mcr_is_digit(text[length]))
            text[length] = ':';
        errno = 0;
        uint64_t expected = strtoull(text, NULL, 10);
        uint64_t number = expected;
        assert_ptr_equal(mcr_decimal_read(text, &number), errno ? NULL : text + length);
        assert_int_equal(number, expected);
    }
}

TEST(only_a_digit_starts_a_decimal)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        char text[32] = {(char)byte, '1', ';'};
        uint64_t number;
        assert_int_equal(mcr_decimal_read(text, &number) != NULL, byte >= '0' && byte <= '9');
    }
}

TEST(file_numbers_have_the_specified_bytes)
{
    char bytes[32];
    assert_ptr_equal(mcr_number_put(bytes, 127), bytes + 1);
    assert_memory_equal(bytes, "\xff", 1);
    assert_ptr_equal(mcr_number_put(bytes, 128), bytes + 2);
    assert_memory_equal(bytes, "\x02\x02", 2);
    assert_ptr_equal(mcr_number_put(bytes, (UINT64_C(1) << 56) - 1), bytes + 8);
    assert_memory_equal(bytes, "\x80\xff\xff\xff\xff\xff\xff\xff", 8);
    assert_ptr_equal(mcr_number_put(bytes, UINT64_C(1) << 56), bytes + 9);
    assert_memory_equal(bytes, "\0\0\0\0\0\0\0\0\x01", 9);
}

enum {
    DEPTH = MCR_STORAGE_LEVELS_MAX,
    TEXT_MAX = 40
};

static struct mcr_name random_text(void)
{
    static const char letters[TEXT_MAX] = "abcdefghijklmnopqrstuvwxyz";
    unsigned start = random_below(TEXT_MAX);
    return (struct mcr_name){letters + start, random_below(TEXT_MAX - start)};
}

static struct mcr_change random_change(mcr_level_t *levels, struct mcr_name *texts)
{
    struct mcr_change change = {.kind = (enum mcr_change_kind)random_below(MCR_CHANGE_CREATE + 1),
                                .number = random_sized()};
    bool removes = change.kind == MCR_CHANGE_REMOVE;
    uint16_t depth = change.kind == MCR_CHANGE_EXPIRY ? 0 : 1 + (uint16_t)random_below(DEPTH);
    change.is_exact = !removes || random_below(2);
    change.keys = (struct mcr_pattern){.low = levels,
                                       .high = levels + depth,
                                       .bounds = texts,
                                       .depth = depth,
                                       .bounds_depth = depth};
    for (unsigned level = 0; level < depth; level++) {
        levels[level] = random_sized();
        levels[depth + level] = levels[level] | (removes ? random_sized() : 0);
        texts[level] = random_text();
        texts[depth + level] = random_below(2) ? random_text() : (struct mcr_name){NULL, 0};
        if (level < MCR_NAMED_LEVELS_MAX && random_below(8) == 0)
            change.keys.names |= mcr_set_of(level);
        else if (removes && random_below(8) == 0)
            change.keys.stars |= mcr_set_of(level);
    }
    return change;
}

TEST(changes_come_back_whole_or_are_refused)
{
    random_seed(3);
    for (unsigned i = 0; i < ROUNDS / 10; i++) {
        mcr_level_t levels[2][2 * DEPTH];
        struct mcr_name texts[2][2 * DEPTH];
        struct mcr_change change = random_change(levels[0], texts[0]);
        size_t depth = change.keys.depth;
        char bytes[2][2 * DEPTH * (MCR_NUMBER_MAX + TEXT_MAX) + 2 * MCR_PADDING] = {""};
        const char *end = mcr_change_encode(bytes[0], change);
        size_t text_bytes = change.keys.names ? depth * 2 * (TEXT_MAX + MCR_TEXT_OVERHEAD) : 0;
        assert_in_range(end - bytes[0], 2, mcr_change_size_max(depth) + text_bytes);

        struct mcr_change copy = {0};
        struct mcr_source source = {bytes[0], end};
        assert_int_equal(mcr_change_decode(&source, &copy, levels[1], texts[1]), MCR_DECODED);
        assert_true(source.at == end && copy.kind == change.kind && copy.number == change.number);
        assert_true(copy.keys.depth == depth && copy.is_exact == change.is_exact);
        assert_true(copy.keys.names == change.keys.names && copy.keys.stars == change.keys.stars);
        assert_memory_equal(copy.keys.low, change.keys.low, depth * sizeof(mcr_level_t));
        assert_memory_equal(copy.keys.high, change.keys.high, depth * sizeof(mcr_level_t));
        assert_int_equal(mcr_change_encode(bytes[1], copy) - bytes[1], end - bytes[0]);
        assert_memory_equal(bytes[0], bytes[1], end - bytes[0]);
        source = (struct mcr_source){bytes[0], bytes[0] + random_below((unsigned)(end - bytes[0]))};
        assert_int_equal(mcr_change_decode(&source, &copy, levels[1], texts[1]), MCR_MALFORMED);
    }
}

/* Writes a column bit by bit, with a base that may make its cells wrap around. */
static char *put_any_column(char *to, uint64_t *cells, unsigned count)
{
    unsigned form = random_below(3) ? random_below(57) : (unsigned[]){0, 64, 65}[random_below(3)];
    unsigned bits = form % 65;
    uint64_t base = random_word() & mcr_mask(random_below(65));
    if (random_below(2))
        base = ~base;
    to = mcr_number_put(mcr_number_put(to, form), base);
    size_t size = howmany(count * bits, 8);
    memset(to, 0, size);
    bool rises = random_below(4) > 0;
    for (unsigned row = 0; row < count; row++) {
        uint64_t cell = rises ? mcr_mask(bits) / count * row : random_word() & mcr_mask(bits);
        for (unsigned bit = 0, at = row * bits; bit < bits; bit++, at++)
            ((uint8_t *)to)[at / 8] |= (uint8_t)((cell >> bit & 1) << at % 8);
        cells[row] = base + (form == 65 ? row : cell);
    }
    return to + size;
}

TEST(a_group_is_read_exactly_when_its_keys_ascend)
{
    static char bytes[MCR_GROUP_SIZE_MAX];
    static struct mcr_table table;
    random_seed(1);
    for (unsigned round = 0; round < ROUNDS / 10; round++) {
        uint64_t first[MCR_ROWS_MAX], second[MCR_ROWS_MAX], values[MCR_ROWS_MAX];
        unsigned count = 1 + random_below(round % 8 ? 20 : MCR_ROWS_MAX);
        char *to = mcr_number_put(mcr_number_put(bytes, count), 2);
        to = mcr_number_put(mcr_number_put(to, 0), 2); /* every key has two levels */
        to = put_any_column(put_any_column(to, first, count), second, count);
        struct mcr_source source = {bytes, put_any_column(to, values, count)};

        bool ascends = true;
        for (unsigned row = 1; row < count; row++)
            if (first[row] == first[row - 1] ? second[row] <= second[row - 1]
                                             : first[row] < first[row - 1])
                ascends = false;
        assert_int_equal(mcr_group_decode(&source, &table), ascends ? MCR_DECODED : MCR_MALFORMED);
        for (unsigned row = 0; ascends && row < count; row++)
            assert_true(table.levels[0][row] == first[row] && table.levels[1][row] == second[row] &&
                        (uint64_t)table.values[row] + (UINT64_C(1) << 63) == values[row]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_are_written_as_printf_does),
        cmocka_unit_test(decimals_are_read_as_strtoull_does),
        cmocka_unit_test(only_a_digit_starts_a_decimal),
        cmocka_unit_test(file_numbers_have_the_specified_bytes),
        cmocka_unit_test(changes_come_back_whole_or_are_refused),
        cmocka_unit_test(a_group_is_read_exactly_when_its_keys_ascend),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
