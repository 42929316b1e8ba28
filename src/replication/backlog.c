#include "replication/backlog.h"

#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/thread.h"
#include "disk/file.h"
#include "disk/format/frame.h"
#include "disk/format/layout.h"
#include "store/pool.h"

enum {
    INDEX_STEP = 256 << 10,
    KEPT_MIN = 256 << 20,
    ROOM_MIN = 64 << 20,
    CLOSER_STACK_SIZE = 256 << 10,
};

struct index_entry {
    uint64_t in_file;
    uint64_t after_start;
};

static size_t index_count(const struct mcr_backlog_journal *journal)
{
    return journal->index.length / sizeof(struct index_entry);
}

static struct index_entry index_at(const struct mcr_backlog_journal *journal, size_t i)
{
    struct index_entry entry;
    memcpy(&entry, journal->index.data + i * sizeof entry, sizeof entry);
    return entry;
}

static void drop_oldest(struct mcr_backlog *backlog)
{
    mcr_file_close(backlog->journals[0].fd);
    mcr_buffer_free(&backlog->journals[0].index);
    memmove(backlog->journals, backlog->journals + 1, --backlog->count * sizeof *backlog->journals);
}

static void *run_closer(void *fd)
{
    mcr_file_close((int)(intptr_t)fd);
    return NULL;
}

/* False if there is no thread for it, and the file stays open. */
static bool start_closer(int fd)
{
    void *argument = (void *)(intptr_t)fd; /* NOLINT(performance-no-int-to-ptr) */
    pthread_t thread;
    if (!mcr_thread_start(&thread, CLOSER_STACK_SIZE, run_closer, argument))
        return false;
    pthread_detach(thread);
    return true;
}

/* The last close of a removed journal frees all its blocks, which clients must not wait for. */
static void drop_oldest_in_background(struct mcr_backlog *backlog)
{
    if (start_closer(backlog->journals[0].fd))
        backlog->journals[0].fd = -1;
    drop_oldest(backlog);
}

void mcr_backlog_clear(struct mcr_backlog *backlog)
{
    while (backlog->count > 0)
        drop_oldest(backlog);
}

/* With no descriptor left it forgets everything, which costs only a full copy. */
static bool begin_journal(struct mcr_backlog *backlog, int fd, struct mcr_lineage lineage)
{
    if (backlog->count == MCR_BACKLOG_JOURNALS_MAX)
        drop_oldest_in_background(backlog);
    int own_fd = dup(fd);
    if (own_fd < 0) {
        mcr_backlog_clear(backlog);
        return false;
    }
    backlog->journals[backlog->count++] =
        (struct mcr_backlog_journal){.fd = own_fd,
                                     .generation = lineage.generation,
                                     .salt = mcr_journal_salt(lineage),
                                     .start = backlog->end};
    return true;
}

static void add_frame(struct mcr_backlog *backlog, uint64_t file_end, size_t length)
{
    struct mcr_backlog_journal *journal = &backlog->journals[backlog->count - 1];
    struct index_entry entry = {file_end - length - MCR_FRAME_HEAD, backlog->end - journal->start};
    size_t count = index_count(journal);
    journal->file_end = file_end;
    backlog->end += length;
    if ((count == 0 || entry.in_file - index_at(journal, count - 1).in_file >= INDEX_STEP) &&
        !mcr_buffer_append(&journal->index, &entry, sizeof entry))
        mcr_backlog_clear(backlog);
}

void mcr_backlog_add(struct mcr_backlog *backlog, const struct mcr_journal_file *file,
                     uint64_t start, size_t length)
{
    if (backlog->end != start)
        mcr_backlog_clear(backlog);
    backlog->end = start;
    struct mcr_lineage lineage = file->header.lineage;
    if ((backlog->count > 0 &&
         backlog->journals[backlog->count - 1].generation == lineage.generation) ||
        begin_journal(backlog, file->fd, lineage))
        add_frame(backlog, file->length, length);
}

static void recover_journal(struct mcr_backlog *backlog, const char *path,
                            struct mcr_lineage lineage)
{
    struct mcr_frame_reader reader;
    if (mcr_frame_reader_open(&reader, path) && begin_journal(backlog, reader.fd, lineage)) {
        reader.salt = mcr_journal_salt(lineage);
        struct mcr_frame frame = {.end = MCR_JOURNAL_START};
        while (backlog->count > 0 && mcr_frame_read(&reader, frame.end, &frame))
            add_frame(backlog, frame.end, (size_t)(frame.payload.end - frame.payload.at));
    }
    if (reader.fd < 0 || reader.failure)
        mcr_backlog_clear(backlog);
    mcr_frame_reader_close(&reader);
}

void mcr_backlog_recover(struct mcr_backlog *backlog, const struct mcr_database *database,
                         uint64_t end)
{
    struct mcr_generations found;
    struct mcr_error error;
    if (!mcr_paths_list_journals(&mcr_database_directory(database)->paths, &found, &error))
        return;
    struct mcr_lineage lineage = mcr_journal_file(mcr_database_journal(database))->header.lineage;
    for (size_t i = 0; i < found.count; i++) {
        lineage.generation = found.numbers[i];
        struct mcr_path path =
            mcr_paths_journal(&mcr_database_directory(database)->paths, lineage.generation);
        recover_journal(backlog, path.text, lineage);
    }
    free(found.numbers);
    /* Only now is it known where they began. */
    for (size_t i = 0; i < backlog->count; i++)
        backlog->journals[i].start += end - backlog->end;
    backlog->end = end;
}

/* Whether the disk has room for a snapshot, and for as much journal again as is kept. */
static bool has_room(const struct mcr_backlog *backlog)
{
    struct statvfs disk;
    uint64_t kept = backlog->end - backlog->journals[0].start;
    return fstatvfs(backlog->journals[0].fd, &disk) == 0 &&
           (uint64_t)disk.f_bavail * disk.f_frsize >= ROOM_MIN + kept + 2 * mcr_pool_live_bytes();
}

void mcr_backlog_trim(struct mcr_backlog *backlog, uint64_t wanted)
{
    /* Further back than this, a full copy is the quicker way. */
    uint64_t worth_keeping = MAX((uint64_t)KEPT_MIN, 2 * (uint64_t)mcr_pool_live_bytes());
    while (backlog->count > 1) {
        uint64_t oldest_end = backlog->journals[1].start;
        if (!has_room(backlog))
            drop_oldest(backlog);
        else if (wanted >= oldest_end && backlog->end - oldest_end >= worth_keeping)
            drop_oldest_in_background(backlog);
        else
            return;
    }
}

bool mcr_backlog_has(const struct mcr_backlog *backlog, uint64_t offset)
{
    return backlog->count > 0 && backlog->journals[0].start <= offset && offset < backlog->end;
}

/* The last frame in the index that does not begin after that. */
static struct index_entry seek(const struct mcr_backlog_journal *journal, uint64_t after_start)
{
    size_t i = index_count(journal) - 1;
    while (i > 0 && index_at(journal, i).after_start > after_start)
        i--;
    return index_at(journal, i);
}

bool mcr_backlog_read(const struct mcr_backlog *backlog, uint64_t offset,
                      mcr_backlog_visitor *visit, void *context)
{
    if (!mcr_backlog_has(backlog, offset))
        return false;
    const struct mcr_backlog_journal *journal = &backlog->journals[backlog->count - 1];
    while (journal->start > offset)
        journal--;
    struct index_entry entry = seek(journal, offset - journal->start);
    uint64_t skip = offset - journal->start - entry.after_start;
    struct mcr_frame_reader reader = {
        .fd = journal->fd, .size = journal->file_end, .salt = journal->salt};
    struct mcr_frame frame = {.end = entry.in_file};
    bool ok = true;
    for (bool more = true; more && frame.end < journal->file_end;) {
        ok = mcr_frame_read(&reader, frame.end, &frame);
        if (!ok)
            break;
        uint64_t skipped = MIN(skip, (uint64_t)(frame.payload.end - frame.payload.at));
        frame.payload.at += skipped;
        skip -= skipped;
        more = frame.payload.at == frame.payload.end || visit(context, frame.payload);
    }
    mcr_buffer_free(&reader.window);
    return ok;
}
