/*
 * How a name lies in memory. UUIDs and hashes are the commonest names that are used only once, so
 * their hex digits are stored two to a byte, after a first byte that no UTF-8 text has.
 */
#ifndef MCR_STORE_NAMES_PACKING_H
#define MCR_STORE_NAMES_PACKING_H

#include "store/key.h"

enum mcr_packing {
    MCR_PACKED_HEX = 0xfd,
    MCR_PACKED_UUID,
    MCR_PACKED_VERBATIM /* a name that starts with one of these three bytes itself */
};

#define MCR_PACKED_SIZE_MAX (MCR_NAME_SIZE_MAX + 1)

/* So many unpacked names are valid at a time, which is more than a key can have. */
#define MCR_UNPACKED_NAMES_MAX 64

/* The result is the name itself, or lies in `room`. */
struct mcr_name mcr_name_pack(struct mcr_name name, char room[MCR_PACKED_SIZE_MAX]);

struct mcr_name mcr_name_unpack_marked(struct mcr_name stored);

MCR_INLINE bool mcr_name_is_marked(struct mcr_name stored)
{
    return stored.length > 0 && (unsigned char)stored.text[0] >= MCR_PACKED_HEX;
}

MCR_INLINE struct mcr_name mcr_name_unpack(struct mcr_name stored)
{
    return MCR_LIKELY(!mcr_name_is_marked(stored)) ? stored : mcr_name_unpack_marked(stored);
}

#endif
