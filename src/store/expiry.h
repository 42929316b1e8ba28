/* Expiring keys, for the files of this folder. */
#ifndef MCR_STORE_EXPIRY_H
#define MCR_STORE_EXPIRY_H

#include "store/internal.h"

/* Removes an expired key from the store that is its context. */
mcr_expirer mcr_expiry_remove;

#endif
