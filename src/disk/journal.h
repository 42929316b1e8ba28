/*
 * Writing the journal. Changes gather in memory, and a commit writes them as one frame; no reply
 * may leave before it. A write or sync that fails ends the process: memory has changed by then,
 * and Linux reports a lost write-back only once.
 */
#ifndef MCR_DISK_JOURNAL_H
#define MCR_DISK_JOURNAL_H

#include "base/buffer.h"
#include "base/error.h"
#include "disk/format/change.h"
#include "disk/format/header.h"

enum mcr_journal_mode {
    MCR_JOURNAL_OFF,
    MCR_JOURNAL_SECOND,
    MCR_JOURNAL_ALWAYS
};

/* A database has one, and opens, commits and closes it. */
struct mcr_journal;

/* A journal starts with this, so that mcr_journal_add can be inline. */
struct mcr_journal_pending {
    enum mcr_journal_mode mode;
    struct mcr_buffer frame; /* room for a head, then the changes since the last commit */
};

enum mcr_journal_mode mcr_journal_mode(const struct mcr_journal *journal);

/* Reserves memory and disk space for that many bytes of changes. */
MCR_CHECKED bool mcr_journal_reserve(struct mcr_journal *journal, size_t size,
                                     struct mcr_error *error);

/* While it is held, reserving commits nothing. So a request that reserves as it goes is one frame.
 */
void mcr_journal_hold(struct mcr_journal *journal, bool is_held);

/* In a held journal that has room reserved: drops the changes that were added since a mark. */
size_t mcr_journal_mark(const struct mcr_journal *journal);
void mcr_journal_rewind(struct mcr_journal *journal, size_t mark);

/* Its room must have been reserved. */
MCR_INLINE void mcr_journal_add(struct mcr_journal *journal, struct mcr_change change)
{
    struct mcr_journal_pending *pending = (struct mcr_journal_pending *)journal;
    if (pending->mode != MCR_JOURNAL_OFF)
        mcr_buffer_extend_to(&pending->frame,
                             mcr_change_encode(mcr_buffer_end(&pending->frame), change));
}

/* Whether the next commit will wait for the disk. */
bool mcr_journal_commit_will_sync(const struct mcr_journal *journal);

/* For a child process, whose changes to its own copy of the store must not be journalled. */
void mcr_journal_leave_to_parent(struct mcr_journal *journal);

/* Call when this descriptor is readable; it is -1 in the modes that have no sync thread. */
int mcr_journal_wake_fd(const struct mcr_journal *journal);
void mcr_journal_wake(struct mcr_journal *journal);

/* The age in microseconds of the oldest write that a power cut could lose. */
int64_t mcr_journal_lag(const struct mcr_journal *journal);

/* Whether writers must wait, because the disk has fallen behind or the journal is paused. */
bool mcr_journal_is_behind(const struct mcr_journal *journal);

/* Of all the journals that a start would replay. */
uint64_t mcr_journal_bytes(const struct mcr_journal *journal);

/* The rest is for those who copy the journal's changes to other daemons, or from them. */

/* As mcr_journal_add, for changes that are encoded already. The journal must not be off. */
void mcr_journal_add_encoded(struct mcr_journal *journal, const char *changes, size_t length);

/* Commits, then writes the position's new record as a frame of its own. */
MCR_CHECKED bool mcr_journal_write_record(struct mcr_journal *journal, const char *record,
                                          size_t length, struct mcr_error *error);

/* Hears of each frame once it is written. Its payload begins at `start` in the stream. */
typedef void mcr_journal_listener(void *context, uint64_t start, struct mcr_source payload);

/* There is one listener at most, and NULL is none. */
void mcr_journal_listen(struct mcr_journal *journal, mcr_journal_listener *listener, void *context);

/* The file that is being written. The next snapshot begins another, and closes this descriptor. */
struct mcr_journal_file {
    int fd;
    uint64_t length;
    struct mcr_lineage lineage;
};

struct mcr_journal_file mcr_journal_file(const struct mcr_journal *journal);

#endif
