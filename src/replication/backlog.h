/*
 * The recent part of the stream, for replicas that are behind. It is the journals themselves, so
 * it takes no memory and outlives a crash. Those that a snapshot has removed are kept open for a
 * while, and take disk space until they are closed.
 */
#ifndef MCR_REPLICATION_BACKLOG_H
#define MCR_REPLICATION_BACKLOG_H

#include "disk/database.h"
#include "disk/journal_file.h"

#define MCR_BACKLOG_JOURNALS_MAX 16

struct mcr_backlog_journal {
    int fd;
    uint64_t generation;
    uint64_t salt;
    uint64_t start;          /* in the stream */
    uint64_t file_end;       /* after its last frame */
    struct mcr_buffer index; /* where some of its frames begin, in the file and after `start` */
};

/* All zeros is empty. The journals follow each other with no gap, oldest first. */
struct mcr_backlog {
    size_t count;
    struct mcr_backlog_journal journals[MCR_BACKLOG_JOURNALS_MAX];
    uint64_t end; /* in the stream */
};

/* Takes in the journals that the database was loaded from, whose stream ends at `end`. */
void mcr_backlog_recover(struct mcr_backlog *backlog, const struct mcr_database *database,
                         uint64_t end);

/* Takes in the frame that the journal has just written: `length` bytes from the offset `start`. */
void mcr_backlog_add(struct mcr_backlog *backlog, const struct mcr_journal_file *file,
                     uint64_t start, size_t length);

/* Closes old journals; while the disk has room, not those with the stream from `wanted` on. */
void mcr_backlog_trim(struct mcr_backlog *backlog, uint64_t wanted);

void mcr_backlog_clear(struct mcr_backlog *backlog);

bool mcr_backlog_has(const struct mcr_backlog *backlog, uint64_t offset);

/* Gets the rest of one frame, and returns whether it wants the next. */
typedef bool mcr_backlog_visitor(void *context, struct mcr_source changes);

/* Visits the stream from `offset` on, up to a journal's end at most. False if it cannot be read. */
MCR_CHECKED bool mcr_backlog_read(const struct mcr_backlog *backlog, uint64_t offset,
                                  mcr_backlog_visitor *visit, void *context);

#endif
