/* The fuzz target of the native protocol. */
#include "session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_session(&mcr_native_front, data, size, false);
    return 0;
}
