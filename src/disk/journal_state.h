/*
 * The inside of a journal, for this folder alone. Calls go one way: from journal.c (the frames) to
 * journal_space.c (the room on the disk), and from both to journal_files.c (the files).
 */
#ifndef MCR_DISK_JOURNAL_STATE_H
#define MCR_DISK_JOURNAL_STATE_H

#include "disk/directory.h"
#include "disk/journal.h"
#include "disk/load/load.h"
#include "disk/syncer.h"

/* Eight bytes that were written, and where; an offset of 0 is none. */
struct mcr_journal_probe {
    uint64_t offset;
    uint64_t bytes;
};

struct mcr_journal {
    struct mcr_journal_pending pending;
    size_t promised; /* the size that the frame may reach */
    bool is_amid_request;

    struct mcr_position *position; /* the store's; each commit moves it on */
    mcr_journal_listener *listener;
    void *listener_context;

    const struct mcr_directory *directory;
    struct mcr_header header; /* its lineage moves on even when the journal is off */
    bool header_is_unwritten;
    int fd;                 /* -1 while a full disk has kept it from being created */
    int previous_fd;        /* the journal before, until both have been synced */
    int spare_fd;           /* held so that the next journal always finds a descriptor */
    uint64_t earlier_bytes; /* in older journals that no snapshot has replaced yet */

    /* How far the file is written, allocated, zeroed and synced, and what its sync frame says. */
    uint64_t length;
    uint64_t reserved;
    uint64_t zeroed;
    uint64_t synced;
    uint64_t synced_in_file;
    bool was_refused_space; /* by the disk, since this file was begun */

    struct mcr_boot_clock noted_clock; /* in the journal of this generation */
    uint64_t noted_generation;

    struct mcr_syncer *syncer; /* NULL unless the mode is `second` */
    struct mcr_journal_probe latest_frame;
    struct mcr_journal_probe checked_frame; /* the latest at the last check, or else the first */

    /* The database sets these. */
    uint64_t snapshot_room; /* reserved beyond the need, to be given to a snapshot on a full disk */
    bool is_paused;         /* writers wait */
    const struct mcr_error *refusal; /* unless NULL, writers are refused */
};

_Static_assert(offsetof(struct mcr_journal, pending) == 0, "mcr_journal_add relies on it");

/* journal.c */

/* Call after a commit: while the store has deadlines, keeps its boot clock in the file. */
void mcr_journal_note_boot_clock(struct mcr_journal *journal, struct mcr_store *store);

/* Carries on from what was loaded, cutting off the tail. The mode is off if nothing is written. */
MCR_CHECKED bool mcr_journal_open(struct mcr_journal *journal, enum mcr_journal_mode mode,
                                  const struct mcr_directory *directory,
                                  const struct mcr_load *load, struct mcr_error *error);

/* Commits, syncs and closes. The lineage stays readable. */
void mcr_journal_close(struct mcr_journal *journal);

void mcr_journal_commit(struct mcr_journal *journal);

/* Between a rotation and its commit: the new snapshot includes the changes so far. */
void mcr_journal_include_pending(struct mcr_journal *journal);

/* Call a few times a second. */
void mcr_journal_update_sync_frame(struct mcr_journal *journal);

/* journal_files.c */

struct mcr_path mcr_journal_path(const struct mcr_journal *journal);

/* Ends the process, and logs the step that failed. `cause` is an errno. */
_Noreturn void mcr_journal_die(const struct mcr_journal *journal, const char *step, int cause);

/* Writes to `fd` or `previous_fd`, or ends the process. */
void mcr_journal_write(const struct mcr_journal *journal, int fd, const void *bytes, size_t length,
                       uint64_t offset);

MCR_CHECKED bool mcr_journal_write_header(const struct mcr_journal *journal, int fd);
MCR_CHECKED bool mcr_journal_open_file(struct mcr_journal *journal, const struct mcr_load *load,
                                       struct mcr_error *error);
MCR_CHECKED bool mcr_journal_create_first(struct mcr_journal *journal, struct mcr_error *error);

/*
 * Begins the next generation, which also gets the changes not yet committed. The rotation ends once
 * both files have been synced, and no other may begin until then.
 */
MCR_CHECKED bool mcr_journal_rotate(struct mcr_journal *journal, struct mcr_lineage lineage,
                                    struct mcr_error *error);
bool mcr_journal_is_rotating(const struct mcr_journal *journal);
void mcr_journal_end_rotation(struct mcr_journal *journal);

/* For a snapshot that failed: gives back the space that the journal before had reserved. */
void mcr_journal_trim_previous(const struct mcr_journal *journal);

/* Whether the file still has its name, and nobody else has cut or overwritten it. */
MCR_CHECKED bool mcr_journal_check_file(struct mcr_journal *journal, struct mcr_error *error);

/* Call when the lock has moved to another directory. */
void mcr_journal_follow_directory(struct mcr_journal *journal);

/* journal_space.c */

/* Allocates the file up to `needed` at least, which lies beyond `reserved`. */
MCR_CHECKED bool mcr_journal_reserve_disk(struct mcr_journal *journal, uint64_t needed,
                                          struct mcr_error *error);

/* Gives back the snapshot's room, and all other space that no request has been promised. */
void mcr_journal_trim(struct mcr_journal *journal);

/* Call after each frame is appended, with the job that will sync it. */
void mcr_journal_tend_cache(struct mcr_journal *journal, struct mcr_sync_job *job);

#endif
