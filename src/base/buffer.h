/* A growing run of bytes, with MCR_PADDING to spare. All zeros is empty and holds no memory. */
#ifndef MCR_BASE_BUFFER_H
#define MCR_BASE_BUFFER_H

#include "base/bytes.h"

struct mcr_buffer {
    char *data;
    size_t length;
    size_t capacity;
};

MCR_CHECKED bool mcr_buffer_grow(struct mcr_buffer *buffer, size_t room);
MCR_CHECKED bool mcr_buffer_append(struct mcr_buffer *buffer, const void *bytes, size_t length);
void mcr_buffer_drop_front(struct mcr_buffer *buffer, size_t length);
void mcr_buffer_free(struct mcr_buffer *buffer);

/* Makes room for that many more bytes. On failure the buffer is unchanged. */
MCR_CHECKED MCR_INLINE bool mcr_buffer_reserve(struct mcr_buffer *buffer, size_t room)
{
    return buffer->capacity - buffer->length >= room || mcr_buffer_grow(buffer, room);
}

/* Reserved room is filled from the end on, and claimed with mcr_buffer_extend_to. */
MCR_INLINE char *mcr_buffer_end(const struct mcr_buffer *buffer)
{
    return buffer->data + buffer->length;
}

MCR_INLINE void mcr_buffer_extend_to(struct mcr_buffer *buffer, const char *end)
{
    buffer->length = (size_t)(end - buffer->data);
}

#endif
