/*
 * What the targets of the wire protocols share. An input is a byte of options, then what a client
 * sends, in which each byte 0xff stands for a second that passes.
 */
#ifndef MCR_TESTS_FUZZ_SESSION_H
#define MCR_TESTS_FUZZ_SESSION_H

#include "fuzz.h"
#include "protocol/native/front.h"
#include "protocol/redis/front.h"

/*
 * Serves the input twice, whole and in pieces, each time on a new store. Replaying the journal
 * must give the same store again, and the replies must be the same unless they `may_differ`.
 */
void fuzz_session(const struct mcr_front *protocol, const uint8_t *data, size_t size,
                  bool may_differ);

#endif
