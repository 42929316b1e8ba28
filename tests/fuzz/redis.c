/* The fuzz target of the Redis protocol. */
#include "session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_session(&mcr_redis_front, data, size);
    return 0;
}
