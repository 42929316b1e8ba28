/*
 * After its header, a file is a run of frames. Integers are little-endian.
 *
 *    0  4  the low half of XXH3-64 of bytes 4 to 23, seeded with the file's salt plus the
 *          frame's offset in the file
 *    4  4  the payload's length
 *    8  8  a mark, whose meaning the file's format gives
 *   16  8  XXH3-64, with seed 0, of the payload
 *   24     the payload
 *
 * A head checks by itself, so a reader can find the next frame after a damaged stretch.
 */
#ifndef MCR_DISK_FORMAT_FRAME_H
#define MCR_DISK_FORMAT_FRAME_H

#include "base/buffer.h"
#include "disk/format/number.h"

#define MCR_FRAME_HEAD 24

/* Fills in the head of a frame of `size` bytes in all, whose payload is in place. */
void mcr_frame_seal(char *frame, size_t size, uint64_t mark, uint64_t salt, uint64_t offset);

struct mcr_frame {
    uint64_t mark;
    uint64_t end;              /* the offset of the next frame */
    struct mcr_source payload; /* valid until the next read */
};

struct mcr_frame_reader {
    int fd;
    int failure; /* the errno of a read that failed, which is not the same as damage */
    uint64_t size;
    uint64_t salt;
    uint64_t window_offset;
    struct mcr_buffer window;
};

/* False with errno set. The reader must be closed in either case. */
MCR_CHECKED bool mcr_frame_reader_open(struct mcr_frame_reader *reader, const char *path);
void mcr_frame_reader_close(struct mcr_frame_reader *reader);

/* Raw bytes, valid until the next read; NULL if the file does not have them. */
const char *mcr_frame_reader_bytes(struct mcr_frame_reader *reader, uint64_t offset, size_t length);

/* False if no sound frame starts there. */
MCR_CHECKED bool mcr_frame_read(struct mcr_frame_reader *reader, uint64_t offset,
                                struct mcr_frame *frame);

/* Moves `*offset` on to the first sound frame with a payload. False if there is none. */
MCR_CHECKED bool mcr_frame_find(struct mcr_frame_reader *reader, uint64_t *offset,
                                struct mcr_frame *frame);

#endif
