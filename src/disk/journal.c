#include "disk/journal.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/log.h"
#include "disk/file.h"
#include "disk/format/frame.h"
#include "disk/format/layout.h"

enum {
    RESERVE_STEP_MIN = 64 << 10,
    RESERVE_STEP_MAX = 4 << 20,
    REWRITE_STEP = 64 << 10,
    ZEROING_STEP = 64 << 10,
    EVICTION_STEP = 4 << 20,
    FRAME_KEPT = 4 << 20, /* a frame that has grown past this is written, and its memory freed */
};

static struct mcr_path own_path(const struct mcr_journal *journal)
{
    return mcr_paths_journal(&journal->claim->paths, journal->header.lineage.generation);
}

static _Noreturn void die(const struct mcr_journal *journal, const char *step, int cause)
{
    struct mcr_path path = own_path(journal);
    mcr_die("cannot %s %s: %s. Stopping; the next start recovers from the files", step, path.text,
            strerror(cause));
}

static bool write_header(const struct mcr_journal *journal, int fd)
{
    char bytes[MCR_HEADER_SIZE];
    mcr_header_encode(bytes, MCR_JOURNAL_MAGIC, &journal->header);
    return mcr_file_write(fd, bytes, sizeof bytes, 0);
}

static void use_file(struct mcr_journal *journal, int fd, uint64_t length, uint64_t synced)
{
    journal->fd = fd;
    journal->length = journal->reserved = journal->zeroed = length;
    journal->synced = synced;
    journal->noted = 0;
    journal->latest_frame = journal->checked_frame = (struct mcr_journal_probe){0};
    journal->is_cramped = false;
}

static void hold_spare(struct mcr_journal *journal)
{
    if (journal->spare_fd < 0)
        journal->spare_fd = dup(journal->claim->directory_fd);
}

/* A new file with `size` bytes reserved; -1 and no file on failure. */
static int create_file(struct mcr_journal *journal, const char *path, uint64_t size)
{
    mcr_file_close(journal->spare_fd);
    journal->spare_fd = -1;
    int fd = mcr_file_create(path);
    if (fd >= 0 && mcr_file_reserve(fd, 0, size))
        return fd;
    int cause = errno;
    mcr_file_close(fd);
    mcr_file_remove(path);
    hold_spare(journal);
    errno = cause;
    return -1;
}

/* The journal works without this: only its loss would then go unnoticed. */
static void tell_data_file(const struct mcr_journal *journal)
{
    struct mcr_error error;
    if (!mcr_claim_set_home(journal->claim, journal->claim->paths.data, &error))
        mcr_log(LOG_WARNING, "%s. Until the next snapshot, a lost journal would not be noticed",
                error.text);
}

static void tell_previous_journal(const struct mcr_journal *journal)
{
    char home[sizeof journal->claim->home];
    mcr_store64(home, journal->claim->home);
    if (!mcr_file_write(journal->previous_fd, home, sizeof home, MCR_HEADER_HOME))
        die(journal, "write the journal before", errno);
}

/* The data file's own journal appears with its header synced, so a bad header there is damage. */
static bool create_first(struct mcr_journal *journal, struct mcr_error *error)
{
    const char *temporary = journal->claim->paths.temporary.text;
    struct mcr_path path = own_path(journal);
    int fd = create_file(journal, temporary, MCR_JOURNAL_START);
    bool ok = fd >= 0 && write_header(journal, fd) && mcr_file_sync(fd);
    if (!ok) {
        mcr_error_set(error, "cannot create the journal %s: %m", path.text);
        mcr_file_remove(temporary);
    }
    if (ok && mcr_claim_install(journal->claim, path.text, error)) {
        use_file(journal, fd, MCR_JOURNAL_START, MCR_JOURNAL_START);
        tell_data_file(journal);
    } else {
        mcr_file_close(fd);
    }
    hold_spare(journal);
    return journal->fd >= 0;
}

/*
 * After a failed sync, Linux keeps the lost bytes readable and counts them as written. Only writing
 * them again makes the next sync cover them.
 */
static bool rewrite(int fd, uint64_t offset)
{
    char bytes[REWRITE_STEP];
    uint64_t size;
    bool ok = mcr_file_size(fd, &size);
    for (; ok && offset < size; offset += sizeof bytes) {
        size_t length = MIN(size - offset, sizeof bytes);
        ok = mcr_file_read(fd, bytes, length, offset) && mcr_file_write(fd, bytes, length, offset);
    }
    return ok;
}

/* A killed daemon leaves unsynced writes. Old frames in the tail must never follow new ones. */
static bool resume(struct mcr_journal *journal, const struct mcr_load *load,
                   struct mcr_error *error)
{
    uint64_t last = journal->header.lineage.generation;
    for (uint64_t generation = load->tail_generation; generation <= last; generation++) {
        struct mcr_path path = mcr_paths_journal(&journal->claim->paths, generation);
        mcr_file_close(journal->fd);
        journal->fd = mcr_file_open(path.text, true);
        if (journal->fd < 0 ||
            (generation == last && !mcr_file_truncate(journal->fd, load->last_journal_end)) ||
            !rewrite(journal->fd, generation == load->tail_generation ? load->tail_start : 0) ||
            !mcr_file_sync(journal->fd))
            return MCR_FAIL(error, "cannot take over the journal %s: %m", path.text);
    }
    use_file(journal, journal->fd, load->last_journal_end, load->last_journal_end);
    journal->earlier_bytes = load->journal_bytes - load->last_journal_end;
    if (load->data_home != journal->claim->home)
        tell_data_file(journal);
    return true;
}

static void release(struct mcr_journal *journal)
{
    mcr_file_close(journal->fd);
    mcr_file_close(journal->spare_fd);
    mcr_buffer_free(&journal->frame);
}

bool mcr_journal_open(struct mcr_journal *journal, enum mcr_journal_mode mode,
                      const struct mcr_claim *claim, const struct mcr_load *load,
                      struct mcr_error *error)
{
    *journal = (struct mcr_journal){.mode = mode, .claim = claim, .header.lineage = load->data};
    journal->fd = journal->previous_fd = journal->spare_fd = -1;
    journal->position = mcr_store_position(load->store);
    if (load->journals > 0)
        journal->header = load->last_journal;
    if (mode == MCR_JOURNAL_OFF)
        return true;

    hold_spare(journal);
    /* A full disk refuses writes, but not the start. */
    if (load->journals == 0 && !create_first(journal, error))
        mcr_log(LOG_WARNING, "%s. Writes are refused until it can be", error->text);
    bool ok = load->journals == 0 || resume(journal, load, error);
    if (ok && mode == MCR_JOURNAL_SECOND) {
        journal->syncer = mcr_syncer_start(error);
        ok = journal->syncer != NULL;
    }
    if (!ok)
        release(journal);
    return ok;
}

static bool reserve_disk(struct mcr_journal *journal, uint64_t needed, struct mcr_error *error)
{
    uint64_t step = MIN(MAX(journal->length / 4, RESERVE_STEP_MIN), RESERVE_STEP_MAX);
    /* A nearly full disk may still have room for just this request. */
    const uint64_t ends[] = {roundup(needed + step, RESERVE_STEP_MIN), needed};
    for (size_t i = 0; i < MCR_COUNT(ends); i++) {
        if (mcr_file_reserve(journal->fd, journal->reserved, ends[i] - journal->reserved)) {
            journal->reserved = ends[i];
            return true;
        }
        journal->is_cramped = true;
    }
    struct mcr_path path = own_path(journal);
    return MCR_FAIL(error, "no room for the journal %s: %m", path.text);
}

bool mcr_journal_reserve(struct mcr_journal *journal, size_t size, struct mcr_error *error)
{
    if (journal->mode == MCR_JOURNAL_OFF)
        return true;
    if (journal->refusal)
        return MCR_FAIL(error, "the files cannot be made whole again: %s", journal->refusal->text);
    if (journal->frame.length > FRAME_KEPT && !journal->is_amid_request)
        mcr_journal_commit(journal);
    if (journal->fd < 0 && !create_first(journal, error))
        return false;
    if (!mcr_buffer_reserve(&journal->frame, MCR_FRAME_HEAD + size))
        return MCR_FAIL(error, "out of memory for the journal");
    journal->frame.length = MAX(journal->frame.length, (size_t)MCR_FRAME_HEAD);
    journal->promised = journal->frame.length + size;
    uint64_t needed = journal->length + journal->promised + journal->ballast;
    return needed <= journal->reserved || reserve_disk(journal, needed, error);
}

size_t mcr_journal_hold(struct mcr_journal *journal)
{
    journal->is_amid_request = true;
    return journal->frame.length > 0
               ? journal->promised - MIN(journal->promised, journal->frame.length)
               : 0;
}

void mcr_journal_release(struct mcr_journal *journal, size_t promised)
{
    journal->is_amid_request = false;
    journal->promised = journal->frame.length + promised;
}

static void end_sync(struct mcr_journal *journal, struct mcr_sync_job job, int failure)
{
    if (failure)
        die(journal, "sync", failure);
    if (job.fd >= 0 && job.fd == journal->fd)
        journal->synced = job.length;
    if (job.previous_fd >= 0) {
        tell_previous_journal(journal);
        mcr_file_close(journal->previous_fd);
        journal->previous_fd = -1;
        hold_spare(journal);
    }
}

static void write_frame(struct mcr_journal *journal, char *frame, size_t size, uint64_t offset)
{
    mcr_frame_seal(frame, size, journal->synced, mcr_journal_salt(journal->header.lineage), offset);
    if (!mcr_file_write(journal->fd, frame, size, offset))
        die(journal, "write", errno);
}

/* Frames say how far the journal was synced, but only this note outlives a cut-off end. */
static void note_syncs(struct mcr_journal *journal)
{
    char note[MCR_FRAME_HEAD];
    if (journal->noted < journal->synced)
        write_frame(journal, note, sizeof note, MCR_JOURNAL_SYNC_NOTE);
    journal->noted = journal->synced;
}

/*
 * Writes zeros over the next stretch of reserved space. The kernel then caches that stretch as one
 * large page, which costs half as much to fill, sync and free as the small pages that frames get.
 */
static void zero_ahead(struct mcr_journal *journal)
{
    static char zeros[ZEROING_STEP];
    uint64_t start = roundup(journal->length, ZEROING_STEP);
    uint64_t end = start + ZEROING_STEP;
    if (start < journal->zeroed || end > journal->reserved)
        return;
    if (!mcr_file_write(journal->fd, zeros, sizeof zeros, start))
        die(journal, "write", errno);
    journal->zeroed = end;
}

/*
 * Every few megabytes, the journal is synced and leaves the kernel's cache. It then cycles through
 * the same few pages, and fresh ones are dear, above all in a virtual machine. What the loop will
 * touch again stays: the header, and the two frames that mcr_journal_check_file reads.
 */
static void plan_eviction(const struct mcr_journal *journal, struct mcr_sync_job *job)
{
    job->evicts = journal->latest_frame.offset / EVICTION_STEP != journal->length / EVICTION_STEP;
    job->unneeded[0].start = MCR_JOURNAL_START;
    job->unneeded[0].end = journal->checked_frame.offset;
    job->unneeded[1].start = journal->checked_frame.offset + MCR_FRAME_HEAD;
    job->unneeded[1].end = journal->latest_frame.offset;
}

static void advance_position(struct mcr_journal *journal)
{
    struct mcr_source payload = {journal->frame.data + MCR_FRAME_HEAD,
                                 mcr_buffer_end(&journal->frame)};
    uint64_t start = journal->position->offset;
    journal->position->offset += journal->frame.length - MCR_FRAME_HEAD;
    if (journal->listener)
        journal->listener(journal->listener_context, start, payload);
}

void mcr_journal_commit(struct mcr_journal *journal)
{
    struct mcr_buffer *frame = &journal->frame;
    if (frame->length <= MCR_FRAME_HEAD && !journal->header_is_unwritten)
        return;
    struct mcr_sync_job job = MCR_NO_SYNC_JOB;
    if (journal->header_is_unwritten) {
        if (!write_header(journal, journal->fd))
            die(journal, "write", errno);
        job.previous_fd = journal->previous_fd;
        job.directory_fd = journal->claim->directory_fd;
    }
    journal->header_is_unwritten = false;
    if (frame->length > MCR_FRAME_HEAD) {
        write_frame(journal, frame->data, frame->length, journal->length);
        journal->latest_frame =
            (struct mcr_journal_probe){journal->length, mcr_load64(frame->data)};
        if (journal->checked_frame.offset == 0)
            journal->checked_frame = journal->latest_frame;
        journal->length += frame->length;
        /* A listener may read frames back, which must not make the loop wait for the disk. */
        if (!journal->listener) {
            zero_ahead(journal);
            plan_eviction(journal, &job);
        }
        advance_position(journal);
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

void mcr_journal_add_encoded(struct mcr_journal *journal, const char *changes, size_t length)
{
    mcr_buffer_extend_to(&journal->frame,
                         mempcpy(mcr_buffer_end(&journal->frame), changes, length));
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
    mcr_buffer_extend_to(&journal->frame,
                         mcr_number_put(mcr_buffer_end(&journal->frame), MCR_RECORD_TAG));
    mcr_journal_add_encoded(journal, record, length);
    mcr_journal_commit(journal);
    return true;
}

void mcr_journal_listen(struct mcr_journal *journal, mcr_journal_listener *listener, void *context)
{
    journal->listener = listener;
    journal->listener_context = context;
}

bool mcr_journal_rotate(struct mcr_journal *journal, struct mcr_lineage lineage,
                        struct mcr_error *error)
{
    struct mcr_header next = {.lineage = lineage};
    if (journal->mode != MCR_JOURNAL_OFF) {
        if (journal->fd < 0 && !create_first(journal, error))
            return false;
        struct mcr_path path = mcr_paths_journal(&journal->claim->paths, next.lineage.generation);
        uint64_t size = MCR_JOURNAL_START + (journal->frame.length > 0 ? journal->promised : 0);
        int fd = create_file(journal, path.text, size);
        if (fd < 0)
            return MCR_FAIL(error, "cannot create the journal %s: %m", path.text);
        next.previous_length = journal->length;
        journal->earlier_bytes += journal->length;
        journal->previous_fd = journal->fd;
        journal->header_is_unwritten = true;
        use_file(journal, fd, MCR_JOURNAL_START, 0);
        journal->reserved = size;
    }
    journal->header = next;
    return true;
}

bool mcr_journal_is_rotating(const struct mcr_journal *journal)
{
    return journal->previous_fd >= 0;
}

void mcr_journal_leave_to_parent(struct mcr_journal *journal)
{
    journal->mode = MCR_JOURNAL_OFF;
}

bool mcr_journal_commit_will_sync(const struct mcr_journal *journal)
{
    return journal->mode == MCR_JOURNAL_ALWAYS && journal->frame.length > 0;
}

void mcr_journal_trim_previous(const struct mcr_journal *journal)
{
    const struct mcr_header *header = &journal->header;
    if (header->previous_length == 0)
        return;
    struct mcr_path path =
        mcr_paths_journal(&journal->claim->paths, header->lineage.generation - 1);
    int fd = mcr_file_open(path.text, true);
    if (fd >= 0 && !mcr_file_truncate(fd, header->previous_length))
        mcr_log(LOG_WARNING, "cannot trim %s: %m", path.text);
    mcr_file_close(fd);
}

void mcr_journal_mark_snapshot(struct mcr_journal *journal)
{
    journal->header.included = MAX(journal->frame.length, (size_t)MCR_FRAME_HEAD) - MCR_FRAME_HEAD;
}

void mcr_journal_trim(struct mcr_journal *journal)
{
    uint64_t needed = journal->length + (journal->frame.length > 0 ? journal->promised : 0);
    if (journal->reserved > needed && mcr_file_truncate(journal->fd, needed))
        journal->reserved = needed;
    journal->ballast = 0;
}

void mcr_journal_tick(struct mcr_journal *journal)
{
    note_syncs(journal);
}

static bool still_holds(int fd, struct mcr_journal_probe probe)
{
    char bytes[sizeof probe.bytes];
    return probe.offset == 0 ||
           (pread(fd, bytes, sizeof bytes, (off_t)probe.offset) == sizeof bytes &&
            mcr_load64(bytes) == probe.bytes);
}

bool mcr_journal_check_file(struct mcr_journal *journal, struct mcr_error *error)
{
    if (journal->fd < 0)
        return true;
    struct mcr_path path = own_path(journal);
    if (!mcr_file_is_named(journal->fd, path.text))
        return MCR_FAIL(error, "the journal %s is gone or was replaced", path.text);
    /* The latest frame may be newer than the damage, but the one checked before is not. */
    struct stat status;
    if (fstat(journal->fd, &status) != 0 || (uint64_t)status.st_size < journal->reserved ||
        !still_holds(journal->fd, journal->checked_frame) ||
        !still_holds(journal->fd, journal->latest_frame))
        return MCR_FAIL(error, "the journal %s was cut short or overwritten", path.text);
    journal->checked_frame = journal->latest_frame;
    return true;
}

/* The spare descriptor shares the old directory's lock. */
void mcr_journal_follow_claim(struct mcr_journal *journal)
{
    mcr_file_close(journal->spare_fd);
    journal->spare_fd = -1;
    if (journal->mode != MCR_JOURNAL_OFF)
        hold_spare(journal);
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
    note_syncs(journal);
}

int64_t mcr_journal_lag(const struct mcr_journal *journal)
{
    return journal->syncer ? mcr_syncer_lag(journal->syncer) : 0;
}

bool mcr_journal_is_behind(const struct mcr_journal *journal)
{
    return journal->is_paused || (journal->syncer && mcr_syncer_is_behind(journal->syncer));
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
    note_syncs(journal);
    release(journal);
}
