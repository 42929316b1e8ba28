/*
 * The token bucket behind `rate`, in whole numbers.
 *
 * A bucket is a moment, its anchor, and how many tokens were missing then or have been taken since.
 * What has flowed back follows from the time since the anchor, so nothing is rounded and nothing
 * drifts. The deadline is when it will be full again, and the state holds the rest. Most states are
 * packed into a whole number. From its highest bit, with w at least 20:
 *
 *   58 - w bits  the tokens taken
 *   w bits       the milliseconds from the anchor to the deadline
 *   5 bits       w - 20
 *
 * A bucket that is too large for that takes 8 bytes more. The whole part of its state is the tokens
 * taken, and the fraction is the milliseconds, in units of its last place.
 */
#include <assert.h>

#include "exec/handlers.h"
#include "exec/writes.h"

enum {
    WIDTH_BITS = 5,
    WIDTH_MIN = 20,
    DUMP_ROUNDING_MS = 1000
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

static unsigned width_of(uint64_t span)
{
    return MAX(mcr_bit_width(span), (unsigned)WIDTH_MIN);
}

/* False if `rate` cannot have stored that value, for a bucket with that deadline. */
static bool unpack(int64_t value, int64_t deadline, struct bucket *bucket)
{
    unsigned width = WIDTH_MIN + (unsigned)(value & (int64_t)mcr_mask(WIDTH_BITS));
    uint64_t rest = (uint64_t)value >> WIDTH_BITS;
    uint64_t span = rest & mcr_mask(width);
    *bucket = (struct bucket){deadline - (int64_t)span, rest >> width, span};
    return value > 0 && bucket->taken > 0 && span > 0 && width == width_of(span);
}

/* False if it does not fit a counter. */
static bool pack(struct bucket bucket, int64_t *value)
{
    unsigned width = width_of(bucket.span);
    *value = (int64_t)((bucket.taken << width | bucket.span) << WIDTH_BITS | (width - WIDTH_MIN));
    return mcr_bit_width(bucket.taken) + width + WIDTH_BITS < 64 && mcr_fits_counter(*value);
}

/* False if no bucket has that state. */
static bool decode(struct mcr_amount state, int64_t deadline, struct bucket *bucket)
{
    if (state.fraction == 0)
        return unpack(state.whole, deadline, bucket);
    *bucket =
        (struct bucket){deadline - (int64_t)state.fraction, (uint64_t)state.whole, state.fraction};
    return state.whole > 0 && state.fraction < MCR_BUCKET_FRACTION_END;
}

/* False if the tokens taken, which are fewer than twice the LIMIT, do not fit a counter. */
static bool encode(struct bucket bucket, struct mcr_amount *state)
{
    state->fraction = 0;
    return pack(bucket, &state->whole) ||
           mcr_amount_of_total((struct mcr_total){bucket.taken, bucket.span}, state);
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

/*
 * Format 2 kept a bucket as a plain counter, and its dumps spell one so. The first `rate` claims a
 * counter whose anchor has passed, if it was stored in that format, or if it is to the bit what
 * this very LIMIT and SECONDS would have left.
 */
static bool is_old_bucket(struct mcr_amount value, struct bucket bucket, struct flow flow,
                          int64_t now)
{
    return bucket.anchor <= now + DUMP_ROUNDING_MS && bucket.anchor > 0 &&
           (value.fraction == MCR_OLD_COUNTER_TAG ||
            (value.fraction == 0 && time_to_refill(bucket.taken, flow) == bucket.span));
}

/* False if the key holds something else. A bucket that has lost its deadline is full. */
static bool read_bucket(struct mcr_context *context, struct mcr_cursor *cursor, struct flow flow,
                        struct bucket *bucket)
{
    struct mcr_amount value;
    enum mcr_presence presence = mcr_store_read_stored(context->store, cursor, &value);
    *bucket = (struct bucket){.anchor = context->now};
    if (mcr_is_at_word(cursor))
        return false;
    if (presence != MCR_COUNTER)
        return presence == MCR_MISSING;
    int64_t deadline = mcr_store_deadline(context->store, cursor->key);
    if (mcr_is_bucket_tag(value.fraction))
        return !deadline || decode(mcr_bucket_state(value), deadline, bucket);
    return deadline && unpack(value.whole, deadline, bucket) &&
           is_old_bucket(value, *bucket, flow, context->now);
}

static void write_state(struct mcr_context *context, struct mcr_cursor *cursor,
                        struct mcr_amount state)
{
    state.fraction += MCR_BUCKET_TAG;
    mcr_write_amount(context, cursor, state);
}

bool mcr_run_bucket(struct mcr_context *context, struct mcr_command *command)
{
    struct mcr_amount state = mcr_command_amount(command);
    struct mcr_amount old;
    struct bucket bucket;
    enum mcr_presence presence = mcr_store_read_stored(context->store, &command->cursor, &old);
    if ((presence != MCR_MISSING && !mcr_is_bucket_tag(old.fraction)) ||
        mcr_is_at_word(&command->cursor) || !decode(state, 0, &bucket))
        return mcr_decline(command, MCR_WRONG_KIND);
    write_state(context, &command->cursor, state);
    return mcr_answer_amount(command, state);
}

bool mcr_run_rate(struct mcr_context *context, struct mcr_command *command)
{
    uint64_t size = (uint64_t)command->number;
    int64_t window = command->limit * INT64_C(1000);
    struct flow flow = reduce((struct flow){size, (uint64_t)window});
    struct bucket bucket;
    assert(flow.tokens > 0 && flow.time > 0);
    if (!read_bucket(context, &command->cursor, flow, &bucket))
        return mcr_stop(command, MCR_WRONG_KIND);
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
    struct mcr_amount state;
    if (!encode(bucket, &state))
        return mcr_stop(command, MCR_OVERFLOW);
    write_state(context, &command->cursor, state);
    mcr_write_deadline(context, command->cursor.key, bucket.anchor + (int64_t)bucket.span);
    return mcr_answer(command, (int64_t)left);
}
