/* The fuzz target of the data file's reader. A frame's number is how many keys it holds. */
#include "files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct mcr_header header = {.lineage = FUZZ_LINEAGE, .time = 1000};
    struct fuzz_input input = {data, size};
    struct mcr_buffer file = {0};
    uint64_t mark = 0;
    for (struct fuzz_step step; fuzz_take_step(&input, &step);) {
        if (step.action == FUZZ_HEADER) {
            mark = fuzz_add_header(&file, MCR_DATA_MAGIC, header, &step).lineage.id;
        } else if (step.action == FUZZ_FRAME) {
            fuzz_add_frame(&file, mark, 0, &step);
            mark += step.number;
        } else {
            fuzz_damage(&file, &step);
        }
    }
    fuzz_write(&file, fuzz_paths()->data);
    fuzz_load();
    return 0;
}
