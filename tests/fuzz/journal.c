/*
 * The fuzz target of the journals' reader. They follow a sound data file, and each header begins
 * the next journal; its number says how many generations are skipped.
 */
#include "disk/format/frame.h"
#include "files.h"

enum {
    JOURNALS_MAX = 4,
    GENERATIONS = 256
};

struct chain {
    struct mcr_buffer file;
    struct mcr_lineage lineage;
    uint64_t generation; /* in the file's name */
    unsigned journals;
};

/* The counters 1-0 to 1-299, which take two leaves, and a deadline on one of them. */
static void save_data_file(void)
{
    struct mcr_store *store = mcr_store_create();
    for (mcr_level_t i = 0; i < 300; i++) {
        struct mcr_cursor cursor = {.key = {(mcr_level_t[]){1, i}, 2, 0}};
        int64_t value;
        REQUIRE(mcr_store_read(store, &cursor, &value) == MCR_MISSING);
        mcr_store_write(store, &cursor, (int64_t)i);
    }
    mcr_store_set_deadline(store, (struct mcr_key){(mcr_level_t[]){1, 5}, 2, 0}, 2000);
    fuzz_save(store);
    mcr_store_destroy(store);
}

static void end_journal(struct chain *chain)
{
    struct mcr_path path = mcr_paths_journal(fuzz_paths(), chain->generation);
    fuzz_write(&chain->file, path.text);
}

static void begin_journal(struct chain *chain, const struct fuzz_step *step)
{
    static const char zeros[MCR_JOURNAL_START - MCR_HEADER_SIZE];
    struct mcr_header header = {.lineage = chain->lineage};
    if (chain->journals++ > 0 || chain->file.length > 0) {
        header.previous_length = chain->file.length;
        header.lineage.previous_id = header.lineage.id++;
        header.lineage.generation++;
        end_journal(chain);
    }
    header.lineage.generation = (header.lineage.generation + step->number) % GENERATIONS;
    chain->generation = header.lineage.generation;
    chain->lineage = fuzz_add_header(&chain->file, MCR_JOURNAL_MAGIC, header, step).lineage;
    REQUIRE(mcr_buffer_append(&chain->file, zeros, sizeof zeros));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_input input = {data, size};
    struct chain chain = {.lineage = FUZZ_LINEAGE, .generation = FUZZ_LINEAGE.generation};
    save_data_file();
    for (struct fuzz_step step; fuzz_take_step(&input, &step);) {
        uint64_t salt = mcr_journal_salt(chain.lineage);
        if (step.action == FUZZ_HEADER && chain.journals < JOURNALS_MAX)
            begin_journal(&chain, &step);
        else if (step.action == FUZZ_FRAME)
            fuzz_add_frame(&chain.file, step.number, salt, &step);
        else if (step.action == FUZZ_NOTE && chain.file.length >= MCR_JOURNAL_START)
            mcr_frame_seal(chain.file.data + MCR_JOURNAL_SYNC_FRAME, MCR_FRAME_HEAD, step.number,
                           salt, MCR_JOURNAL_SYNC_FRAME);
        else
            fuzz_damage(&chain.file, &step);
    }
    end_journal(&chain);
    fuzz_load();
    return 0;
}
