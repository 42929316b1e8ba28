/*
 * The token bucket behind `rate`, in whole numbers.
 *
 * A bucket is a moment, its anchor, and how many tokens were missing then or have been taken since.
 * What has flowed back follows from the time since the anchor, so nothing is rounded and nothing
 * drifts. The deadline is when it will be full again, and the counter holds the rest:
 *
 *    5 bits   w - 12
 *    59 - w   the tokens taken
 *    w bits   the milliseconds from the anchor to the deadline
 */
#include <assert.h>

#include "exec/handlers.h"
#include "exec/writes.h"

enum {
    WIDTH_BITS = 5,
    WIDTH_MIN = 12,
};

struct bucket {
    int64_t anchor;
    uint64_t taken;
    uint64_t span; /* from the anchor to the deadline */
};

/* So many tokens flow back in so many milliseconds. */
struct flow {
    uint64_t tokens;
    uint64_t time;
};

static struct bucket unpack(uint64_t word, int64_t deadline)
{
    unsigned width = WIDTH_MIN + (unsigned)(word >> (64 - WIDTH_BITS));
    uint64_t span = word & mcr_mask(width);
    return (struct bucket){deadline - (int64_t)span, (word & mcr_mask(64 - WIDTH_BITS)) >> width,
                           span};
}

/* False if it does not fit a counter. */
static bool pack(struct bucket bucket, int64_t *value)
{
    unsigned width = MAX(mcr_bit_width(bucket.span), (unsigned)WIDTH_MIN);
    *value = (int64_t)((uint64_t)(width - WIDTH_MIN) << (64 - WIDTH_BITS) | bucket.taken << width |
                       bucket.span);
    return mcr_bit_width(bucket.taken) + width + WIDTH_BITS <= 64 && mcr_fits_counter(*value);
}

/* The same flow in lowest terms: the shortest time in which only whole tokens come back. */
static struct flow reduce(struct flow flow)
{
    uint64_t divisor = flow.tokens;
    for (uint64_t rest = flow.time; rest > 0;) {
        uint64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return (struct flow){flow.tokens / divisor, flow.time / divisor};
}

static mcr_uwide_t refill_in(uint64_t time, struct flow flow)
{
    return (mcr_uwide_t)time * flow.tokens / flow.time;
}

static mcr_uwide_t time_to_refill(uint64_t tokens, struct flow flow)
{
    return howmany((mcr_uwide_t)tokens * flow.time, flow.tokens);
}

/*
 * For a bucket that was stored under another LIMIT or SECONDS. What was taken stays so, even beyond
 * the new size, and has come back at the faster of the two paces. The anchor moves to now, so that
 * no time counts twice however often the settings change.
 */
static void change_pace(struct bucket *bucket, struct flow flow, int64_t now)
{
    uint64_t elapsed = (uint64_t)(now - bucket->anchor);
    struct flow old = {bucket->taken, MAX(bucket->span, 1)};
    mcr_uwide_t returned = MAX(refill_in(elapsed, old), refill_in(elapsed, flow));
    bucket->taken -= (uint64_t)MIN(returned, bucket->taken);
    bucket->anchor = now;
}

/* Moves the anchor as close to now as it can go by whole tokens. */
static void catch_up(struct bucket *bucket, struct flow flow, int64_t now)
{
    uint64_t elapsed = (uint64_t)(now - bucket->anchor);
    if (elapsed >= time_to_refill(bucket->taken, flow)) {
        *bucket = (struct bucket){.anchor = now};
        return;
    }
    bucket->anchor += (int64_t)(elapsed / flow.time * flow.time);
    bucket->taken -= elapsed / flow.time * flow.tokens;
}

bool mcr_run_rate(struct mcr_context *context, struct mcr_command *command)
{
    int64_t value;
    enum mcr_presence presence = mcr_store_read(context->store, &command->cursor, &value);
    int64_t deadline =
        presence == MCR_COUNTER ? mcr_store_deadline(context->store, command->cursor.key) : 0;
    if (presence != MCR_MISSING && !deadline)
        return mcr_stop(command, MCR_WRONG_KIND);

    uint64_t size = (uint64_t)command->number;
    int64_t window = command->limit * INT64_C(1000);
    struct flow flow = reduce((struct flow){size, (uint64_t)window});
    assert(flow.tokens > 0 && flow.time > 0);
    struct bucket bucket =
        deadline ? unpack((uint64_t)value, deadline) : (struct bucket){.anchor = context->now};
    bucket.anchor = MIN(bucket.anchor, context->now);
    /* No span is over two windows, unless it is from other settings. Those must lock nobody out. */
    if (context->now - bucket.anchor >= 2 * window)
        bucket.taken = 0;
    if (time_to_refill(bucket.taken, flow) != bucket.span)
        change_pace(&bucket, flow, context->now);
    catch_up(&bucket, flow, context->now);

    uint64_t returned = (uint64_t)refill_in((uint64_t)(context->now - bucket.anchor), flow);
    mcr_wide_t left = (mcr_wide_t)size - bucket.taken + returned - command->cost;
    if (command->cost == 0)
        return mcr_answer(command, (int64_t)MAX(left, 0));
    if (left < 0)
        return mcr_stop(command, MCR_GUARD_FAILED);
    bucket.taken += (uint64_t)command->cost;
    bucket.span = (uint64_t)time_to_refill(bucket.taken, flow);
    if (!pack(bucket, &value))
        return mcr_stop(command, MCR_OVERFLOW);
    mcr_write_counter(context, &command->cursor, value);
    mcr_write_deadline(context, command->cursor.key, bucket.anchor + (int64_t)bucket.span);
    return mcr_answer(command, (int64_t)left);
}
