/* The chain from a data file through its journals, and telling damage from an unsynced tail. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "disk/format/boot_clock.h"
#include "disk/format/layout.h"
#include "disk/load/replay.h"
#include "disk/load/report.h"

struct journal {
    struct mcr_load *load;
    const struct mcr_paths *paths;
    struct mcr_path path;
    uint64_t generation; /* by its name */
    bool is_last;
    struct mcr_frame_reader reader;
    struct mcr_header header;
    bool header_is_sound;
};

/* How far the journal was synced, by its sync frame and the frames from `offset` on. */
static uint64_t synced_length(struct journal *journal, uint64_t offset)
{
    struct mcr_frame frame;
    uint64_t synced =
        mcr_frame_read(&journal->reader, MCR_JOURNAL_SYNC_FRAME, &frame) ? frame.mark : 0;
    for (; mcr_frame_find(&journal->reader, &offset, &frame); offset = frame.end)
        synced = MAX(synced, frame.mark);
    return synced;
}

/* Whether it was begun for a snapshot just before a crash, so that all of it is tail. */
static bool was_never_synced(struct journal *journal)
{
    const struct mcr_load *load = journal->load;
    return journal->is_last && load->journals > 0 &&
           journal->generation == load->last_journal.lineage.generation + 1 &&
           synced_length(journal, MCR_JOURNAL_START) == 0;
}

static bool replay_frames(struct journal *journal, uint64_t included)
{
    struct mcr_load *load = journal->load;
    struct mcr_frame_reader *reader = &journal->reader;
    const char *path = journal->path.text;
    /* The data file's own journal was synced as far as the data file depends on it. */
    uint64_t synced = load->journals == 0 ? MCR_JOURNAL_START + included : 0;
    if (reader->size < MIN(synced, MCR_JOURNAL_START) &&
        !mcr_report_damage(load, "%s is cut short: all its changes are lost", path))
        return false;
    uint64_t offset = MCR_JOURNAL_START;
    bool surveyed = false;
    for (;;) {
        struct mcr_frame frame;
        if (!mcr_frame_read(reader, offset, &frame)) {
            synced = MAX(synced, surveyed ? 0 : synced_length(journal, offset));
            surveyed = true;
            if (offset >= synced)
                break;
            uint64_t gap = offset;
            bool more = mcr_frame_find(reader, &offset, &frame);
            if (!mcr_report_damage(load,
                                   "%s is damaged or cut short in its synced part: the changes "
                                   "from byte %" PRIu64 " to %" PRIu64 " are lost",
                                   path, gap, more ? offset : synced))
                return false;
            if (!more)
                break;
        }
        enum mcr_decoding decoding = MCR_MALFORMED;
        uint64_t skip = offset == MCR_JOURNAL_START ? included : 0;
        if (skip <= (uint64_t)(frame.payload.end - frame.payload.at)) {
            frame.payload.at += skip;
            decoding = mcr_replay(load->store, &frame.payload, load->on_damage != NULL);
        }
        if (!mcr_report_decoding(load, path, offset, decoding))
            return false;
        synced = MAX(synced, frame.mark);
        offset = frame.end;
        mcr_report_progress(load, path, offset, reader->size);
    }
    if (synced > 0) {
        load->tail_generation = journal->generation;
        load->tail_start = synced;
    }
    struct mcr_frame clock;
    if (mcr_frame_read(reader, MCR_JOURNAL_CLOCK_FRAME, &clock))
        mcr_boot_clock_take(load->store, &clock.payload);
    load->journals++;
    load->last_journal = journal->header;
    load->last_journal_end = offset;
    load->journal_bytes += offset;
    return true;
}

/* Whether a journal from before the data file led up to it, and only missed its removal. */
static bool is_superseded(const struct journal *journal)
{
    struct mcr_lineage own = journal->header.lineage;
    struct mcr_lineage data = journal->load->data;
    return own.store_id == data.store_id && own.generation < data.generation &&
           (own.generation + 1 < data.generation || own.id == data.previous_id);
}

static bool continues_chain(const struct journal *journal)
{
    const struct mcr_load *load = journal->load;
    struct mcr_lineage own = journal->header.lineage;
    struct mcr_lineage last = load->last_journal.lineage;
    if (load->journals == 0)
        return own.store_id == load->data.store_id && own.id == load->data.id;
    return own.store_id == last.store_id && own.generation == last.generation + 1 &&
           own.previous_id == last.id;
}

/* Reads the header. Where it is unreadable, takes the lineage that the journal ought to have. */
static void read_header(struct journal *journal)
{
    const struct mcr_load *load = journal->load;
    const char *bytes = mcr_frame_reader_bytes(&journal->reader, 0, MCR_HEADER_SIZE);
    journal->header_is_sound =
        bytes && mcr_header_decode(bytes, MCR_JOURNAL_MAGIC, &journal->header) == MCR_HEADER_SOUND;
    if (!journal->header_is_sound) {
        struct mcr_lineage known = load->journals > 0 ? load->last_journal.lineage : load->data;
        journal->header = (struct mcr_header){
            .lineage = {.store_id = known.store_id, .generation = journal->generation}};
    }
    journal->reader.salt = mcr_journal_salt(journal->header.lineage);
}

static bool follow_broken_chain(struct journal *journal)
{
    struct mcr_load *load = journal->load;
    const char *path = journal->path.text;
    if (!journal->header_is_sound)
        return was_never_synced(journal) ||
               (mcr_report_damage(load, "%s is damaged or cut short in its header", path) &&
                (journal->generation < load->data.generation || replay_frames(journal, 0)));
    if (load->data.generation == 0) /* only a salvage gets here, and has said why */
        return replay_frames(journal, 0);
    struct mcr_lineage own = journal->header.lineage;
    if (own.store_id == load->data.store_id && own.generation > load->data.generation)
        return mcr_report_damage(load,
                                 "%s does not belong to %s: that is an older data file, or a "
                                 "journal between them is missing",
                                 path, journal->paths->data) &&
               replay_frames(journal, 0);
    return mcr_report_damage(load, "%s belongs to another data file than %s, and cannot be used",
                             path, journal->paths->data);
}

static bool follow(struct journal *journal)
{
    struct mcr_load *load = journal->load;
    read_header(journal);
    if (!mcr_report_version(load, journal->path.text, journal->header.version))
        return false;
    bool sound =
        journal->header_is_sound && journal->header.lineage.generation == journal->generation;
    if (sound && is_superseded(journal))
        return true;
    if (!sound || !continues_chain(journal))
        return follow_broken_chain(journal);
    if (load->journals == 0)
        return replay_frames(journal, MIN(journal->header.included, UINT32_MAX));
    if (load->last_journal_end == journal->header.previous_length)
        return replay_frames(journal, 0);
    struct mcr_path previous = mcr_paths_journal(journal->paths, journal->generation - 1);
    return was_never_synced(journal) ||
           (mcr_report_damage(load,
                              "%s is damaged or cut short in its synced part: it ends at byte "
                              "%" PRIu64 " instead of %" PRIu64,
                              previous.text, load->last_journal_end,
                              journal->header.previous_length) &&
            replay_frames(journal, 0));
}

static bool load_journal(struct mcr_load *load, const struct mcr_paths *paths, uint64_t generation,
                         bool is_last)
{
    struct journal journal = {.load = load,
                              .paths = paths,
                              .path = mcr_paths_journal(paths, generation),
                              .generation = generation,
                              .is_last = is_last};
    if (!mcr_frame_reader_open(&journal.reader, journal.path.text))
        journal.reader.failure = errno;
    bool ok = !journal.reader.failure && follow(&journal);
    return mcr_report_close(load, journal.path.text, &journal.reader, ok);
}

/* The last file says whether another followed it here. */
static bool check_end_of_chain(struct mcr_load *load, const struct mcr_paths *paths)
{
    uint64_t home = load->journals > 0 ? load->last_journal.home : load->data_home;
    if (home != mcr_paths_home(paths) || load->may_lack_journal)
        return true;
    uint64_t generation =
        load->journals > 0 ? load->last_journal.lineage.generation + 1 : load->data.generation;
    struct mcr_path path = mcr_paths_journal(paths, generation);
    if (load->on_damage)
        return mcr_report_damage(load, "%s is missing: all its changes are lost", path.text);
    return MCR_FAIL(load->error,
                    "the journal %s is missing, and %s was not left by a clean stop. Nothing was "
                    "changed. Put the journal back, or go on without its changes with "
                    "\"memcounter-tool restore %s %s\"",
                    path.text, paths->data, paths->data, paths->data);
}

bool mcr_load(struct mcr_load *load, const struct mcr_paths *paths)
{
    struct mcr_generations journals;
    if (!mcr_paths_list_journals(paths, &journals, load->error))
        return false;
    bool ok = true;
    if (access(paths->data, F_OK) == 0 || errno != ENOENT) {
        ok = mcr_load_snapshot(load, paths->data);
    } else if (journals.count > 0) {
        struct mcr_path first = mcr_paths_journal(paths, journals.numbers[0]);
        ok = mcr_report_damage(load, "%s is missing, but its journal %s is there", paths->data,
                               first.text);
    }
    int64_t started = mcr_clock_steady();
    for (size_t i = 0; ok && i < journals.count; i++)
        ok = load_journal(load, paths, journals.numbers[i], i + 1 == journals.count);
    load->replay_time = mcr_clock_steady() - started;
    free(journals.numbers);
    if (ok && load->data_version == 2)
        mcr_store_tag_old_counters(load->store);
    return ok && check_end_of_chain(load, paths);
}
