/* Adding text to a reply. Each is false if there is no memory. */
#ifndef MCR_PROTOCOL_OUTPUT_H
#define MCR_PROTOCOL_OUTPUT_H

#include "base/buffer.h"
#include "base/decimal.h"

MCR_CHECKED MCR_INLINE bool mcr_put_text(struct mcr_buffer *output, const char *text)
{
    size_t length = strlen(text);
    if (!mcr_buffer_reserve(output, length + 1))
        return false;
    mcr_buffer_extend_to(output, mempcpy(mcr_buffer_end(output), text, length));
    return true;
}

MCR_CHECKED MCR_INLINE bool mcr_put_number(struct mcr_buffer *output, int64_t number)
{
    if (!mcr_buffer_reserve(output, MCR_DECIMAL_MAX))
        return false;
    mcr_buffer_extend_to(output, mcr_decimal_write_signed(mcr_buffer_end(output), number));
    return true;
}

#endif
