#include "disk/format/frame.h"

#include <errno.h>
#include <xxhash.h>

#include "disk/file.h"

enum {
    WINDOW_SIZE = 128 << 10
};

static uint32_t head_checksum(const char *head, uint64_t salt, uint64_t offset)
{
    return (uint32_t)XXH3_64bits_withSeed(head + 4, MCR_FRAME_HEAD - 4, salt + offset);
}

void mcr_frame_seal(char *frame, size_t size, uint64_t mark, uint64_t salt, uint64_t offset)
{
    uint64_t length = size - MCR_FRAME_HEAD;
    mcr_store64(frame, length << 32);
    mcr_store64(frame + 8, mark);
    mcr_store64(frame + 16, XXH3_64bits(frame + MCR_FRAME_HEAD, length));
    mcr_store64(frame, length << 32 | head_checksum(frame, salt, offset));
}

bool mcr_frame_reader_open(struct mcr_frame_reader *reader, const char *path)
{
    *reader = (struct mcr_frame_reader){.fd = mcr_file_open(path, false)};
    return reader->fd >= 0 && mcr_file_size(reader->fd, &reader->size);
}

void mcr_frame_reader_close(struct mcr_frame_reader *reader)
{
    mcr_file_close(reader->fd);
    mcr_buffer_free(&reader->window);
}

const char *mcr_frame_reader_bytes(struct mcr_frame_reader *reader, uint64_t offset, size_t length)
{
    struct mcr_buffer *window = &reader->window;
    if (reader->failure || offset > reader->size || length > reader->size - offset)
        return NULL;
    if (offset < reader->window_offset ||
        offset + length > reader->window_offset + window->length) {
        size_t wanted = MIN(MAX(length, (size_t)WINDOW_SIZE), reader->size - offset);
        window->length = 0;
        if (!mcr_buffer_reserve(window, wanted) ||
            !mcr_file_read(reader->fd, window->data, wanted, offset)) {
            reader->failure = errno;
            return NULL;
        }
        window->length = wanted;
        reader->window_offset = offset;
    }
    return window->data + (offset - reader->window_offset);
}

bool mcr_frame_read(struct mcr_frame_reader *reader, uint64_t offset, struct mcr_frame *frame)
{
    const char *head = mcr_frame_reader_bytes(reader, offset, MCR_FRAME_HEAD);
    if (!head || (uint32_t)mcr_load64(head) != head_checksum(head, reader->salt, offset))
        return false;
    size_t length = mcr_load64(head) >> 32;
    head = mcr_frame_reader_bytes(reader, offset, MCR_FRAME_HEAD + length);
    if (!head)
        return false;
    frame->mark = mcr_load64(head + 8);
    frame->end = offset + MCR_FRAME_HEAD + length;
    frame->payload = (struct mcr_source){head + MCR_FRAME_HEAD, head + MCR_FRAME_HEAD + length};
    return mcr_load64(head + 16) == XXH3_64bits(frame->payload.at, length);
}

bool mcr_frame_find(struct mcr_frame_reader *reader, uint64_t *offset, struct mcr_frame *frame)
{
    for (const char *head; (head = mcr_frame_reader_bytes(reader, *offset, MCR_FRAME_HEAD));) {
        if (mcr_load64(head) >> 32 != 0 && mcr_frame_read(reader, *offset, frame))
            return true;
        /* Reserved space is zeros; twelve of them rule out the next eight offsets. */
        head = mcr_frame_reader_bytes(reader, *offset, MCR_FRAME_HEAD);
        *offset += head && (mcr_load64(head + 4) | mcr_load64(head + 8)) == 0 ? 8 : 1;
    }
    return false;
}
