/*
 * What the targets of the file readers share. An input is a list of steps that build files: an
 * action byte, a number and a length of two bytes each, little-endian, and that many bytes.
 * Headers and frames are sealed by the real code, so the fuzzer gets past their checksums.
 */
#ifndef MCR_TESTS_FUZZ_FILES_H
#define MCR_TESTS_FUZZ_FILES_H

#include "base/buffer.h"
#include "disk/format/layout.h"
#include "disk/paths.h"
#include "fuzz.h"

enum fuzz_action {
    FUZZ_HEADER, /* the bytes are XORed into the fields of the header that belongs here */
    FUZZ_FRAME,  /* the bytes are its payload, and the number makes its mark */
    FUZZ_RAW,    /* appends the bytes as they are */
    FUZZ_FLIP,   /* damages the byte that lies `number` before the end */
    FUZZ_CUT,    /* removes `number` bytes from the end */
    FUZZ_NOTE,   /* in a journal, writes the sync note with the number as its mark */
    FUZZ_ACTIONS
};

struct fuzz_input {
    const uint8_t *at;
    size_t size;
};

struct fuzz_step {
    enum fuzz_action action;
    size_t number;
    struct fuzz_input bytes;
};

#define FUZZ_LINEAGE ((struct mcr_lineage){.store_id = 7, .generation = 2, .id = 20})

/* The files are in the current directory. */
const struct mcr_paths *fuzz_paths(void);

/* False at the end of the input. */
bool fuzz_take_step(struct fuzz_input *input, struct fuzz_step *step);

/* Returns the header as the step has changed it. */
struct mcr_header fuzz_add_header(struct mcr_buffer *file, const char *magic,
                                  struct mcr_header header, const struct fuzz_step *step);
void fuzz_add_frame(struct mcr_buffer *file, uint64_t mark, uint64_t salt,
                    const struct fuzz_step *step);

/* Carries out a step that adds raw bytes, flips or cuts. */
void fuzz_damage(struct mcr_buffer *file, const struct fuzz_step *step);

/* Writes the file and empties the buffer. */
void fuzz_write(struct mcr_buffer *file, const char *path);

/* Makes a store the data file. */
void fuzz_save(struct mcr_store *store);

/*
 * Loads the files strictly and as a salvage, which must agree if the files are sound. What
 * was salvaged must survive a snapshot. Removes the files.
 */
void fuzz_load(void);

#endif
