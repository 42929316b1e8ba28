/* Reading a data file. */
#include <errno.h>
#include <inttypes.h>

#include "disk/format/boot_clock.h"
#include "disk/format/group.h"
#include "disk/format/layout.h"
#include "disk/load/replay.h"
#include "disk/load/report.h"
#include "store/indexes/sorted.h"
#include "store/naming.h"
#include "store/skew.h"
#include "store/spelling.h"

struct reading {
    struct mcr_load *load;
    const char *path;
    struct mcr_frame_reader reader;
    struct mcr_header header;
    uint64_t next_mark;
    bool lost_some;
    enum mcr_section section;
    struct mcr_key last; /* counter */
    mcr_level_t last_levels[MCR_STORAGE_LEVELS_MAX];
};

static struct mcr_table table;

enum {
    NAMES_AHEAD = 12
};

static void prefetch_names(const struct mcr_store *store, struct mcr_source *names, unsigned count)
{
    for (; count > 0 && names->at < names->end; count--) {
        mcr_number_get(names);
        mcr_store_prefetch_binding(store, mcr_text_get(names));
    }
}

static enum mcr_decoding take_names(struct reading *reading, struct mcr_source *payload)
{
    struct mcr_store *store = reading->load->store;
    /* A name takes two bytes at least, so a wrong count cannot take much memory. */
    uint64_t count = mcr_number_get(payload);
    mcr_store_expect_names(store, MIN(count, reading->reader.size / 2));
    struct mcr_source ahead = *payload;
    prefetch_names(store, &ahead, NAMES_AHEAD);
    for (mcr_level_t id = 0; payload->at < payload->end; reading->next_mark++) {
        prefetch_names(store, &ahead, 1);
        id += mcr_number_get(payload);
        struct mcr_name name = mcr_text_get(payload);
        if (mcr_source_overrun(payload) || !mcr_store_bind_name(store, id, name))
            return MCR_MALFORMED;
    }
    return MCR_DECODED;
}

static enum mcr_decoding take_counters(struct reading *reading)
{
    bool may_not_fit = sizeof(mcr_int_t) < sizeof(int64_t) || table.has_fractions;
    for (unsigned row = 0; may_not_fit && row < table.count; row++)
        if (!mcr_amount_fits(mcr_table_amount(&table, row)))
            return MCR_TOO_LARGE;
    mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
    if (reading->last.depth > 0 &&
        !mcr_key_precedes(reading->last, mcr_table_key(&table, 0, levels)))
        return MCR_MALFORMED;
    if (!mcr_store_has_names_of(reading->load->store, &table, reading->lost_some))
        return MCR_MALFORMED;
    reading->last = mcr_table_key(&table, table.count - 1, reading->last_levels);
    mcr_store_append(reading->load->store, &table);
    return MCR_DECODED;
}

static enum mcr_decoding take_deadlines(struct reading *reading)
{
    struct mcr_store *store = reading->load->store;
    for (unsigned row = 0; row < table.count; row++) {
        mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
        struct mcr_cursor cursor = {.key = mcr_table_key(&table, row, levels)};
        if (table.values[row] <= 0 || table.values[row] > MCR_TIME_MAX)
            return MCR_MALFORMED;
        if (mcr_store_has(store, &cursor))
            mcr_store_set_deadline(store, cursor.key, table.values[row]);
        else if (!reading->lost_some)
            return MCR_MALFORMED;
    }
    return MCR_DECODED;
}

static enum mcr_decoding take_orders(struct reading *reading)
{
    struct mcr_store *store = reading->load->store;
    for (unsigned row = 0; row < table.count; row++) {
        mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
        struct mcr_cursor cursor = {.key = mcr_table_key(&table, row, levels)};
        if (table.values[row] != MCR_INDEXED && table.values[row] != MCR_SORTED_SET)
            return MCR_MALFORMED;
        if (mcr_store_is_branch(store, &cursor))
            mcr_store_set_order(store, cursor.key, (enum mcr_order)table.values[row]);
        else if (!reading->lost_some)
            return MCR_MALFORMED;
    }
    return MCR_DECODED;
}

static enum mcr_decoding take_group(struct reading *reading, uint64_t section)
{
    if (section == MCR_SECTION_COUNTERS)
        return take_counters(reading);
    return section == MCR_SECTION_ORDERS ? take_orders(reading) : take_deadlines(reading);
}

static enum mcr_decoding take_skew(struct mcr_store *store, struct mcr_source *payload)
{
    int64_t skew = mcr_unzigzag(mcr_number_get(payload));
    if (payload->at != payload->end || !mcr_skew_is_sound(skew))
        return MCR_MALFORMED;
    mcr_store_set_skew(store, skew);
    return MCR_DECODED;
}

static enum mcr_decoding take_flags(struct mcr_store *store, struct mcr_source *payload)
{
    mcr_store_set_flags(store, mcr_number_get(payload));
    return payload->at == payload->end ? MCR_DECODED : MCR_MALFORMED;
}

static enum mcr_decoding take_frame(struct reading *reading, struct mcr_source *payload)
{
    uint64_t section = mcr_number_get(payload);
    if (section == MCR_SECTION_POSITION && reading->last.depth == 0) {
        mcr_store_position(reading->load->store)->offset = mcr_number_get(payload);
        return mcr_replay_record(reading->load->store, *payload);
    }
    if (section == MCR_SECTION_SKEW && reading->last.depth == 0)
        return take_skew(reading->load->store, payload);
    if (section == MCR_SECTION_FLAGS && reading->last.depth == 0)
        return take_flags(reading->load->store, payload);
    if (section == MCR_SECTION_BOOT_CLOCK && reading->last.depth == 0)
        return mcr_boot_clock_take(reading->load->store, payload) ? MCR_DECODED : MCR_MALFORMED;
    if (section == MCR_SECTION_NAMES && reading->last.depth == 0)
        return take_names(reading, payload);
    /* Marks may come wherever deadlines may. */
    uint64_t stage = section == MCR_SECTION_ORDERS ? MCR_SECTION_DEADLINES : section;
    if (stage < reading->section || stage > MCR_SECTION_END || mcr_source_overrun(payload))
        return MCR_MALFORMED;
    reading->section = (enum mcr_section)stage;
    while (payload->at < payload->end) {
        enum mcr_decoding decoding = mcr_group_decode(payload, &table);
        if (decoding == MCR_DECODED)
            decoding = take_group(reading, section);
        if (decoding != MCR_DECODED)
            return decoding;
        reading->next_mark += table.count;
    }
    return MCR_DECODED;
}

/* Reports the bytes from `from` up to the next sound frame, or up to the end if there is none. */
static bool report_gap(struct reading *reading, uint64_t from, uint64_t to,
                       const struct mcr_frame *next)
{
    char key[MCR_KEY_TEXT_MAX + MCR_PADDING] = "the start";
    if (reading->last.depth > 0)
        *mcr_spell_key(key, reading->load->store, reading->last) = '\0';
    reading->lost_some = true;
    if (!next)
        return mcr_report_damage(reading->load,
                                 "%s is cut short or damaged at byte %" PRIu64
                                 ": what it held after %s is lost",
                                 reading->path, from, key);
    return mcr_report_damage(reading->load,
                             "%s is damaged from byte %" PRIu64 " to %" PRIu64
                             ": the keys that it held there, after %s, are lost",
                             reading->path, from, to, key);
}

/* Where the header is damaged, so that the version is not known, the frames show its size. */
static uint64_t header_size(struct reading *reading)
{
    struct mcr_frame frame;
    uint64_t version = reading->header.version;
    if (version == 0 && mcr_frame_read(&reading->reader, MCR_HEADER_SIZE_V1, &frame))
        version = 1;
    return version == 1 ? MCR_HEADER_SIZE_V1 : MCR_HEADER_SIZE;
}

static bool read_frames(struct reading *reading)
{
    struct mcr_frame_reader *reader = &reading->reader;
    uint64_t offset = header_size(reading);
    /* A file of version 3 says otherwise in a frame, which a damaged header does not hide. */
    if (reading->header.version < 3)
        mcr_store_set_flags(reading->load->store, MCR_STORE_NUMERIC_KEYS);
    while (reading->section != MCR_SECTION_END) {
        struct mcr_frame frame;
        uint64_t found = offset;
        if (!mcr_frame_find(reader, &found, &frame))
            return report_gap(reading, offset, reader->size, NULL);
        bool follows = found == offset && (frame.mark == reading->next_mark || reading->lost_some);
        if (!follows && !report_gap(reading, offset, found, &frame))
            return false;
        enum mcr_decoding decoding = take_frame(reading, &frame.payload);
        if (!mcr_report_decoding(reading->load, reading->path, found, decoding))
            return false;
        if (decoding != MCR_DECODED)
            reading->lost_some = true;
        mcr_store_defragment_fully(reading->load->store);
        offset = frame.end;
        mcr_report_progress(reading->load, reading->path, offset, reader->size);
    }
    return offset == reader->size ||
           mcr_report_damage(reading->load,
                             "%s is damaged: it goes on after its end at byte %" PRIu64,
                             reading->path, offset);
}

static bool read_header(struct reading *reading)
{
    struct mcr_load *load = reading->load;
    const char *path = reading->path;
    char bytes[MCR_HEADER_SIZE] = MCR_DATA_MAGIC;
    size_t length = MIN(reading->reader.size, sizeof bytes);
    const char *found = length ? mcr_frame_reader_bytes(&reading->reader, 0, length) : NULL;
    if (found)
        memcpy(bytes, found, length);
    struct mcr_header header;
    enum mcr_header_state state = mcr_header_decode(bytes, MCR_DATA_MAGIC, &header);
    reading->lost_some = state != MCR_HEADER_SOUND;

    if (state == MCR_HEADER_FOREIGN)
        return mcr_report_damage(load,
                                 "%s is not a memcounter data file (those of 0.0.5 cannot be "
                                 "read), or its start is damaged",
                                 path);
    if (length < sizeof bytes)
        return mcr_report_damage(load, "%s is %s", path, length ? "cut short" : "empty");
    if ((state == MCR_HEADER_SOUND || !load->on_damage) &&
        !mcr_report_version(load, path, header.version))
        return false;
    if (state == MCR_HEADER_DAMAGED || header.time > MCR_TIME_MAX)
        return mcr_report_damage(load, "%s is damaged in its header", path);
    reading->header = header;
    reading->next_mark = header.lineage.id;
    load->data = header.lineage;
    load->data_version = header.version;
    load->data_home = header.home;
    return true;
}

static bool check_count(struct reading *reading)
{
    uint64_t found = mcr_store_totals(reading->load->store).counters;
    return found == reading->header.counters || reading->header.version == 0 ||
           mcr_report_damage(reading->load,
                             "%s is damaged: %" PRIu64 " of its %" PRIu64 " counters are readable",
                             reading->path, found, reading->header.counters);
}

bool mcr_load_snapshot(struct mcr_load *load, const char *path)
{
    struct reading reading = {.load = load, .path = path};
    if (!mcr_frame_reader_open(&reading.reader, path))
        reading.reader.failure = errno;
    load->has_data = true;
    bool ok = !reading.reader.failure && read_header(&reading) && read_frames(&reading) &&
              check_count(&reading);
    mcr_store_drop_unused_names(load->store);
    if (ok)
        mcr_store_expire_until(load->store, (int64_t)reading.header.time);
    return mcr_report_close(load, path, &reading.reader, ok);
}
