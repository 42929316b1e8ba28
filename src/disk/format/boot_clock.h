/*
 * A "boot clock" in a file (see store/skew.h): a number, a hash of the kernel's boot id; and a
 * signed number, how many ms the store's time is ahead of the time since that boot.
 */
#ifndef MCR_DISK_FORMAT_BOOT_CLOCK_H
#define MCR_DISK_FORMAT_BOOT_CLOCK_H

#include "disk/format/number.h"
#include "store/skew.h"

MCR_INLINE char *mcr_boot_clock_put(char *to, struct mcr_boot_clock clock)
{
    return mcr_number_put(mcr_number_put(to, clock.boot), mcr_zigzag(clock.offset));
}

/* Gives the store the one that is all of a payload. False if that is malformed. */
MCR_INLINE bool mcr_boot_clock_take(struct mcr_store *store, struct mcr_source *payload)
{
    struct mcr_boot_clock clock = {.boot = mcr_number_get(payload)};
    clock.offset = mcr_unzigzag(mcr_number_get(payload));
    if (payload->at != payload->end || !mcr_skew_is_sound(clock.offset))
        return false;
    *mcr_store_boot_clock(store) = clock;
    return true;
}

#endif
