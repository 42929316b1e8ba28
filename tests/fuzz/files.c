#include "files.h"

#include "disk/file.h"
#include "disk/format/frame.h"
#include "disk/load/load.h"
#include "disk/snapshot.h"
#include "store/pool.h"

enum {
    STEP_HEAD = 5
};

static struct mcr_directory directory;
static struct mcr_error error;

bool __wrap_mcr_file_sync(void);

/* Waiting for the disk would take all the time. */
bool __wrap_mcr_file_sync(void)
{
    return true;
}

const struct mcr_paths *fuzz_paths(void)
{
    if (!directory.paths.data[0])
        REQUIRE(mcr_paths_init(&directory.paths, "fuzzed.dat", &error));
    return &directory.paths;
}

bool fuzz_take_step(struct fuzz_input *input, struct fuzz_step *step)
{
    if (input->size < STEP_HEAD)
        return false;
    const uint8_t *at = input->at;
    size_t length = MIN((size_t)(at[3] | at[4] << 8), input->size - STEP_HEAD);
    *step = (struct fuzz_step){at[0] % FUZZ_ACTIONS, at[1] | at[2] << 8, {at + STEP_HEAD, length}};
    *input = (struct fuzz_input){at + STEP_HEAD + length, input->size - STEP_HEAD - length};
    return true;
}

struct mcr_header fuzz_add_header(struct mcr_buffer *file, const char *magic,
                                  struct mcr_header header, const struct fuzz_step *step)
{
    char bytes[MCR_HEADER_SIZE];
    for (size_t i = 0; i < MIN(step->bytes.size, sizeof header); i++)
        ((uint8_t *)&header)[i] ^= step->bytes.at[i];
    mcr_header_encode(bytes, magic, &header);
    REQUIRE(mcr_buffer_append(file, bytes, sizeof bytes));
    return header;
}

void fuzz_add_frame(struct mcr_buffer *file, uint64_t mark, uint64_t salt,
                    const struct fuzz_step *step)
{
    static const char head[MCR_FRAME_HEAD];
    size_t offset = file->length;
    REQUIRE(mcr_buffer_append(file, head, sizeof head) &&
            mcr_buffer_append(file, step->bytes.at, step->bytes.size));
    mcr_frame_seal(file->data + offset, file->length - offset, mark, salt, offset);
}

void fuzz_damage(struct mcr_buffer *file, const struct fuzz_step *step)
{
    if (step->action == FUZZ_RAW)
        REQUIRE(mcr_buffer_append(file, step->bytes.at, step->bytes.size));
    else if (step->action == FUZZ_FLIP && file->length > 0)
        file->data[file->length - 1 - step->number % file->length] ^= 0x10;
    else if (step->action == FUZZ_CUT)
        file->length -= MIN(step->number, file->length);
}

void fuzz_write(struct mcr_buffer *file, const char *path)
{
    int fd = mcr_file_create(path);
    REQUIRE(fd >= 0 && (file->length == 0 || mcr_file_write(fd, file->data, file->length, 0)));
    mcr_file_close(fd);
    mcr_buffer_free(file);
}

void fuzz_save(struct mcr_store *store)
{
    const struct mcr_paths *paths = fuzz_paths();
    REQUIRE(mcr_paths_remove_journals(paths, 0, UINT64_MAX, &error) &&
            mcr_file_remove(paths->data) &&
            mcr_snapshot_write(&directory, store, FUZZ_LINEAGE, &error) &&
            mcr_file_rename(paths->temporary.text, paths->data));
}

static void note_damage(void *context, const char *what)
{
    REQUIRE(what[0] != '\0');
    *(bool *)context = true;
}

/* The digest is left alone if the files are refused. */
static bool load_strictly(uint64_t *digest)
{
    struct mcr_load load = {.store = mcr_store_create(), .error = &error};
    error.text[0] = '\0';
    bool ok = mcr_load(&load, fuzz_paths());
    REQUIRE(ok || error.text[0] != '\0');
    if (ok)
        *digest = fuzz_digest(load.store);
    mcr_store_destroy(load.store);
    return ok;
}

void fuzz_load(void)
{
    uint64_t digest = 0;
    bool is_sound = load_strictly(&digest);
    bool is_damaged = false;
    struct mcr_load salvage = {.store = mcr_store_create(),
                               .error = &error,
                               .on_damage = note_damage,
                               .context = &is_damaged};
    bool is_salvaged = mcr_load(&salvage, fuzz_paths());
    REQUIRE(!is_sound || (is_salvaged && !is_damaged));
    if (is_salvaged) {
        uint64_t salvaged = fuzz_digest(salvage.store);
        REQUIRE(!is_sound || salvaged == digest);
        fuzz_save(salvage.store);
        REQUIRE(load_strictly(&digest) && digest == salvaged);
    }
    mcr_store_destroy(salvage.store);
    REQUIRE(mcr_pool_live_bytes() == 0);
    REQUIRE(mcr_paths_remove_journals(fuzz_paths(), 0, UINT64_MAX, &error) &&
            mcr_file_remove(fuzz_paths()->data));
}
