/*
 * Sketches in the store. The one at KEY is the counters KEY-MARK-N, where MARK is the name
 * MCR_SKETCH_MARK and each value is word N of its registers. A word of zeros is left out.
 */
#ifndef MCR_EXEC_SKETCH_SKETCH_H
#define MCR_EXEC_SKETCH_SKETCH_H

#include "exec/batch.h"
#include "exec/query/query.h"
#include "exec/sketch/registers.h"

/*
 * Makes a `see` raise one word of the sketch at its key, which must end the batch's levels. It
 * takes two more levels, unless the key is too deep to hold a sketch.
 */
void mcr_sketch_aim(struct mcr_batch *batch, struct mcr_command *see, struct mcr_sketch_word word);

/* Merges every sketch whose key the pattern matches into `words`. False if time ran out. */
MCR_CHECKED bool mcr_sketch_merge(struct mcr_query *query, struct mcr_pattern pattern,
                                  uint64_t words[MCR_SKETCH_WORDS]);

#endif
