/*
 * Writing the journal. Changes gather in memory, and a commit writes them as one frame; no reply
 * may leave before it. A write or sync that fails ends the process: memory has changed by then,
 * and Linux reports a lost write-back only once.
 */
#ifndef MCR_DISK_JOURNAL_H
#define MCR_DISK_JOURNAL_H

#include "base/buffer.h"
#include "disk/claim.h"
#include "disk/format/change.h"
#include "disk/load/load.h"
#include "disk/syncer.h"

enum mcr_journal_mode {
    MCR_JOURNAL_OFF,
    MCR_JOURNAL_SECOND,
    MCR_JOURNAL_ALWAYS
};

/* Eight bytes that were written, and where; an offset of 0 is none. */
struct mcr_journal_probe {
    uint64_t offset;
    uint64_t bytes;
};

/* Hears of each frame once it is written. Its payload begins at `start` in the stream. */
typedef void mcr_journal_listener(void *context, uint64_t start, struct mcr_source payload);

struct mcr_journal {
    enum mcr_journal_mode mode;
    struct mcr_buffer frame; /* room for a head, then the changes since the last commit */
    size_t promised;         /* the size that the frame may reach */
    bool is_amid_request;

    struct mcr_position *position; /* the store's; each commit moves it on */
    mcr_journal_listener *listener;
    void *listener_context;

    const struct mcr_claim *claim;
    struct mcr_header header; /* its lineage moves on even when the journal is off */
    bool header_is_unwritten;
    int fd;          /* -1 while a full disk has kept it from being created */
    int previous_fd; /* the journal before, until both have been synced */
    int spare_fd;    /* held so that the next journal always finds a descriptor */
    uint64_t length;
    uint64_t reserved;
    uint64_t zeroed;
    uint64_t synced;
    uint64_t noted;         /* what the sync note says */
    uint64_t earlier_bytes; /* in older journals that no snapshot has replaced yet */

    struct mcr_syncer *syncer; /* NULL unless the mode is `second` */
    struct mcr_journal_probe latest_frame;
    struct mcr_journal_probe checked_frame; /* the latest at the last check, or else the first */

    bool is_cramped; /* the disk has refused space since this file was begun */

    /* The database sets these. */
    uint64_t ballast; /* space held beyond the need, which a snapshot gets on a full disk */
    bool is_paused;   /* writers wait */
    const struct mcr_error *refusal; /* unless NULL, writers are refused */
};

/* Carries on from what was loaded, cutting off the tail. The mode is off if nothing is written. */
MCR_CHECKED bool mcr_journal_open(struct mcr_journal *journal, enum mcr_journal_mode mode,
                                  const struct mcr_claim *claim, const struct mcr_load *load,
                                  struct mcr_error *error);

/* Commits, syncs and closes. The lineage stays readable. */
void mcr_journal_close(struct mcr_journal *journal);

/* Claims memory and disk space for that many bytes of changes. */
MCR_CHECKED bool mcr_journal_reserve(struct mcr_journal *journal, size_t size,
                                     struct mcr_error *error);

/*
 * These enclose the part of a request that reserves as it goes, so that the request stays in one
 * frame. The first returns how many bytes are still promised, and the second promises them again.
 */
size_t mcr_journal_hold(struct mcr_journal *journal);
void mcr_journal_release(struct mcr_journal *journal, size_t promised);

/* Its room must have been reserved. */
MCR_INLINE void mcr_journal_add(struct mcr_journal *journal, struct mcr_change change)
{
    if (journal->mode != MCR_JOURNAL_OFF)
        mcr_buffer_extend_to(&journal->frame,
                             mcr_change_encode(mcr_buffer_end(&journal->frame), change));
}

/* The same, for changes that are encoded already. The journal must not be off. */
void mcr_journal_add_encoded(struct mcr_journal *journal, const char *changes, size_t length);

/* Commits, then writes the position's new record as a frame of its own. */
MCR_CHECKED bool mcr_journal_write_record(struct mcr_journal *journal, const char *record,
                                          size_t length, struct mcr_error *error);

/* There is one listener at most, and NULL is none. */
void mcr_journal_listen(struct mcr_journal *journal, mcr_journal_listener *listener, void *context);

void mcr_journal_commit(struct mcr_journal *journal);
bool mcr_journal_commit_will_sync(const struct mcr_journal *journal);

/* For a child process, whose changes to its own copy of the store must not be journalled. */
void mcr_journal_leave_to_parent(struct mcr_journal *journal);

/*
 * Begins the next generation, which also gets the changes not yet committed. The journal is then
 * rotating until both files have been synced, and must not be rotated again meanwhile.
 */
MCR_CHECKED bool mcr_journal_rotate(struct mcr_journal *journal, struct mcr_lineage lineage,
                                    struct mcr_error *error);
bool mcr_journal_is_rotating(const struct mcr_journal *journal);

/* For a snapshot that failed: gives back the space that the journal before had reserved. */
void mcr_journal_trim_previous(const struct mcr_journal *journal);

/* Between a rotation and its commit: the new snapshot includes the changes so far. */
void mcr_journal_mark_snapshot(struct mcr_journal *journal);

/* Gives back the ballast, and all other space that no request has been promised. */
void mcr_journal_trim(struct mcr_journal *journal);

/* Call a few times a second: notes in the file how far it has been synced. */
void mcr_journal_tick(struct mcr_journal *journal);

/* Whether the file still has its name, and nobody else has cut or overwritten it. */
MCR_CHECKED bool mcr_journal_check_file(struct mcr_journal *journal, struct mcr_error *error);

/* Call when the claim has moved to another directory. */
void mcr_journal_follow_claim(struct mcr_journal *journal);

/* Call when this descriptor is readable; it is -1 in the modes that have no sync thread. */
int mcr_journal_wake_fd(const struct mcr_journal *journal);
void mcr_journal_wake(struct mcr_journal *journal);

/* The age in microseconds of the oldest write that a power cut could lose. */
int64_t mcr_journal_lag(const struct mcr_journal *journal);

/* Whether writers must wait, because the disk has fallen behind or the journal is paused. */
bool mcr_journal_is_behind(const struct mcr_journal *journal);

uint64_t mcr_journal_bytes(const struct mcr_journal *journal);

#endif
