#include "store/amount.h"

#include "base/decimal.h"

const uint64_t mcr_powers_of_ten[MCR_PLACES_MAX + 1] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    MCR_ONE,
};

bool mcr_amount_of_units(mcr_wide_t units, struct mcr_amount *amount)
{
    mcr_wide_t whole = units / (int64_t)MCR_ONE;
    int64_t rest = (int64_t)(units - whole * (int64_t)MCR_ONE);
    struct mcr_total total = {whole - (rest < 0), (uint64_t)rest + (rest < 0 ? MCR_ONE : 0)};
    return mcr_amount_of_total(total, amount);
}

/* Takes that many zeros off the end of a number, if it has them. */
MCR_INLINE unsigned drop_zeros(uint64_t *number, uint64_t power, unsigned zeros)
{
    if (*number % power != 0)
        return 0;
    *number /= power;
    return zeros;
}

unsigned mcr_fraction_places(uint64_t fraction)
{
    if (fraction == 0)
        return 0;
    unsigned zeros = drop_zeros(&fraction, UINT64_C(10000000000000000), 16);
    zeros += drop_zeros(&fraction, 100000000, 8);
    zeros += drop_zeros(&fraction, 10000, 4);
    zeros += drop_zeros(&fraction, 100, 2);
    zeros += drop_zeros(&fraction, 10, 1);
    return MCR_PLACES_MAX - zeros;
}

char *mcr_amount_write(char *text, struct mcr_amount amount)
{
    if (amount.fraction == 0)
        return mcr_decimal_write_signed(text, amount.whole);
    if (amount.whole < 0) {
        *text++ = '-';
        amount = (struct mcr_amount){-(amount.whole + 1), MCR_ONE - amount.fraction};
    }
    text = mcr_decimal_write(text, (uint64_t)amount.whole);
    /* A leading 1 keeps the fraction's leading zeros, and the point takes its place. */
    mcr_decimal_write(text, MCR_ONE + amount.fraction);
    *text = '.';
    return text + 1 + mcr_fraction_places(amount.fraction);
}

/* Returns how many digits there were. A number that exceeds 64 bits becomes UINT64_MAX. */
static size_t read_digits(const char **at, const char *end, uint64_t *number)
{
    const char *start = *at;
    for (*number = 0; *at < end && mcr_is_digit(**at); ++*at)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **at - '0', number))
            *number = UINT64_MAX;
    return (size_t)(*at - start);
}

bool mcr_amount_read(const char **at, const char *end, struct mcr_amount *amount)
{
    const char *start = *at;
    bool is_negative = start < end && *start == '-';
    *at += is_negative;
    uint64_t whole;
    uint64_t digits = 0;
    size_t places = 0;
    if (read_digits(at, end, &whole) == 0)
        return false;
    if (*at < end && **at == '.') {
        ++*at;
        places = read_digits(at, end, &digits);
        if (places == 0)
            return false;
    }
    if (places <= MCR_PLACES_MAX) {
        struct mcr_total total = {whole, digits * mcr_fraction_unit((unsigned)places)};
        if (is_negative)
            total = total.fraction ? (struct mcr_total){-total.whole - 1, MCR_ONE - total.fraction}
                                   : (struct mcr_total){-total.whole, 0};
        if (mcr_amount_of_total(total, amount))
            return true;
    }
    *at = start;
    return false;
}
