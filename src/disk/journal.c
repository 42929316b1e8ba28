/* The journal's frames: gathering changes, writing them, and hearing that they are synced. */
#include <errno.h>

#include "base/bytes.h"
#include "disk/file.h"
#include "disk/format/boot_clock.h"
#include "disk/format/frame.h"
#include "disk/format/layout.h"
#include "disk/journal_state.h"

/* A frame that has grown past this is written, and its memory freed. */
#define FRAME_KEPT (4 << 20)

static void free_resources(struct mcr_journal *journal)
{
    mcr_file_close(journal->fd);
    mcr_file_close(journal->spare_fd);
    mcr_buffer_free(&journal->pending.frame);
}

bool mcr_journal_open(struct mcr_journal *journal, enum mcr_journal_mode mode,
                      const struct mcr_directory *directory, const struct mcr_load *load,
                      struct mcr_error *error)
{
    *journal = (struct mcr_journal){
        .pending.mode = mode, .directory = directory, .header.lineage = load->data};
    journal->fd = journal->previous_fd = journal->spare_fd = -1;
    journal->position = mcr_store_position(load->store);
    if (load->journals > 0)
        journal->header = load->last_journal;
    if (mode == MCR_JOURNAL_OFF)
        return true;

    bool ok = mcr_journal_open_file(journal, load, error);
    if (ok && mode == MCR_JOURNAL_SECOND) {
        journal->syncer = mcr_syncer_start(error);
        ok = journal->syncer != NULL;
    }
    if (!ok)
        free_resources(journal);
    return ok;
}

static void end_sync(struct mcr_journal *journal, struct mcr_sync_job job, int failure)
{
    if (failure)
        mcr_journal_die(journal, "sync", failure);
    if (job.fd >= 0 && job.fd == journal->fd)
        journal->synced = job.length;
    if (job.previous_fd >= 0)
        mcr_journal_end_rotation(journal);
}

static void write_frame(struct mcr_journal *journal, char *frame, size_t size, uint64_t offset)
{
    mcr_frame_seal(frame, size, journal->synced, mcr_journal_salt(journal->header.lineage), offset);
    mcr_journal_write(journal, journal->fd, frame, size, offset);
}

/* Each frame says how far the journal was synced, but only the sync frame outlives a cut-off end.
 */
void mcr_journal_update_sync_frame(struct mcr_journal *journal)
{
    char frame[MCR_FRAME_HEAD];
    if (journal->synced_in_file < journal->synced)
        write_frame(journal, frame, sizeof frame, MCR_JOURNAL_SYNC_FRAME);
    journal->synced_in_file = journal->synced;
}

/* It needs no sync, since a power cut ends the boot. */
void mcr_journal_note_boot_clock(struct mcr_journal *journal, struct mcr_store *store)
{
    struct mcr_boot_clock clock = *mcr_store_boot_clock(store);
    bool is_noted = journal->noted_generation == journal->header.lineage.generation &&
                    memcmp(&journal->noted_clock, &clock, sizeof clock) == 0;
    if (is_noted || journal->fd < 0 || mcr_store_totals(store).deadlines == 0)
        return;
    char frame[MCR_FRAME_HEAD + 2 * MCR_NUMBER_MAX + MCR_PADDING];
    char *end = mcr_boot_clock_put(frame + MCR_FRAME_HEAD, clock);
    write_frame(journal, frame, (size_t)(end - frame), MCR_JOURNAL_CLOCK_FRAME);
    journal->noted_clock = clock;
    journal->noted_generation = journal->header.lineage.generation;
}

static void append_frame(struct mcr_journal *journal)
{
    struct mcr_buffer *frame = &journal->pending.frame;
    write_frame(journal, frame->data, frame->length, journal->length);
    journal->latest_frame = (struct mcr_journal_probe){journal->length, mcr_load64(frame->data)};
    if (journal->checked_frame.offset == 0)
        journal->checked_frame = journal->latest_frame;
    journal->length += frame->length;

    struct mcr_source payload = {frame->data + MCR_FRAME_HEAD, mcr_buffer_end(frame)};
    uint64_t start = journal->position->offset;
    journal->position->offset += frame->length - MCR_FRAME_HEAD;
    if (journal->listener)
        journal->listener(journal->listener_context, start, payload);
}

void mcr_journal_commit(struct mcr_journal *journal)
{
    struct mcr_buffer *frame = &journal->pending.frame;
    bool has_changes = frame->length > MCR_FRAME_HEAD;
    if (!has_changes && !journal->header_is_unwritten)
        return;
    struct mcr_sync_job job = MCR_NO_SYNC_JOB;
    if (journal->header_is_unwritten) {
        if (!mcr_journal_write_header(journal, journal->fd))
            mcr_journal_die(journal, "write", errno);
        journal->header_is_unwritten = false;
        job.previous_fd = journal->previous_fd;
        job.directory_fd = journal->directory->fd;
    }
    if (has_changes) {
        append_frame(journal);
        mcr_journal_tend_cache(journal, &job);
    }
    frame->length = 0;
    if (frame->capacity > FRAME_KEPT)
        mcr_buffer_free(frame);

    job.fd = journal->fd;
    job.length = journal->length;
    if (journal->syncer)
        mcr_syncer_submit(journal->syncer, job);
    else
        end_sync(journal, job, mcr_sync_job_run(job));
}

bool mcr_journal_reserve(struct mcr_journal *journal, size_t size, struct mcr_error *error)
{
    if (journal->pending.mode == MCR_JOURNAL_OFF)
        return true;
    if (journal->refusal)
        return MCR_FAIL(error, "the files cannot be made whole again: %s", journal->refusal->text);
    if (journal->pending.frame.length > FRAME_KEPT && !journal->is_amid_request)
        mcr_journal_commit(journal);
    if (journal->fd < 0 && !mcr_journal_create_first(journal, error))
        return false;
    if (!mcr_buffer_reserve(&journal->pending.frame, MCR_FRAME_HEAD + size))
        return MCR_FAIL(error, "out of memory for the journal");
    journal->pending.frame.length = MAX(journal->pending.frame.length, (size_t)MCR_FRAME_HEAD);
    journal->promised = journal->pending.frame.length + size;
    uint64_t needed = journal->length + journal->promised + journal->snapshot_room;
    return needed <= journal->reserved || mcr_journal_reserve_disk(journal, needed, error);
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

void mcr_journal_include_pending(struct mcr_journal *journal)
{
    journal->header.included =
        MAX(journal->pending.frame.length, (size_t)MCR_FRAME_HEAD) - MCR_FRAME_HEAD;
}

int mcr_journal_wake_fd(const struct mcr_journal *journal)
{
    return journal->syncer ? mcr_syncer_wake_fd(journal->syncer) : -1;
}

void mcr_journal_wake(struct mcr_journal *journal)
{
    struct mcr_sync_job done;
    int failure = mcr_syncer_collect(journal->syncer, &done);
    end_sync(journal, done, failure);
    mcr_journal_update_sync_frame(journal);
}

int64_t mcr_journal_lag(const struct mcr_journal *journal)
{
    return journal->syncer ? mcr_syncer_lag(journal->syncer) : 0;
}

bool mcr_journal_is_behind(const struct mcr_journal *journal)
{
    return journal->is_paused || (journal->syncer && mcr_syncer_is_behind(journal->syncer));
}

struct mcr_journal_file mcr_journal_file(const struct mcr_journal *journal)
{
    return (struct mcr_journal_file){journal->fd, journal->length, journal->header.lineage};
}

enum mcr_journal_mode mcr_journal_mode(const struct mcr_journal *journal)
{
    return journal->pending.mode;
}

uint64_t mcr_journal_bytes(const struct mcr_journal *journal)
{
    return journal->earlier_bytes + journal->length;
}

void mcr_journal_close(struct mcr_journal *journal)
{
    mcr_journal_commit(journal);
    if (journal->syncer) {
        struct mcr_sync_job done;
        int failure = mcr_syncer_stop(journal->syncer, &done);
        journal->syncer = NULL;
        end_sync(journal, done, failure);
    }
    mcr_journal_update_sync_frame(journal);
    free_resources(journal);
}
