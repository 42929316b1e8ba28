/* Words of neighbouring rows side by side. The compiler picks the machine's vector instructions. */
#ifndef MCR_STORE_LANES_H
#define MCR_STORE_LANES_H

#include "base/bytes.h"

#define MCR_LANES 4

typedef uint64_t mcr_lanes_t __attribute__((vector_size(MCR_LANES * sizeof(uint64_t))));

/* A macro, since how a function passes a vector depends on the instructions that it may use. */
#define MCR_LOAD_LANES(at, stride)                                                                 \
    ((mcr_lanes_t){mcr_load64(at), mcr_load64((at) + (stride)), mcr_load64((at) + 2 * (stride)),   \
                   mcr_load64((at) + 3 * (stride))})

#endif
