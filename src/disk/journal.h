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

/* These are for those who copy the journal's changes to other daemons, or from them. */

/* As mcr_journal_add, for changes that are encoded already. The journal must not be off. */
void mcr_journal_add_encoded(struct mcr_journal *journal, const char *changes, size_t length);

/* Commits, then writes the position's new record as a frame of its own. */
MCR_CHECKED bool mcr_journal_write_record(struct mcr_journal *journal, const char *record,
                                          size_t length, struct mcr_error *error);

/* Hears of each frame once it is written. Its payload begins at `start` in the stream. */
typedef void mcr_journal_listener(void *context, uint64_t start, struct mcr_source payload);

/* There is one listener at most, and NULL is none. */
void mcr_journal_listen(struct mcr_journal *journal, mcr_journal_listener *listener, void *context);

/* The file that is being written. The next snapshot begins another, and closes its descriptor. */
struct mcr_journal_file *mcr_journal_file(struct mcr_journal *journal);

/* The rest is for the database. */

struct mcr_directory;
struct mcr_load;

/* Carries on from what was loaded. NULL on failure. */
MCR_CHECKED struct mcr_journal *mcr_journal_open(enum mcr_journal_mode mode,
                                                 const struct mcr_directory *directory,
                                                 const struct mcr_load *load,
                                                 struct mcr_error *error);

/* Commits, syncs and frees. */
void mcr_journal_close(struct mcr_journal *journal);

void mcr_journal_commit(struct mcr_journal *journal);

/* Begins the file's next generation, which also gets the changes not yet committed. */
MCR_CHECKED bool mcr_journal_rotate(struct mcr_journal *journal, struct mcr_lineage lineage,
                                    struct mcr_error *error);

/* Between a rotation and its commit: the new snapshot includes the changes so far. */
void mcr_journal_include_pending(struct mcr_journal *journal);

/* What the database asks of writers. It starts as zeros. */
struct mcr_journal_limits {
    uint64_t snapshot_room; /* reserved beyond the need, to be given to a snapshot on a full disk */
    bool is_paused;         /* writers wait */
    const struct mcr_error *refusal; /* unless NULL, writers are refused */
};

struct mcr_journal_limits *mcr_journal_limits(struct mcr_journal *journal);

/* Gives back the snapshot's room, and all other space that no request has been promised. */
void mcr_journal_trim(struct mcr_journal *journal);

#endif
