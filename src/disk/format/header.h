/*
 * The first 80 bytes of a data file and of a journal. Integers are little-endian.
 *
 *    0  8  "MCRDATA\n" or "MCRJRNL\n"
 *    8  8  format version: 3
 *   16  8  store id: random, and the same in all files of one store
 *   24  8  generation: 1 in a new store, and one more with each snapshot begun
 *   32  8  this generation's id: random
 *   40  8  the id of the generation before, or 0
 *   48  8  data file: the time at which it was taken, in ms since 1970
 *          journal: the length of the journal before it, or 0 if it began with its data file
 *   56  8  data file: the number of counters
 *          journal: how many bytes of its first frame's payload its data file already includes
 *   64  8  XXH3-64, with seed 0, of the 64 bytes before
 *   72  8  the home: 0 until the next file of the chain, a journal, is safely on the disk
 *
 * The home stands for the directory and the data file's name, by a hash that means nothing
 * elsewhere. So a file that is at home knows that its journal must be there, and a copy of it in
 * another place, such as a backup, stands alone. It is written in place and has no checksum: any
 * other value than this place's reads as a copy. In version 1 the header ends before it.
 *
 * Every later version keeps the first 16 bytes and the checksum where they are.
 */
#ifndef MCR_DISK_FORMAT_HEADER_H
#define MCR_DISK_FORMAT_HEADER_H

#include "base/compiler.h"

#define MCR_HEADER_SIZE 80
#define MCR_HEADER_SIZE_V1 72
#define MCR_HEADER_HOME 72
#define MCR_FORMAT_VERSION 3
#define MCR_DATA_MAGIC "MCRDATA\n"
#define MCR_JOURNAL_MAGIC "MCRJRNL\n"

/*
 * A file's lineage says which store it belongs to, and its place in that store's chain of
 * generations. A data file and the journal that carries on from it have the same lineage.
 */
struct mcr_lineage {
    uint64_t store_id;
    uint64_t generation;
    uint64_t id;
    uint64_t previous_id;
};

struct mcr_header {
    uint64_t version;
    struct mcr_lineage lineage;
    union {
        uint64_t time;
        uint64_t previous_length;
    };
    union {
        uint64_t counters;
        uint64_t included;
    };
    uint64_t home;
};

enum mcr_header_state {
    MCR_HEADER_SOUND,
    MCR_HEADER_FOREIGN, /* the magic is wrong */
    MCR_HEADER_DAMAGED
};

struct mcr_lineage mcr_lineage_new(void);
struct mcr_lineage mcr_lineage_next(struct mcr_lineage lineage);

void mcr_header_encode(char *bytes, const char *magic, const struct mcr_header *header);

/* Fills `header` in any case. The caller checks its version. */
enum mcr_header_state mcr_header_decode(const char *bytes, const char *magic,
                                        struct mcr_header *header);

#endif
