#include "disk/format/header.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "base/random.h"

enum {
    MAGIC_SIZE = 8,
    CHECKSUM_AT = 64
};

struct mcr_lineage mcr_lineage_new(void)
{
    struct mcr_lineage origin = {0};
    mcr_random_fill(&origin.store_id, sizeof origin.store_id);
    return mcr_lineage_next(origin);
}

struct mcr_lineage mcr_lineage_next(struct mcr_lineage lineage)
{
    lineage.generation++;
    lineage.previous_id = lineage.id;
    mcr_random_fill(&lineage.id, sizeof lineage.id);
    return lineage;
}

void mcr_header_encode(char *bytes, const char *magic, const struct mcr_header *header)
{
    memcpy(bytes, magic, MAGIC_SIZE);
    mcr_store64(bytes + 8, MCR_FORMAT_VERSION);
    mcr_store64(bytes + 16, header->lineage.store_id);
    mcr_store64(bytes + 24, header->lineage.generation);
    mcr_store64(bytes + 32, header->lineage.id);
    mcr_store64(bytes + 40, header->lineage.previous_id);
    mcr_store64(bytes + 48, header->time);
    mcr_store64(bytes + 56, header->counters);
    mcr_store64(bytes + CHECKSUM_AT, XXH3_64bits(bytes, CHECKSUM_AT));
    mcr_store64(bytes + MCR_HEADER_HOME, header->home);
}

enum mcr_header_state mcr_header_decode(const char *bytes, const char *magic,
                                        struct mcr_header *header)
{
    header->version = mcr_load64(bytes + 8);
    header->lineage.store_id = mcr_load64(bytes + 16);
    header->lineage.generation = mcr_load64(bytes + 24);
    header->lineage.id = mcr_load64(bytes + 32);
    header->lineage.previous_id = mcr_load64(bytes + 40);
    header->time = mcr_load64(bytes + 48);
    header->counters = mcr_load64(bytes + 56);
    header->home = header->version > 1 ? mcr_load64(bytes + MCR_HEADER_HOME) : 0;
    if (memcmp(bytes, magic, MAGIC_SIZE) != 0)
        return MCR_HEADER_FOREIGN;
    bool sound = mcr_load64(bytes + CHECKSUM_AT) == XXH3_64bits(bytes, CHECKSUM_AT);
    return sound && header->version > 0 ? MCR_HEADER_SOUND : MCR_HEADER_DAMAGED;
}
