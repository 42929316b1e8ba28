#include "base/random.h"

#include <errno.h>
#include <sys/random.h>

#include "base/log.h"

void mcr_random_fill(void *bytes, size_t length)
{
    for (size_t filled = 0; filled < length;) {
        ssize_t count = getrandom((char *)bytes + filled, length - filled, 0);
        if (count < 0 && errno != EINTR)
            mcr_die("cannot get random bytes: %m");
        filled += (size_t)MAX(count, 0);
    }
}

uint64_t mcr_random(void)
{
    uint64_t number;
    mcr_random_fill(&number, sizeof number);
    return number;
}
