#include "disk/journal.h"

#include <stdlib.h>

#include "disk/format/frame.h"
#include "disk/format/layout.h"
#include "disk/journal_file.h"

/* A frame that has grown past this is written, and its memory freed. */
#define FRAME_KEPT (4 << 20)

struct mcr_journal {
    struct mcr_journal_pending pending;
    size_t promised; /* the size that the frame may reach */
    bool is_amid_request;
    struct mcr_journal_limits limits;
    struct mcr_journal_file file;
    struct mcr_syncer *syncer;     /* NULL unless the mode is `second` */
    struct mcr_position *position; /* the store's; each commit moves it on */
    mcr_journal_listener *listener;
    void *listener_context;
};

_Static_assert(offsetof(struct mcr_journal, pending) == 0, "mcr_journal_add relies on it");

static void release(struct mcr_journal *journal)
{
    mcr_journal_file_close(&journal->file);
    mcr_buffer_free(&journal->pending.frame);
    free(journal);
}

struct mcr_journal *mcr_journal_open(enum mcr_journal_mode mode,
                                     const struct mcr_directory *directory,
                                     const struct mcr_load *load, struct mcr_error *error)
{
    struct mcr_journal *journal = calloc(1, sizeof *journal);
    if (!journal) {
        mcr_error_set(error, "out of memory");
        return NULL;
    }
    journal->pending.mode = mode;
    journal->position = mcr_store_position(load->store);
    bool ok =
        mcr_journal_file_open(&journal->file, mode != MCR_JOURNAL_OFF, directory, load, error);
    if (ok && mode == MCR_JOURNAL_SECOND) {
        journal->syncer = mcr_syncer_start(error);
        ok = journal->syncer != NULL;
    }
    if (ok)
        return journal;
    release(journal);
    return NULL;
}

static void append_frame(struct mcr_journal *journal)
{
    struct mcr_buffer *frame = &journal->pending.frame;
    mcr_journal_file_append(&journal->file, frame->data, frame->length);
    struct mcr_source payload = {frame->data + MCR_FRAME_HEAD, mcr_buffer_end(frame)};
    uint64_t start = journal->position->offset;
    journal->position->offset += frame->length - MCR_FRAME_HEAD;
    if (journal->listener)
        journal->listener(journal->listener_context, start, payload);
}

void mcr_journal_commit(struct mcr_journal *journal)
{
    struct mcr_buffer *frame = &journal->pending.frame;
    struct mcr_journal_file *file = &journal->file;
    bool has_changes = frame->length > MCR_FRAME_HEAD;
    if (!has_changes && !file->header_is_unwritten)
        return;
    struct mcr_sync_job job = MCR_NO_SYNC_JOB;
    if (file->header_is_unwritten)
        mcr_journal_file_write_header(file, &job);
    if (has_changes)
        append_frame(journal);
    /* A listener may read frames back, which must not make the loop wait for the disk. */
    if (has_changes && !journal->listener)
        mcr_journal_file_tend_cache(file, &job);
    frame->length = 0;
    if (frame->capacity > FRAME_KEPT)
        mcr_buffer_free(frame);

    job.fd = file->fd;
    job.length = file->length;
    if (journal->syncer)
        mcr_syncer_submit(journal->syncer, job);
    else
        mcr_journal_file_end_sync(file, job, mcr_sync_job_run(job));
}

bool mcr_journal_reserve(struct mcr_journal *journal, size_t size, struct mcr_error *error)
{
    struct mcr_journal_file *file = &journal->file;
    if (journal->pending.mode == MCR_JOURNAL_OFF)
        return true;
    if (journal->limits.refusal)
        return MCR_FAIL(error, "the files cannot be made whole again: %s",
                        journal->limits.refusal->text);
    if (journal->pending.frame.length > FRAME_KEPT && !journal->is_amid_request)
        mcr_journal_commit(journal);
    if (file->fd < 0 && !mcr_journal_file_create(file, error))
        return false;
    if (!mcr_buffer_reserve(&journal->pending.frame, MCR_FRAME_HEAD + size))
        return MCR_FAIL(error, "out of memory for the journal");
    journal->pending.frame.length = MAX(journal->pending.frame.length, (size_t)MCR_FRAME_HEAD);
    journal->promised = journal->pending.frame.length + size;
    uint64_t room = journal->promised + journal->limits.snapshot_room;
    return mcr_journal_file_has_room(file, room) || mcr_journal_file_reserve(file, room, error);
}

void mcr_journal_hold(struct mcr_journal *journal, bool is_held)
{
    journal->is_amid_request = is_held;
}

size_t mcr_journal_mark(const struct mcr_journal *journal)
{
    return journal->pending.frame.length;
}

void mcr_journal_rewind(struct mcr_journal *journal, size_t mark)
{
    journal->pending.frame.length = mark;
}

void mcr_journal_add_encoded(struct mcr_journal *journal, const char *changes, size_t length)
{
    mcr_buffer_extend_to(&journal->pending.frame,
                         mempcpy(mcr_buffer_end(&journal->pending.frame), changes, length));
}

bool mcr_journal_write_record(struct mcr_journal *journal, const char *record, size_t length,
                              struct mcr_error *error)
{
    struct mcr_buffer *kept = &journal->position->record;
    mcr_journal_commit(journal);
    if (!mcr_journal_reserve(journal, MCR_NUMBER_MAX + length, error))
        return false;
    if (length > kept->length && !mcr_buffer_reserve(kept, length - kept->length))
        return MCR_FAIL(error, "out of memory for the journal");
    mcr_buffer_extend_to(kept, mempcpy(kept->data, record, length));
    mcr_buffer_extend_to(&journal->pending.frame,
                         mcr_number_put(mcr_buffer_end(&journal->pending.frame), MCR_RECORD_TAG));
    mcr_journal_add_encoded(journal, record, length);
    mcr_journal_commit(journal);
    return true;
}

void mcr_journal_listen(struct mcr_journal *journal, mcr_journal_listener *listener, void *context)
{
    journal->listener = listener;
    journal->listener_context = context;
}

void mcr_journal_leave_to_parent(struct mcr_journal *journal)
{
    journal->pending.mode = MCR_JOURNAL_OFF;
}

bool mcr_journal_commit_will_sync(const struct mcr_journal *journal)
{
    return journal->pending.mode == MCR_JOURNAL_ALWAYS && journal->pending.frame.length > 0;
}

/* The room on the disk that the uncommitted changes have been promised. */
static uint64_t pending_room(const struct mcr_journal *journal)
{
    return journal->pending.frame.length > 0 ? journal->promised : 0;
}

bool mcr_journal_rotate(struct mcr_journal *journal, struct mcr_lineage lineage,
                        struct mcr_error *error)
{
    return mcr_journal_file_rotate(&journal->file, lineage, pending_room(journal), error);
}

void mcr_journal_include_pending(struct mcr_journal *journal)
{
    size_t length = MAX(journal->pending.frame.length, (size_t)MCR_FRAME_HEAD);
    mcr_journal_file_include(&journal->file, length - MCR_FRAME_HEAD);
}

void mcr_journal_trim(struct mcr_journal *journal)
{
    mcr_journal_file_trim(&journal->file, pending_room(journal));
    journal->limits.snapshot_room = 0;
}

struct mcr_journal_limits *mcr_journal_limits(struct mcr_journal *journal)
{
    return &journal->limits;
}

int mcr_journal_wake_fd(const struct mcr_journal *journal)
{
    return journal->syncer ? mcr_syncer_wake_fd(journal->syncer) : -1;
}

void mcr_journal_wake(struct mcr_journal *journal)
{
    struct mcr_sync_job done;
    int failure = mcr_syncer_collect(journal->syncer, &done);
    mcr_journal_file_end_sync(&journal->file, done, failure);
    mcr_journal_file_update_sync_frame(&journal->file);
}

int64_t mcr_journal_lag(const struct mcr_journal *journal)
{
    return journal->syncer ? mcr_syncer_lag(journal->syncer) : 0;
}

bool mcr_journal_is_behind(const struct mcr_journal *journal)
{
    return journal->limits.is_paused || (journal->syncer && mcr_syncer_is_behind(journal->syncer));
}

struct mcr_journal_file *mcr_journal_file(struct mcr_journal *journal)
{
    return &journal->file;
}

enum mcr_journal_mode mcr_journal_mode(const struct mcr_journal *journal)
{
    return journal->pending.mode;
}

uint64_t mcr_journal_bytes(const struct mcr_journal *journal)
{
    return mcr_journal_file_total(&journal->file);
}

void mcr_journal_close(struct mcr_journal *journal)
{
    mcr_journal_commit(journal);
    if (journal->syncer) {
        struct mcr_sync_job done;
        int failure = mcr_syncer_stop(journal->syncer, &done);
        journal->syncer = NULL;
        mcr_journal_file_end_sync(&journal->file, done, failure);
    }
    mcr_journal_file_update_sync_frame(&journal->file);
    release(journal);
}
