#include "faults.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

#include "shared.h"

enum {
    POLL_MICROSECONDS = 500
};

static struct {
    _Atomic int64_t failing; /* these three are sets of rig_call */
    _Atomic int64_t holding;
    _Atomic int64_t counting;
    _Atomic int64_t countdown; /* the counted call that brings it to 0 fails */
    _Atomic int64_t held;      /* how many calls are waiting */
    _Atomic int64_t failed;    /* the calls that have, as a set */
} * plan;

__attribute__((constructor)) static void map_plan(void)
{
    plan = rig_map_shared("MCR_RIG_FAULTS", sizeof *plan);
}

bool rig_fails(enum rig_call call, int cause)
{
    if (!plan)
        return false;
    if (plan->holding & call) {
        plan->held++;
        while (plan->holding & call)
            usleep(POLL_MICROSECONDS);
        plan->held--;
    }
    if (!(plan->failing & call) && !(plan->counting & call && --plan->countdown == 0))
        return false;
    plan->failed |= call;
    errno = cause;
    return true;
}
