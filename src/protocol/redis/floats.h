/* What Redis takes as a float, made into an exact amount. All rounding is half to even. */
#ifndef MCR_PROTOCOL_REDIS_FLOATS_H
#define MCR_PROTOCOL_REDIS_FLOATS_H

#include "protocol/session.h"
#include "store/amount.h"

enum mcr_float_kind {
    MCR_NOT_A_FLOAT,
    MCR_FLOAT_FITS,
    MCR_FLOAT_TOO_LOW, /* for a counter, as -inf is */
    MCR_FLOAT_TOO_HIGH
};

/* Reads all of a text, such as "-1.5", "+.5", "1e-07", "0x1p4" or "inf". */
MCR_CHECKED enum mcr_float_kind mcr_float_read(struct mcr_text text, struct mcr_amount *amount);

/* False if the product does not fit a counter. */
MCR_CHECKED bool mcr_float_multiply(struct mcr_amount a, struct mcr_amount b,
                                    struct mcr_amount *product);

#endif
