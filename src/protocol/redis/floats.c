#include "protocol/redis/floats.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/decimal.h"

enum {
    TEXT_MAX = 5120, /* as in Redis */
    WHOLE_DIGITS_MAX = 19,
    EXPONENT_MAX = 100000 /* any greater one gives the same amount */
};

/* A number without its sign, as its digits are added. */
struct magnitude {
    uint64_t whole;
    uint64_t fraction;
    unsigned next_digit; /* the first that has no place */
    bool has_more;       /* one after that is not 0 */
    bool is_too_big;
};

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && mcr_is_digit(*at))
        at++;
    return at;
}

/* Moves past a sign, if there is one. True for a minus. */
static bool take_sign(const char **at, const char *end)
{
    return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

/* What follows the digits must be nothing, or an exponent. */
static bool read_exponent(const char *at, const char *end, int *exponent)
{
    *exponent = 0;
    if (at == end)
        return true;
    if (*at != 'e' && *at != 'E')
        return false;
    at++;
    bool is_negative = take_sign(&at, end);
    if (at == end || skip_digits(at, end) != end)
        return false;
    for (; at < end; at++)
        *exponent = MIN(10 * *exponent + (*at - '0'), EXPONENT_MAX);
    *exponent = is_negative ? -*exponent : *exponent;
    return true;
}

static void add_digit(struct magnitude *number, unsigned digit, int power)
{
    if (power >= WHOLE_DIGITS_MAX)
        number->is_too_big |= digit > 0;
    else if (power >= 0)
        number->whole += digit * mcr_powers_of_ten[power];
    else if (power >= -MCR_PLACES_MAX)
        number->fraction += digit * mcr_powers_of_ten[MCR_PLACES_MAX + power];
    else if (power == -MCR_PLACES_MAX - 1)
        number->next_digit = digit;
    else
        number->has_more |= digit > 0;
}

static enum mcr_float_kind round_to_amount(struct magnitude number, bool is_negative,
                                           struct mcr_amount *amount)
{
    bool rounds_up = number.next_digit > 5 ||
                     (number.next_digit == 5 && (number.has_more || number.fraction % 2 == 1));
    struct mcr_total total = {number.whole, number.fraction};
    mcr_total_add(&total, (struct mcr_amount){.fraction = rounds_up});
    if (is_negative) {
        struct mcr_amount fraction = {.fraction = total.fraction};
        total = (struct mcr_total){.whole = -total.whole};
        mcr_total_subtract(&total, fraction);
    }
    if (!number.is_too_big && mcr_amount_of_total(total, amount))
        return MCR_FLOAT_FITS;
    return is_negative ? MCR_FLOAT_TOO_LOW : MCR_FLOAT_TOO_HIGH;
}

static enum mcr_float_kind read_decimal(const char *at, const char *end, struct mcr_amount *amount)
{
    bool is_negative = take_sign(&at, end);
    const char *point = skip_digits(at, end);
    bool has_point = point < end && *point == '.';
    const char *digits_end = has_point ? skip_digits(point + 1, end) : point;
    int power;
    if (digits_end - at == has_point || !read_exponent(digits_end, end, &power))
        return MCR_NOT_A_FLOAT;
    struct magnitude number = {0};
    for (power += (int)(point - at); at < digits_end; at++)
        if (at != point)
            add_digit(&number, (unsigned)(*at - '0'), --power);
    return round_to_amount(number, is_negative, amount);
}

/* Infinity and hexadecimal floats, which the C library reads and spells exactly. */
static enum mcr_float_kind read_other(struct mcr_text text, struct mcr_amount *amount)
{
    char copy[TEXT_MAX];
    char *end;
    *(char *)mempcpy(copy, text.at, text.length) = '\0';
    long double number = strtold(copy, &end);
    if (end != copy + text.length || isspace((unsigned char)*copy) || isnan(number))
        return MCR_NOT_A_FLOAT;
    if (fabsl(number) > 0x1p63L)
        return number < 0 ? MCR_FLOAT_TOO_LOW : MCR_FLOAT_TOO_HIGH;
    int length = snprintf(copy, sizeof copy, "%.*Lf", MCR_PLACES_MAX, number);
    return read_decimal(copy, copy + length, amount);
}

enum mcr_float_kind mcr_float_read(struct mcr_text text, struct mcr_amount *amount)
{
    if (text.length == 0 || text.length >= TEXT_MAX)
        return MCR_NOT_A_FLOAT;
    enum mcr_float_kind kind = read_decimal(text.at, text.at + text.length, amount);
    return kind == MCR_NOT_A_FLOAT ? read_other(text, amount) : kind;
}

bool mcr_float_multiply(struct mcr_amount a, struct mcr_amount b, struct mcr_amount *product)
{
    /* Fractions are never negative, so the last term is rounded down, and the rest is exact. */
    mcr_wide_t fractions = (mcr_wide_t)a.fraction * b.fraction;
    mcr_wide_t units;
    if (__builtin_mul_overflow(mcr_amount_units(a), b.whole, &units) ||
        __builtin_add_overflow(units, (mcr_wide_t)a.whole * b.fraction + fractions / MCR_ONE,
                               &units))
        return false;
    uint64_t rest = (uint64_t)(fractions % MCR_ONE);
    bool rounds_up = 2 * rest > MCR_ONE || (2 * rest == MCR_ONE && units % 2 != 0);
    return !__builtin_add_overflow(units, (int)rounds_up, &units) &&
           mcr_amount_of_units(units, product);
}
