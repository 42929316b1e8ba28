#include "base/buffer.h"

#include <stdlib.h>

enum {
    SMALLEST = 256
};

bool mcr_buffer_grow(struct mcr_buffer *buffer, size_t room)
{
    size_t capacity = MAX(buffer->length + room, buffer->capacity + buffer->capacity / 2);
    capacity = MAX(capacity, (size_t)SMALLEST);
    char *data = realloc(buffer->data, capacity + MCR_PADDING);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

bool mcr_buffer_append(struct mcr_buffer *buffer, const void *bytes, size_t length)
{
    if (length == 0)
        return true;
    if (!mcr_buffer_reserve(buffer, length))
        return false;
    memcpy(mcr_buffer_end(buffer), bytes, length);
    buffer->length += length;
    return true;
}

void mcr_buffer_drop_front(struct mcr_buffer *buffer, size_t length)
{
    buffer->length -= length;
    if (buffer->length == 0)
        mcr_buffer_free(buffer);
    else if (length > 0)
        memmove(buffer->data, buffer->data + length, buffer->length);
}

void mcr_buffer_free(struct mcr_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct mcr_buffer){0};
}
