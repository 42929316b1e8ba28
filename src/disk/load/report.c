#include "disk/load/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool mcr_report_damage(struct mcr_load *load, const char *format, ...)
{
    struct mcr_error what;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(what.text, sizeof what.text, format, arguments);
    va_end(arguments);
    if (!load->on_damage)
        return MCR_FAIL(load->error,
                        "%s. Nothing was changed. Put a backup in place with \"memcounter-tool "
                        "restore\", or copy what is readable with \"memcounter-tool salvage\"",
                        what.text);
    load->on_damage(load->context, what.text);
    return true;
}

bool mcr_report_decoding(struct mcr_load *load, const char *path, uint64_t offset,
                         enum mcr_decoding decoding)
{
    if (decoding == MCR_TOO_DEEP)
        return MCR_FAIL(load->error,
                        "%s does not fit this build: it has keys of more than %d levels. Use a "
                        "build with a larger MCR_STORAGE_LEVELS_MAX",
                        path, MCR_STORAGE_LEVELS_MAX);
    if (decoding == MCR_TOO_LARGE)
        return MCR_FAIL(load->error,
                        "%s does not fit this build: it has values of more than %zu bits. Use a "
                        "build with a larger mcr_int_t",
                        path, 8 * sizeof(mcr_int_t));
    return decoding == MCR_DECODED ||
           mcr_report_damage(load, "%s is damaged: the frame at byte %" PRIu64 " makes no sense",
                             path, offset);
}

bool mcr_report_version(struct mcr_load *load, const char *path, uint64_t version)
{
    return version <= MCR_FORMAT_VERSION ||
           MCR_FAIL(load->error,
                    "%s has format version %" PRIu64 ", which is newer than this memcounter reads "
                    "(%d). Upgrade memcounter, or restore a backup",
                    path, version, MCR_FORMAT_VERSION);
}

bool mcr_report_close(struct mcr_load *load, const char *path, struct mcr_frame_reader *reader,
                      bool ok)
{
    mcr_frame_reader_close(reader);
    if (reader->failure)
        return MCR_FAIL(load->error, "cannot read %s: %s", path, strerror(reader->failure));
    return ok;
}

void mcr_report_progress(const struct mcr_load *load, const char *path, uint64_t done,
                         uint64_t size)
{
    if (load->on_progress)
        load->on_progress(load->context, path, done, size);
}
