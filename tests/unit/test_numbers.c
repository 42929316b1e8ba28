/* Numbers as text, against the C library, and as bytes in a file. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "disk/format/change.h"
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

TEST(changes_come_back_whole_or_are_refused)
{
    random_seed(3);
    for (unsigned i = 0; i < ROUNDS / 10; i++) {
        mcr_level_t low[MCR_STORAGE_LEVELS_MAX];
        mcr_level_t high[MCR_STORAGE_LEVELS_MAX];
        enum mcr_change_kind kind = (enum mcr_change_kind)random_below(4);
        unsigned depth = kind == MCR_CHANGE_EXPIRY ? 0 : 1 + random_below(MCR_STORAGE_LEVELS_MAX);
        for (unsigned level = 0; level < depth; level++) {
            low[level] = random_sized();
            high[level] = low[level] | (kind == MCR_CHANGE_REMOVE ? random_sized() : 0);
        }
        struct mcr_change change = {kind, {low, high, depth}, random_sized()};
        char bytes[MCR_NUMBER_MAX * (2 * MCR_STORAGE_LEVELS_MAX + 2) + MCR_PADDING] = "";
        const char *end = mcr_change_encode(bytes, change);
        assert_in_range(end - bytes, 2, mcr_change_size_max(depth));

        struct mcr_change copy = {.keys = {low, high, UINT32_MAX}};
        mcr_level_t levels[2 * MCR_STORAGE_LEVELS_MAX];
        struct mcr_source source = {bytes, end};
        assert_int_equal(mcr_change_decode(&source, &copy, levels), MCR_DECODED);
        assert_true(source.at == end && copy.kind == kind && copy.number == change.number);
        assert_int_equal(copy.keys.depth, depth);
        assert_memory_equal(copy.keys.low, low, depth * sizeof *low);
        assert_memory_equal(copy.keys.high, high, depth * sizeof *high);
        source = (struct mcr_source){bytes, bytes + random_below((unsigned)(end - bytes))};
        assert_int_equal(mcr_change_decode(&source, &copy, levels), MCR_MALFORMED);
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
