#include "disk/snapshot.h"

#include <sched.h>

#include "base/clock.h"
#include "base/log.h"
#include "disk/file.h"
#include "disk/format/boot_clock.h"
#include "disk/format/frame.h"
#include "disk/format/group.h"
#include "disk/format/layout.h"
#include "store/indexes/sorted.h"
#include "store/naming.h"
#include "store/skew.h"

enum {
    FRAME_SIZE = 16 << 10, /* about what one damaged byte costs a salvage */
    WRITE_SIZE = 256 << 10,
    WRITE_BACK_SIZE = 1 << 20,
};

#define TURN_TIME (MCR_MILLISECOND / 4)

struct writer {
    int64_t turn_ends;
    int fd;
    uint64_t offset; /* of the buffer in the file */
    uint64_t written_back;
    char *frame; /* the open one */
    char *end;
    uint64_t mark;
    uint64_t frame_keys;
    enum mcr_section section;
};

static char buffer[WRITE_SIZE + FRAME_SIZE + MCR_GROUP_SIZE_MAX + MCR_FRAME_HEAD + MCR_PADDING];
static struct mcr_table table;

static void open_frame(struct writer *writer, enum mcr_section section)
{
    writer->section = section;
    writer->frame = writer->end;
    writer->end = mcr_number_put(writer->frame + MCR_FRAME_HEAD, section);
}

static bool close_frame(struct writer *writer)
{
    mcr_frame_seal(writer->frame, (size_t)(writer->end - writer->frame), writer->mark, 0,
                   writer->offset + (size_t)(writer->frame - buffer));
    writer->mark += writer->frame_keys;
    writer->frame_keys = 0;

    size_t length = (size_t)(writer->end - buffer);
    if (length < WRITE_SIZE && writer->section != MCR_SECTION_END)
        return true;
    if (!mcr_file_write(writer->fd, buffer, length, writer->offset))
        return false;
    writer->offset += length;
    writer->end = buffer;
    if (writer->offset - writer->written_back >= WRITE_BACK_SIZE) {
        uint64_t whole = writer->offset / WRITE_BACK_SIZE * WRITE_BACK_SIZE;
        mcr_file_write_back(writer->fd, writer->written_back, whole - writer->written_back);
        writer->written_back = whole;
    }
    return true;
}

/* The loop may be waiting for this core, and the scheduler would step in only at its next tick. */
static void share_the_core(struct writer *writer)
{
    if (mcr_clock_steady() < writer->turn_ends)
        return;
    sched_yield();
    writer->turn_ends = mcr_clock_steady() + TURN_TIME;
}

static bool next_frame(struct writer *writer, enum mcr_section section)
{
    share_the_core(writer);
    if (!close_frame(writer))
        return false;
    open_frame(writer, section);
    return true;
}

static bool write_rows(void *context, const struct mcr_rows *rows)
{
    struct writer *writer = context;
    if (rows->count == 0)
        return true;
    mcr_rows_unpack(rows, &table);
    writer->end = mcr_group_encode(writer->end, &table);
    writer->frame_keys += table.count;
    return writer->end - writer->frame < FRAME_SIZE || next_frame(writer, writer->section);
}

static bool write_names(struct writer *writer, struct mcr_store *store)
{
    uint64_t count = mcr_store_totals(store).names;
    struct mcr_name name;
    mcr_level_t last_id = 0;
    for (mcr_level_t id = 0; mcr_store_first_name_from(store, &id, &name); id++) {
        if (writer->end - writer->frame >= FRAME_SIZE && !next_frame(writer, MCR_SECTION_NAMES))
            return false;
        if (writer->frame_keys++ == 0) {
            writer->end = mcr_number_put(writer->end, count);
            last_id = 0;
        }
        writer->end = mcr_text_put(mcr_number_put(writer->end, id - last_id), name);
        last_id = id;
    }
    return next_frame(writer, MCR_SECTION_COUNTERS);
}

static bool write_position(struct writer *writer, const struct mcr_position *position,
                           enum mcr_section next)
{
    writer->end = mcr_number_put(writer->end, position->offset);
    writer->end = mempcpy(writer->end, position->record.data, position->record.length);
    return next_frame(writer, next);
}

static bool write_skew(struct writer *writer, int64_t skew, enum mcr_section next)
{
    writer->end = mcr_number_put(writer->end, mcr_zigzag(skew));
    return next_frame(writer, next);
}

static bool write_flags(struct writer *writer, uint64_t flags, enum mcr_section next)
{
    writer->end = mcr_number_put(writer->end, flags);
    return next_frame(writer, next);
}

static bool write_orders(struct writer *writer, struct mcr_store *store)
{
    return mcr_store_totals(store).orders == 0 ||
           (next_frame(writer, MCR_SECTION_ORDERS) &&
            mcr_store_scan_orders(store, write_rows, writer));
}

static bool write_boot_clock(struct writer *writer, struct mcr_store *store, enum mcr_section next)
{
    writer->end = mcr_boot_clock_put(writer->end, *mcr_store_boot_clock(store));
    return next_frame(writer, next);
}

static bool write_store(int fd, struct mcr_store *store, struct mcr_lineage lineage)
{
    struct mcr_header header = {.lineage = lineage,
                                .time = (uint64_t)mcr_store_time(store),
                                .counters = mcr_store_totals(store).counters};
    mcr_header_encode(buffer, MCR_DATA_MAGIC, &header);
    struct writer writer = {.fd = fd, .end = buffer + MCR_HEADER_SIZE, .mark = lineage.id};
    bool has_names = mcr_store_totals(store).names > 0;
    bool has_deadlines = mcr_store_totals(store).deadlines > 0;
    enum mcr_section first = has_names ? MCR_SECTION_NAMES : MCR_SECTION_COUNTERS;
    const struct mcr_position *position = mcr_store_position(store);
    bool has_position = position->record.length > 0;
    int64_t skew = mcr_store_skew(store);
    enum mcr_section after_position = skew ? MCR_SECTION_SKEW : MCR_SECTION_FLAGS;
    open_frame(&writer, has_position ? MCR_SECTION_POSITION : after_position);
    return (!has_position || write_position(&writer, position, after_position)) &&
           (!skew || write_skew(&writer, skew, MCR_SECTION_FLAGS)) &&
           write_flags(&writer, mcr_store_flags(store),
                       has_deadlines ? MCR_SECTION_BOOT_CLOCK : first) &&
           (!has_deadlines || write_boot_clock(&writer, store, first)) &&
           (!has_names || write_names(&writer, store)) &&
           mcr_store_scan(store, MCR_EVERY_KEY, MCR_NO_KEY, write_rows, &writer) &&
           next_frame(&writer, MCR_SECTION_DEADLINES) &&
           mcr_store_scan_deadlines(store, write_rows, &writer) && write_orders(&writer, store) &&
           next_frame(&writer, MCR_SECTION_END) && close_frame(&writer);
}

bool mcr_snapshot_write(const struct mcr_directory *directory, struct mcr_store *store,
                        struct mcr_lineage lineage, struct mcr_error *error)
{
    const char *path = directory->paths.temporary.text;
    int fd = mcr_file_create(path);
    if (fd < 0)
        return MCR_FAIL(error, "cannot create %s: %m", path);
    bool ok = (write_store(fd, store, lineage) || MCR_FAIL(error, "cannot write %s: %m", path)) &&
              (mcr_file_sync(fd) || MCR_FAIL(error, "cannot sync %s: %m", path));
    mcr_file_close(fd);
    if (!ok)
        mcr_file_remove(path);
    return ok;
}

static bool relabel(int fd, struct mcr_lineage lineage)
{
    char bytes[MCR_HEADER_SIZE];
    struct mcr_header header;
    if (!mcr_file_read(fd, bytes, sizeof bytes, 0))
        return false;
    mcr_header_decode(bytes, MCR_DATA_MAGIC, &header);
    header.lineage = lineage;
    header.home = 0;
    mcr_header_encode(bytes, MCR_DATA_MAGIC, &header);
    return mcr_file_write(fd, bytes, sizeof bytes, 0);
}

bool mcr_snapshot_adopt(const struct mcr_directory *directory, const char *from,
                        struct mcr_lineage lineage, struct mcr_error *error)
{
    int fd = mcr_file_open(from, true);
    bool ok = (fd >= 0 && relabel(fd, lineage) && mcr_file_sync(fd) &&
               mcr_file_rename(from, directory->paths.temporary.text)) ||
              MCR_FAIL(error, "cannot make %s the data file: %m", from);
    mcr_file_close(fd);
    return ok;
}

bool mcr_snapshot_install(const struct mcr_directory *directory, struct mcr_lineage lineage,
                          struct mcr_error *error)
{
    if (!mcr_directory_install(directory, directory->paths.data, error))
        return false;
    /* The data is safe either way, and the next start or snapshot tries again. */
    if (!mcr_paths_remove_journals(&directory->paths, 0, lineage.generation, error))
        mcr_log(LOG_WARNING, "%s", error->text);
    return true;
}
