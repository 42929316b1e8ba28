/* A name as the value of a label in Prometheus's text format. */
#ifndef MCR_PROTOCOL_EXPORT_LABEL_H
#define MCR_PROTOCOL_EXPORT_LABEL_H

#include "base/buffer.h"
#include "store/key.h"

/*
 * Adds what stands between the quotes. False if there is no memory.
 *
 * One byte that is not UTF-8 would make Prometheus drop the whole page, so such a byte, or a
 * control byte, becomes the text \xHH. So does a backslash that would read as such an escape: no
 * two names give the same label.
 */
MCR_CHECKED bool mcr_label_put(struct mcr_buffer *output, struct mcr_name name);

#endif
