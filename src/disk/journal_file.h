/*
 * The file that the journal is writing: creating it or taking it over, putting frames into it, and
 * going on to the next generation. It knows nothing of changes, nor of when to sync. A write or a
 * sync that fails ends the process, as journal.h explains.
 */
#ifndef MCR_DISK_JOURNAL_FILE_H
#define MCR_DISK_JOURNAL_FILE_H

#include "disk/directory.h"
#include "disk/format/boot_clock.h"
#include "disk/journal_space.h"
#include "disk/load/load.h"

/* Eight bytes that were written, and where; an offset of 0 is none. */
struct mcr_journal_probe {
    uint64_t offset;
    uint64_t bytes;
};

/* Others may read it, and change it only through the functions below. */
struct mcr_journal_file {
    const struct mcr_directory *directory;
    bool is_kept; /* false if the journal is off; then only the lineage moves on */
    struct mcr_header header;
    bool header_is_unwritten;
    int fd;                 /* -1 while a full disk has kept it from being created */
    int previous_fd;        /* the journal before, until both have been synced */
    int spare_fd;           /* held so that the next journal always finds a descriptor */
    uint64_t earlier_bytes; /* in older journals that no snapshot has replaced yet */

    /* How far it is written and synced, and what its sync frame says. */
    uint64_t length;
    uint64_t synced;
    uint64_t synced_in_file;
    struct mcr_journal_space space;

    struct mcr_boot_clock noted_clock; /* in the journal of this generation */
    uint64_t noted_generation;
    struct mcr_journal_probe latest_frame;
    struct mcr_journal_probe checked_frame; /* the latest at the last check, or else the first */
};

/* Carries on from what was loaded, cutting off the tail. Close it after a failure too. */
MCR_CHECKED bool mcr_journal_file_open(struct mcr_journal_file *file, bool is_kept,
                                       const struct mcr_directory *directory,
                                       const struct mcr_load *load, struct mcr_error *error);
void mcr_journal_file_close(struct mcr_journal_file *file);

/* For a file that is kept and has no descriptor yet. */
MCR_CHECKED bool mcr_journal_file_create(struct mcr_journal_file *file, struct mcr_error *error);

/* Whether room for `size` more bytes is reserved on the disk. If not, the other makes it. */
MCR_INLINE bool mcr_journal_file_has_room(const struct mcr_journal_file *file, uint64_t size)
{
    return file->length + size <= file->space.reserved;
}

MCR_CHECKED bool mcr_journal_file_reserve(struct mcr_journal_file *file, uint64_t size,
                                          struct mcr_error *error);

/* Gives back all reserved room but that for `size` more bytes. */
void mcr_journal_file_trim(struct mcr_journal_file *file, uint64_t size);

/* Writes the header of a new generation, and adds the syncs that must follow to the job. */
void mcr_journal_file_write_header(struct mcr_journal_file *file, struct mcr_sync_job *job);

/* Seals a frame, which begins with room for its head, and writes it at the end. */
void mcr_journal_file_append(struct mcr_journal_file *file, char *frame, size_t size);

/* Call after that, with the job that will sync the frame, unless frames are read back. */
void mcr_journal_file_tend_cache(struct mcr_journal_file *file, struct mcr_sync_job *job);

/* Call when a job has run. `failure` is its errno, or 0. */
void mcr_journal_file_end_sync(struct mcr_journal_file *file, struct mcr_sync_job job, int failure);

/* Returns when all that is written would survive a power cut. A rotation goes on meanwhile. */
void mcr_journal_file_sync(const struct mcr_journal_file *file);

/* Call a few times a second. */
void mcr_journal_file_update_sync_frame(struct mcr_journal_file *file);

/* Call after a commit: while the store has deadlines, keeps its boot clock in the file. */
void mcr_journal_file_note_boot_clock(struct mcr_journal_file *file, struct mcr_store *store);

/*
 * Begins the next generation, with room for `size` bytes. The rotation ends once both files have
 * been synced, and no other may begin until then.
 */
MCR_CHECKED bool mcr_journal_file_rotate(struct mcr_journal_file *file, struct mcr_lineage lineage,
                                         uint64_t size, struct mcr_error *error);

MCR_INLINE bool mcr_journal_file_is_rotating(const struct mcr_journal_file *file)
{
    return file->previous_fd >= 0;
}

/* Before the header is written: the snapshot includes that many bytes of the first frame. */
void mcr_journal_file_include(struct mcr_journal_file *file, uint64_t size);

/* For a snapshot that is saved, and so has replaced the older journals. */
void mcr_journal_file_forget_earlier(struct mcr_journal_file *file);

/* For a snapshot that failed: gives back the space that the journal before had reserved. */
void mcr_journal_file_trim_previous(const struct mcr_journal_file *file);

/* Of all the journals that a start would replay. */
MCR_INLINE uint64_t mcr_journal_file_total(const struct mcr_journal_file *file)
{
    return file->earlier_bytes + file->length;
}

/* Whether the file still has its name, and nobody else has cut or overwritten it. */
MCR_CHECKED bool mcr_journal_file_check(struct mcr_journal_file *file, struct mcr_error *error);

/* Call when the lock has moved to another directory. */
void mcr_journal_file_follow_directory(struct mcr_journal_file *file);

#endif
