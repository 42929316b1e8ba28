/* What all fuzz targets share: their entry point, and checks of a store. */
#ifndef MCR_TESTS_FUZZ_H
#define MCR_TESTS_FUZZ_H

#include <assert.h>

#include "store/store.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Runs an expression that must be true, whether or not assertions are compiled in. */
#define REQUIRE(holds) ((holds) ? (void)0 : __assert_fail(#holds, __FILE__, __LINE__, __func__))

/* Checks that scans, reads and totals agree, and returns a hash of all counters and deadlines. */
uint64_t fuzz_digest(struct mcr_store *store);

#endif
