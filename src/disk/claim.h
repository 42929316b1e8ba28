/*
 * A claim is the sole right to change a data file and its journals. It is a lock on their
 * directory, so there is no lock file for anybody to tidy away.
 */
#ifndef MCR_DISK_CLAIM_H
#define MCR_DISK_CLAIM_H

#include "disk/paths.h"

struct mcr_claim {
    struct mcr_paths paths;
    uint64_t home;    /* see format/header.h */
    int owner_fd;     /* the directory, locked for as long as the process lives */
    int directory_fd; /* the directory again, locked until a snapshot child has gone too */
};

/* Fails if another process has it, or if the directory cannot be written. */
MCR_CHECKED bool mcr_claim_take(struct mcr_claim *claim, const char *data, struct mcr_error *error);
void mcr_claim_release(struct mcr_claim *claim);

/* Exchanges it for the claim on another path, without waiting. On failure the old one stays. */
MCR_CHECKED bool mcr_claim_move(struct mcr_claim *claim, const char *data, struct mcr_error *error);

MCR_CHECKED bool mcr_claim_sync_directory(const struct mcr_claim *claim, struct mcr_error *error);

/* Records durably in a data file that its journal exists. The file keeps its stamp. */
MCR_CHECKED bool mcr_claim_set_home(const struct mcr_claim *claim, const char *path,
                                    struct mcr_error *error);

/* Renames the temporary file, which must be synced, to `path`, and syncs the directory. */
MCR_CHECKED bool mcr_claim_install(const struct mcr_claim *claim, const char *path,
                                   struct mcr_error *error);

#endif
