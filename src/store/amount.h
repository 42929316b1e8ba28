/* A counter's value: an exact decimal, within the range of the build's mcr_int_t. */
#ifndef MCR_STORE_AMOUNT_H
#define MCR_STORE_AMOUNT_H

#include "base/compiler.h"
#include "mcr_config.h"

#define MCR_PLACES_MAX 18

/* One, in the units of a fraction. */
#define MCR_ONE UINT64_C(1000000000000000000)

/* A sign, 19 digits, the point and the places. */
#define MCR_AMOUNT_TEXT_MAX (21 + MCR_PLACES_MAX)

/* The whole part is rounded down, so -0.25 is -1 and 0.75. */
struct mcr_amount {
    int64_t whole;
    uint64_t fraction; /* below MCR_ONE */
};

/* A sum of amounts, which cannot overflow. */
struct __attribute__((packed, aligned(8))) mcr_total {
    mcr_wide_t whole;
    uint64_t fraction;
};

/* 10 to the power of 0 up to MCR_PLACES_MAX. */
extern const uint64_t mcr_powers_of_ten[MCR_PLACES_MAX + 1];

/* The fraction that is a 1 in the last of that many places. */
MCR_INLINE uint64_t mcr_fraction_unit(unsigned places)
{
    return mcr_powers_of_ten[MCR_PLACES_MAX - places];
}

MCR_INLINE struct mcr_amount mcr_whole(int64_t value)
{
    return (struct mcr_amount){value, 0};
}

MCR_INLINE struct mcr_total mcr_total_of(struct mcr_amount amount)
{
    return (struct mcr_total){amount.whole, amount.fraction};
}

/* Below 0, 0 or above 0, as `a` is less than, equal to or greater than `b`. */
MCR_INLINE int mcr_total_compare(struct mcr_total a, struct mcr_total b)
{
    if (a.whole != b.whole)
        return a.whole < b.whole ? -1 : 1;
    return (a.fraction > b.fraction) - (a.fraction < b.fraction);
}

MCR_INLINE int mcr_amount_compare(struct mcr_amount a, struct mcr_amount b)
{
    return mcr_total_compare(mcr_total_of(a), mcr_total_of(b));
}

MCR_INLINE void mcr_total_join(struct mcr_total *total, struct mcr_total other)
{
    bool carries = total->fraction + other.fraction >= MCR_ONE;
    total->whole += other.whole + carries;
    total->fraction += other.fraction - (carries ? MCR_ONE : 0);
}

MCR_INLINE struct mcr_total mcr_total_negated(struct mcr_total total)
{
    bool borrows = total.fraction > 0;
    return (struct mcr_total){-total.whole - borrows, borrows ? MCR_ONE - total.fraction : 0};
}

MCR_INLINE void mcr_total_add(struct mcr_total *total, struct mcr_amount amount)
{
    mcr_total_join(total, mcr_total_of(amount));
}

MCR_INLINE void mcr_total_subtract(struct mcr_total *total, struct mcr_amount amount)
{
    mcr_total_join(total, mcr_total_negated(mcr_total_of(amount)));
}

/* The store holds any 64-bit value; those who write to it keep to the build's mcr_int_t. */
MCR_INLINE bool mcr_fits_counter(mcr_wide_t value)
{
    return value == (mcr_int_t)value;
}

/* False if the total is outside a counter's range. */
MCR_CHECKED MCR_INLINE bool mcr_amount_of_total(struct mcr_total total, struct mcr_amount *amount)
{
    *amount = (struct mcr_amount){(int64_t)total.whole, total.fraction};
    return mcr_fits_counter(total.whole) && (total.fraction == 0 || total.whole < MCR_INT_MAX);
}

MCR_INLINE bool mcr_amount_fits(struct mcr_amount amount)
{
    amount.fraction = amount.fraction < MCR_ONE ? amount.fraction : 0; /* a tag takes no room */
    return mcr_amount_of_total(mcr_total_of(amount), &amount);
}

MCR_CHECKED MCR_INLINE bool mcr_amount_add(struct mcr_amount a, struct mcr_amount b,
                                           struct mcr_amount *sum)
{
    struct mcr_total total = mcr_total_of(a);
    mcr_total_add(&total, b);
    return mcr_amount_of_total(total, sum);
}

/* An amount as one number, in the units of a fraction, and back. False if it is out of range. */
MCR_INLINE mcr_wide_t mcr_amount_units(struct mcr_amount amount)
{
    return (mcr_wide_t)amount.whole * (int64_t)MCR_ONE + amount.fraction;
}

MCR_CHECKED bool mcr_amount_of_units(mcr_wide_t units, struct mcr_amount *amount);

/* How many digits after the point it takes to write a fraction. */
unsigned mcr_fraction_places(uint64_t fraction);

/* Writes the shortest form, and junk up to 7 bytes past it. Returns its end. */
char *mcr_amount_write(char *text, struct mcr_amount amount);

/*
 * Reads an optional minus, digits, and optionally a point and more digits, up to `end` at most.
 * Moves `*at` past them. On false it is at the byte that is no digit; or it stays at the start, if
 * the number has too many places or is out of range.
 */
MCR_CHECKED bool mcr_amount_read(const char **at, const char *end, struct mcr_amount *amount);

#endif
