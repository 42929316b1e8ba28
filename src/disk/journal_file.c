#include "disk/journal_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/log.h"
#include "disk/file.h"
#include "disk/format/frame.h"
#include "disk/format/layout.h"

enum {
    REWRITE_STEP = 64 << 10
};

static struct mcr_path path_of(const struct mcr_journal_file *file)
{
    return mcr_paths_journal(&file->directory->paths, file->header.lineage.generation);
}

/* `cause` is an errno. */
static _Noreturn void die(const struct mcr_journal_file *file, const char *step, int cause)
{
    struct mcr_path path = path_of(file);
    mcr_die("cannot %s %s: %s. Stopping; the next start recovers from the files", step, path.text,
            strerror(cause));
}

static void write_or_die(const struct mcr_journal_file *file, int fd, const void *bytes,
                         size_t length, uint64_t offset)
{
    if (!mcr_file_write(fd, bytes, length, offset))
        die(file, fd == file->fd ? "write" : "write the journal before", errno);
}

static bool write_header(const struct mcr_journal_file *file, int fd)
{
    char bytes[MCR_HEADER_SIZE];
    mcr_header_encode(bytes, MCR_JOURNAL_MAGIC, &file->header);
    return mcr_file_write(fd, bytes, sizeof bytes, 0);
}

static void use_file(struct mcr_journal_file *file, int fd, uint64_t length, uint64_t synced)
{
    file->fd = fd;
    file->length = length;
    file->space = (struct mcr_journal_space){.reserved = length, .zeroed = length};
    file->synced = synced;
    file->synced_in_file = 0;
    file->latest_frame = file->checked_frame = (struct mcr_journal_probe){0};
}

static void hold_spare(struct mcr_journal_file *file)
{
    if (file->spare_fd < 0)
        file->spare_fd = dup(file->directory->fd);
}

/* A new file with `size` bytes reserved; -1 and no file on failure. */
static int create_file(struct mcr_journal_file *file, const char *path, uint64_t size)
{
    mcr_file_close(file->spare_fd);
    file->spare_fd = -1;
    int fd = mcr_file_create(path);
    if (fd >= 0 && mcr_file_reserve(fd, 0, size))
        return fd;
    int cause = errno;
    mcr_file_close(fd);
    mcr_file_remove(path);
    hold_spare(file);
    errno = cause;
    return -1;
}

/* The journal works without this: only its loss would then go unnoticed. */
static void tell_data_file(const struct mcr_journal_file *file)
{
    struct mcr_error error;
    if (!mcr_directory_set_home(file->directory, file->directory->paths.data, &error))
        mcr_log(LOG_WARNING, "%s. Until the next snapshot, a lost journal would not be noticed",
                error.text);
}

/* The data file's own journal appears with its header synced, so a bad header there is damage. */
bool mcr_journal_file_create(struct mcr_journal_file *file, struct mcr_error *error)
{
    const char *temporary = file->directory->paths.temporary.text;
    struct mcr_path path = path_of(file);
    int fd = create_file(file, temporary, MCR_JOURNAL_START);
    bool ok = fd >= 0 && write_header(file, fd) && mcr_file_sync(fd);
    if (!ok) {
        mcr_error_set(error, "cannot create the journal %s: %m", path.text);
        mcr_file_remove(temporary);
    }
    if (ok && mcr_directory_install(file->directory, path.text, error)) {
        use_file(file, fd, MCR_JOURNAL_START, MCR_JOURNAL_START);
        tell_data_file(file);
    } else {
        mcr_file_close(fd);
    }
    hold_spare(file);
    return file->fd >= 0;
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
static bool resume(struct mcr_journal_file *file, const struct mcr_load *load,
                   struct mcr_error *error)
{
    uint64_t last = file->header.lineage.generation;
    for (uint64_t generation = load->tail_generation; generation <= last; generation++) {
        struct mcr_path path = mcr_paths_journal(&file->directory->paths, generation);
        mcr_file_close(file->fd);
        file->fd = mcr_file_open(path.text, true);
        if (file->fd < 0 ||
            (generation == last && !mcr_file_truncate(file->fd, load->last_journal_end)) ||
            !rewrite(file->fd, generation == load->tail_generation ? load->tail_start : 0) ||
            !mcr_file_sync(file->fd))
            return MCR_FAIL(error, "cannot take over the journal %s: %m", path.text);
    }
    use_file(file, file->fd, load->last_journal_end, load->last_journal_end);
    file->earlier_bytes = load->journal_bytes - load->last_journal_end;
    if (load->data_home != file->directory->home)
        tell_data_file(file);
    return true;
}

bool mcr_journal_file_open(struct mcr_journal_file *file, bool is_kept,
                           const struct mcr_directory *directory, const struct mcr_load *load,
                           struct mcr_error *error)
{
    *file = (struct mcr_journal_file){
        .directory = directory, .is_kept = is_kept, .header.lineage = load->data};
    file->fd = file->previous_fd = file->spare_fd = -1;
    if (load->journals > 0)
        file->header = load->last_journal;
    if (!is_kept)
        return true;
    hold_spare(file);
    if (load->journals > 0)
        return resume(file, load, error);
    /* A full disk refuses writes, but not the start. */
    if (!mcr_journal_file_create(file, error))
        mcr_log(LOG_WARNING, "%s. Writes are refused until it can be", error->text);
    return true;
}

void mcr_journal_file_close(struct mcr_journal_file *file)
{
    mcr_file_close(file->fd);
    mcr_file_close(file->spare_fd);
}

bool mcr_journal_file_reserve(struct mcr_journal_file *file, uint64_t size, struct mcr_error *error)
{
    if (mcr_journal_space_reserve(&file->space, file->fd, file->length, file->length + size))
        return true;
    struct mcr_path path = path_of(file);
    return MCR_FAIL(error, "no room for the journal %s: %m", path.text);
}

void mcr_journal_file_trim(struct mcr_journal_file *file, uint64_t size)
{
    mcr_journal_space_trim(&file->space, file->fd, file->length + size);
}

void mcr_journal_file_write_header(struct mcr_journal_file *file, struct mcr_sync_job *job)
{
    if (!write_header(file, file->fd))
        die(file, "write", errno);
    file->header_is_unwritten = false;
    job->previous_fd = file->previous_fd;
    job->directory_fd = file->directory->fd;
}

static void write_frame(struct mcr_journal_file *file, char *frame, size_t size, uint64_t offset)
{
    mcr_frame_seal(frame, size, file->synced, mcr_journal_salt(file->header.lineage), offset);
    write_or_die(file, file->fd, frame, size, offset);
}

/* Each frame says how far the file was synced, but only the sync frame outlives a cut-off end. */
void mcr_journal_file_update_sync_frame(struct mcr_journal_file *file)
{
    char frame[MCR_FRAME_HEAD];
    if (file->synced_in_file < file->synced)
        write_frame(file, frame, sizeof frame, MCR_JOURNAL_SYNC_FRAME);
    file->synced_in_file = file->synced;
}

/* It needs no sync, since a power cut ends the boot. */
void mcr_journal_file_note_boot_clock(struct mcr_journal_file *file, struct mcr_store *store)
{
    struct mcr_boot_clock clock = *mcr_store_boot_clock(store);
    bool is_noted = file->noted_generation == file->header.lineage.generation &&
                    memcmp(&file->noted_clock, &clock, sizeof clock) == 0;
    if (is_noted || file->fd < 0 || mcr_store_totals(store).deadlines == 0)
        return;
    char frame[MCR_FRAME_HEAD + 2 * MCR_NUMBER_MAX + MCR_PADDING];
    char *end = mcr_boot_clock_put(frame + MCR_FRAME_HEAD, clock);
    write_frame(file, frame, (size_t)(end - frame), MCR_JOURNAL_CLOCK_FRAME);
    file->noted_clock = clock;
    file->noted_generation = file->header.lineage.generation;
}

void mcr_journal_file_append(struct mcr_journal_file *file, char *frame, size_t size)
{
    write_frame(file, frame, size, file->length);
    file->latest_frame = (struct mcr_journal_probe){file->length, mcr_load64(frame)};
    if (file->checked_frame.offset == 0)
        file->checked_frame = file->latest_frame;
    file->length += size;
}

void mcr_journal_file_tend_cache(struct mcr_journal_file *file, struct mcr_sync_job *job)
{
    if (!mcr_journal_space_zero_ahead(&file->space, file->fd, file->length))
        die(file, "write", errno);
    mcr_journal_space_plan_eviction(job, file->checked_frame.offset, file->latest_frame.offset,
                                    file->length);
}

bool mcr_journal_file_rotate(struct mcr_journal_file *file, struct mcr_lineage lineage,
                             uint64_t size, struct mcr_error *error)
{
    struct mcr_header next = {.lineage = lineage};
    if (file->is_kept) {
        if (file->fd < 0 && !mcr_journal_file_create(file, error))
            return false;
        struct mcr_path path = mcr_paths_journal(&file->directory->paths, next.lineage.generation);
        int fd = create_file(file, path.text, MCR_JOURNAL_START + size);
        if (fd < 0)
            return MCR_FAIL(error, "cannot create the journal %s: %m", path.text);
        next.previous_length = file->length;
        file->earlier_bytes += file->length;
        file->previous_fd = file->fd;
        file->header_is_unwritten = true;
        use_file(file, fd, MCR_JOURNAL_START, 0);
        file->space.reserved += size;
    }
    file->header = next;
    return true;
}

static void end_rotation(struct mcr_journal_file *file)
{
    char home[sizeof file->directory->home];
    mcr_store64(home, file->directory->home);
    write_or_die(file, file->previous_fd, home, sizeof home, MCR_HEADER_HOME);
    mcr_file_close(file->previous_fd);
    file->previous_fd = -1;
    hold_spare(file);
}

void mcr_journal_file_end_sync(struct mcr_journal_file *file, struct mcr_sync_job job, int failure)
{
    if (failure)
        die(file, "sync", failure);
    if (job.fd >= 0 && job.fd == file->fd)
        file->synced = job.length;
    if (job.previous_fd >= 0)
        end_rotation(file);
}

void mcr_journal_file_sync(const struct mcr_journal_file *file)
{
    int failure = mcr_sync_job_run((struct mcr_sync_job){
        .previous_fd = file->previous_fd,
        .fd = file->fd,
        .directory_fd = mcr_journal_file_is_rotating(file) ? file->directory->fd : -1});
    if (failure)
        die(file, "sync", failure);
}

void mcr_journal_file_include(struct mcr_journal_file *file, uint64_t size)
{
    file->header.included = size;
}

void mcr_journal_file_forget_earlier(struct mcr_journal_file *file)
{
    file->earlier_bytes = 0;
}

void mcr_journal_file_trim_previous(const struct mcr_journal_file *file)
{
    const struct mcr_header *header = &file->header;
    if (header->previous_length == 0)
        return;
    struct mcr_path path =
        mcr_paths_journal(&file->directory->paths, header->lineage.generation - 1);
    int fd = mcr_file_open(path.text, true);
    if (fd >= 0 && !mcr_file_truncate(fd, header->previous_length))
        mcr_log(LOG_WARNING, "cannot trim %s: %m", path.text);
    mcr_file_close(fd);
}

static bool still_holds(int fd, struct mcr_journal_probe probe)
{
    char bytes[sizeof probe.bytes];
    return probe.offset == 0 ||
           (pread(fd, bytes, sizeof bytes, (off_t)probe.offset) == sizeof bytes &&
            mcr_load64(bytes) == probe.bytes);
}

bool mcr_journal_file_check(struct mcr_journal_file *file, struct mcr_error *error)
{
    if (file->fd < 0)
        return true;
    struct mcr_path path = path_of(file);
    if (!mcr_file_is_named(file->fd, path.text))
        return MCR_FAIL(error, "the journal %s is gone or was replaced", path.text);
    /* The latest frame may be newer than the damage, but the one checked before is not. */
    struct stat status;
    if (fstat(file->fd, &status) != 0 || (uint64_t)status.st_size < file->space.reserved ||
        !still_holds(file->fd, file->checked_frame) || !still_holds(file->fd, file->latest_frame))
        return MCR_FAIL(error, "the journal %s was cut short or overwritten", path.text);
    file->checked_frame = file->latest_frame;
    return true;
}

/* The spare descriptor shares the old directory's lock. */
void mcr_journal_file_follow_directory(struct mcr_journal_file *file)
{
    mcr_file_close(file->spare_fd);
    file->spare_fd = -1;
    if (file->is_kept)
        hold_spare(file);
}
