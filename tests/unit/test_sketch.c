/* A sketch's estimate: its error and its bias, from one member to ten million. */
#include <math.h>

#include "base/decimal.h"
#include "exec/sketch/registers.h"
#include "unit.h"

static uint64_t words[MCR_SKETCH_WORDS];

/* Even seeds count up from some id, and odd ones make texts that differ in few bytes. */
static void see(uint64_t seed, uint64_t nth)
{
    char text[128] = "visitor/";
    char *end = seed % 2 ? mcr_decimal_write(text + strlen(text), seed) : text;
    if (seed % 2)
        *end++ = '/';
    end = mcr_decimal_write(end, seed % 2 ? nth : seed * 20000000 + nth);
    struct mcr_sketch_word word = mcr_sketch_word_of((struct mcr_name){text, (size_t)(end - text)});
    mcr_registers_merge(&words[word.index], &word.registers, 1);
}

TEST(up_to_a_hundred_members_it_is_off_by_one_at_most)
{
    unsigned exact = 0;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        memset(words, 0, sizeof words);
        for (int64_t members = 1; members <= 100; members++) {
            see(seed, (uint64_t)members);
            if (seed < 100 || members == 100)
                assert_in_range(mcr_registers_estimate(words, MCR_SKETCH_WORDS), members - 1,
                                members);
        }
        exact += mcr_registers_estimate(words, MCR_SKETCH_WORDS) == 100;
    }
    assert_in_range(exact, 1960, 2000);
}

enum {
    SIZES_MAX = 32
};

/* Checks sizes from 200 to `most`, each about half as large again as the one before. */
static void check_errors(unsigned seeds, uint64_t most, double error_max, double bias_max)
{
    double sums[SIZES_MAX] = {0};
    double squares[SIZES_MAX] = {0};
    unsigned sizes = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        memset(words, 0, sizeof words);
        sizes = 0;
        for (uint64_t members = 0, size = 200; members < most; size = MIN(size * 3 / 2, most)) {
            while (members < size)
                see(seed, ++members);
            double error =
                (double)mcr_registers_estimate(words, MCR_SKETCH_WORDS) / (double)size - 1;
            sums[sizes] += error;
            squares[sizes++] += error * error;
        }
    }
    for (unsigned i = 0; i < sizes; i++) {
        assert_true(sqrt(squares[i] / seeds) <= error_max);
        assert_true(fabs(sums[i] / seeds) <= bias_max);
    }
}

/* The last register fills at about 160,000 members. */
TEST(while_it_fills_the_error_is_under_one_percent_with_no_bias)
{
    check_errors(200, 300000, 0.01, 0.002);
}

/* Twelve samples of a standard error of 0.81% leave this much room for chance. */
TEST(so_it_stays_up_to_ten_million_members)
{
    check_errors(12, 10000000, 0.013, 0.007);
}

TEST(stored_sketches_rest_on_this_hash)
{
    struct mcr_sketch_word word = mcr_sketch_word_of((struct mcr_name){"", 0});
    /* XXH3-64 of no bytes is 0x2d06800538d394c2: register 5314, rank 2, flags 13 and 0. */
    assert_int_equal(word.index, 5314 / 8);
    assert_int_equal(word.registers, 0x0080000000020040);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(up_to_a_hundred_members_it_is_off_by_one_at_most),
        cmocka_unit_test(while_it_fills_the_error_is_under_one_percent_with_no_bias),
        cmocka_unit_test(so_it_stays_up_to_ten_million_members),
        cmocka_unit_test(stored_sketches_rest_on_this_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
