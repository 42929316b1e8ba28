/* Reading a data file and its journals into a store. It changes no file. */
#ifndef MCR_DISK_LOAD_LOAD_H
#define MCR_DISK_LOAD_LOAD_H

#include "disk/format/header.h"
#include "disk/paths.h"
#include "store/store.h"

struct mcr_load {
    struct mcr_store *store;
    struct mcr_error *error;
    /* If set, damage does not stop the load: this hears of it, and what is readable is kept. */
    void (*on_damage)(void *context, const char *what);
    /* If set, hears how far each file has been read. */
    void (*on_progress)(void *context, const char *path, uint64_t done, uint64_t size);
    void *context;
    bool may_lack_journal; /* the operator has accepted the loss of a journal that is missing */

    /* What was found. These start as zeros. */
    bool has_data;
    struct mcr_lineage data; /* its generation is 0 if that is not known */
    uint64_t data_version;
    uint64_t data_home; /* see format/header.h */
    unsigned journals;  /* how many were replayed */
    struct mcr_header last_journal;
    uint64_t last_journal_end; /* after its last sound frame */
    uint64_t tail_generation;  /* from this journal on, and this offset in it, no sync is known */
    uint64_t tail_start;
    uint64_t journal_bytes;
    int64_t replay_time; /* microseconds */
};

/* The data file and its journals. With neither, it succeeds and `has_data` is false. */
MCR_CHECKED bool mcr_load(struct mcr_load *load, const struct mcr_paths *paths);

/* One data file, which must exist. */
MCR_CHECKED bool mcr_load_snapshot(struct mcr_load *load, const char *path);

#endif
