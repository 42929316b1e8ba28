/* Native replies, without their newline. Each is false if there is no memory. */
#ifndef MCR_PROTOCOL_NATIVE_REPLY_H
#define MCR_PROTOCOL_NATIVE_REPLY_H

#include "base/buffer.h"
#include "exec/batch.h"

MCR_CHECKED bool mcr_native_put_fields(struct mcr_buffer *output, struct mcr_request request,
                                       bool final_semicolon);

MCR_CHECKED bool mcr_native_put_error(struct mcr_buffer *output, const char *code, size_t number);

#endif
