/* The journal's files: creating, taking over, writing to, rotating and checking them. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/log.h"
#include "disk/file.h"
#include "disk/format/layout.h"
#include "disk/journal_state.h"

enum {
    REWRITE_STEP = 64 << 10
};

struct mcr_path mcr_journal_path(const struct mcr_journal *journal)
{
    return mcr_paths_journal(&journal->directory->paths, journal->header.lineage.generation);
}

_Noreturn void mcr_journal_die(const struct mcr_journal *journal, const char *step, int cause)
{
    struct mcr_path path = mcr_journal_path(journal);
    mcr_die("cannot %s %s: %s. Stopping; the next start recovers from the files", step, path.text,
            strerror(cause));
}

void mcr_journal_write(const struct mcr_journal *journal, int fd, const void *bytes, size_t length,
                       uint64_t offset)
{
    if (!mcr_file_write(fd, bytes, length, offset))
        mcr_journal_die(journal, fd == journal->fd ? "write" : "write the journal before", errno);
}

bool mcr_journal_write_header(const struct mcr_journal *journal, int fd)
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
    journal->synced_in_file = 0;
    journal->latest_frame = journal->checked_frame = (struct mcr_journal_probe){0};
    journal->was_refused_space = false;
}

static void hold_spare(struct mcr_journal *journal)
{
    if (journal->spare_fd < 0)
        journal->spare_fd = dup(journal->directory->fd);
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
    if (!mcr_directory_set_home(journal->directory, journal->directory->paths.data, &error))
        mcr_log(LOG_WARNING, "%s. Until the next snapshot, a lost journal would not be noticed",
                error.text);
}

/* The data file's own journal appears with its header synced, so a bad header there is damage. */
bool mcr_journal_create_first(struct mcr_journal *journal, struct mcr_error *error)
{
    const char *temporary = journal->directory->paths.temporary.text;
    struct mcr_path path = mcr_journal_path(journal);
    int fd = create_file(journal, temporary, MCR_JOURNAL_START);
    bool ok = fd >= 0 && mcr_journal_write_header(journal, fd) && mcr_file_sync(fd);
    if (!ok) {
        mcr_error_set(error, "cannot create the journal %s: %m", path.text);
        mcr_file_remove(temporary);
    }
    if (ok && mcr_directory_install(journal->directory, path.text, error)) {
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
        struct mcr_path path = mcr_paths_journal(&journal->directory->paths, generation);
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
    if (load->data_home != journal->directory->home)
        tell_data_file(journal);
    return true;
}

bool mcr_journal_open_file(struct mcr_journal *journal, const struct mcr_load *load,
                           struct mcr_error *error)
{
    hold_spare(journal);
    if (load->journals > 0)
        return resume(journal, load, error);
    /* A full disk refuses writes, but not the start. */
    if (!mcr_journal_create_first(journal, error))
        mcr_log(LOG_WARNING, "%s. Writes are refused until it can be", error->text);
    return true;
}

bool mcr_journal_rotate(struct mcr_journal *journal, struct mcr_lineage lineage,
                        struct mcr_error *error)
{
    struct mcr_header next = {.lineage = lineage};
    if (journal->pending.mode != MCR_JOURNAL_OFF) {
        if (journal->fd < 0 && !mcr_journal_create_first(journal, error))
            return false;
        struct mcr_path path =
            mcr_paths_journal(&journal->directory->paths, next.lineage.generation);
        uint64_t size =
            MCR_JOURNAL_START + (journal->pending.frame.length > 0 ? journal->promised : 0);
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

void mcr_journal_end_rotation(struct mcr_journal *journal)
{
    char home[sizeof journal->directory->home];
    mcr_store64(home, journal->directory->home);
    mcr_journal_write(journal, journal->previous_fd, home, sizeof home, MCR_HEADER_HOME);
    mcr_file_close(journal->previous_fd);
    journal->previous_fd = -1;
    hold_spare(journal);
}

bool mcr_journal_is_rotating(const struct mcr_journal *journal)
{
    return journal->previous_fd >= 0;
}

void mcr_journal_trim_previous(const struct mcr_journal *journal)
{
    const struct mcr_header *header = &journal->header;
    if (header->previous_length == 0)
        return;
    struct mcr_path path =
        mcr_paths_journal(&journal->directory->paths, header->lineage.generation - 1);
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

bool mcr_journal_check_file(struct mcr_journal *journal, struct mcr_error *error)
{
    if (journal->fd < 0)
        return true;
    struct mcr_path path = mcr_journal_path(journal);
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
void mcr_journal_follow_directory(struct mcr_journal *journal)
{
    mcr_file_close(journal->spare_fd);
    journal->spare_fd = -1;
    if (journal->pending.mode != MCR_JOURNAL_OFF)
        hold_spare(journal);
}
