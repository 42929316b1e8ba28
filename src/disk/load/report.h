/* How the readers say what is wrong. Each returns whether the load goes on. */
#ifndef MCR_DISK_LOAD_REPORT_H
#define MCR_DISK_LOAD_REPORT_H

#include "disk/format/frame.h"
#include "disk/load/load.h"

/* The format names the file and the fault; the advice is added. */
MCR_CHECKED MCR_PRINTF(2) bool mcr_report_damage(struct mcr_load *load, const char *format, ...);

/* For the frame at `offset`, unless `decoding` is MCR_DECODED. */
MCR_CHECKED bool mcr_report_decoding(struct mcr_load *load, const char *path, uint64_t offset,
                                     enum mcr_decoding decoding);

/* If the version is newer than ours. That ends even a salvage. */
MCR_CHECKED bool mcr_report_version(struct mcr_load *load, const char *path, uint64_t version);

/* Closes the reader. A read that failed overrides `ok`, and any damage that it seemed to be. */
MCR_CHECKED bool mcr_report_close(struct mcr_load *load, const char *path,
                                  struct mcr_frame_reader *reader, bool ok);

void mcr_report_progress(const struct mcr_load *load, const char *path, uint64_t done,
                         uint64_t size);

#endif
