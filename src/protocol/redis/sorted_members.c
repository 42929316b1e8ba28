/* The commands on given members of a sorted set, but for those that hashes have too. */
#include "protocol/redis/handlers.h"
#include "protocol/redis/sorted_set.h"

/* The options of ZADD. */
enum option {
    IF_MISSING = 1,
    IF_PRESENT = 2,
    IF_GREATER = 4,
    IF_LESS = 8,
    COUNTS_CHANGES = 16,
    INCREMENTS = 32
};

/* What became of one member. */
enum outcome {
    ADDED,
    CHANGED,
    UNCHANGED,
    LEFT_OUT, /* by an option */
    FAILED    /* and answered */
};

static bool open_members(struct mcr_redis_call *call, struct mcr_key set,
                         struct mcr_sorted *members)
{
    return mcr_sorted_open(call->context->store, set, members) ||
           mcr_redis_fail_for_memory(call, "out of memory for the order of a sorted set");
}

bool mcr_redis_open_sorted_set(struct mcr_redis_call *call, size_t nth,
                               struct mcr_redis_sorted_set *set)
{
    set->members = (struct mcr_sorted){0};
    if (!mcr_redis_find_fields(call, nth, &set->item))
        return false;
    return set->item.type != MCR_REDIS_SORTED_SET ||
           open_members(call, set->item.cursor->key, &set->members);
}

void mcr_redis_mark_sorted_set(struct mcr_redis_call *call, struct mcr_cursor *member)
{
    mcr_store_resolve(call->context->store, member);
    mcr_write_order(call->context, mcr_key_prefix(member->key, member->key.depth - 1),
                    MCR_SORTED_SET);
}

static unsigned option_named(struct mcr_text word)
{
    static const struct {
        const char *name;
        enum option option;
    } options[] = {{"nx", IF_MISSING}, {"xx", IF_PRESENT},     {"gt", IF_GREATER},
                   {"lt", IF_LESS},    {"ch", COUNTS_CHANGES}, {"incr", INCREMENTS}};
    for (size_t i = 0; i < MCR_COUNT(options) && !mcr_is_digit(*word.at); i++)
        if (mcr_word_is(word, options[i].name))
            return options[i].option;
    return 0;
}

/* Returns the place of the first score among the words. */
static size_t read_options(const struct mcr_redis_call *call, unsigned *options)
{
    size_t at = 1;
    *options = 0;
    for (unsigned option; at < call->count && (option = option_named(call->words[at])); at++)
        *options |= option;
    return at;
}

/* The first member may start the set, and then marks it. */
void mcr_redis_declare_zadd(struct mcr_redis_call *call)
{
    unsigned options;
    enum mcr_op op = MCR_OP_SET_MEMBER;
    for (size_t i = read_options(call, &options) + 1; i < call->count && !call->refusal; i += 2) {
        mcr_redis_declare_field(call, op, call->words[i]);
        op = MCR_OP_SET;
    }
}

/* On false it has answered with an error. */
static bool check_options(struct mcr_redis_call *call, unsigned options, size_t words)
{
    const char *error = NULL;
    if (words == 0 || words % 2 == 1)
        return mcr_redis_reject_syntax(call);
    if (options & IF_MISSING && options & IF_PRESENT)
        error = "ERR XX and NX options at the same time are not compatible";
    else if (__builtin_popcount(options & (IF_MISSING | IF_GREATER | IF_LESS)) > 1)
        error = "ERR GT, LT, and/or NX options at the same time are not compatible";
    else if (options & INCREMENTS && words > 2)
        error = "ERR INCR option supports a single increment-element pair";
    return !error || mcr_redis_reject(call, error, MCR_NO_TEXT);
}

/* Leaves the member's new score in `score`. */
static enum outcome add_member(struct mcr_redis_call *call, size_t nth, unsigned options,
                               struct mcr_amount *score)
{
    struct mcr_amount old;
    bool exists = mcr_redis_read_field(call, nth, &old);
    if (options & (exists ? IF_MISSING : IF_PRESENT))
        return LEFT_OUT;
    if (options & INCREMENTS && !mcr_amount_add(old, *score, score)) {
        mcr_redis_refuse_range(call);
        return FAILED;
    }
    int order = mcr_amount_compare(*score, old);
    if (exists && ((options & IF_GREATER && order <= 0) || (options & IF_LESS && order >= 0)))
        return LEFT_OUT;
    if (exists && order == 0)
        return UNCHANGED;
    mcr_write_amount(call->context, mcr_redis_cursor(call, nth), *score);
    return exists ? CHANGED : ADDED;
}

/* `scores` has a score at every other word, one for each declared member. */
static void add_members(struct mcr_redis_call *call, const struct mcr_text *scores,
                        unsigned options)
{
    struct mcr_amount score = {0};
    enum mcr_redis_type type;
    /* A bad score changes nothing, so all are read first. The first is read last, and is kept. */
    for (size_t i = call->declared.count; i-- > 0;)
        if (!mcr_redis_read_float(call, scores[2 * i], &score))
            return;
    if (!mcr_redis_may_write_fields(call, &type))
        return;
    int64_t count = 0;
    enum outcome outcome = LEFT_OUT;
    for (size_t i = 0; i < call->declared.count; i++) {
        if (i > 0 && !mcr_redis_read_float(call, scores[2 * i], &score))
            return;
        outcome = add_member(call, i, options, &score);
        if (outcome == ADDED && i == 0 && type == MCR_REDIS_NONE)
            mcr_redis_mark_sorted_set(call, mcr_redis_cursor(call, i));
        if (outcome == ADDED || (outcome == CHANGED && options & COUNTS_CHANGES))
            count++;
    }
    if (!(options & INCREMENTS))
        mcr_redis_put_integer(call, count);
    else if (outcome == LEFT_OUT)
        mcr_redis_put_null(call);
    else if (outcome != FAILED)
        mcr_redis_put_score(call, score);
}

void mcr_redis_zadd(struct mcr_redis_call *call)
{
    unsigned options;
    size_t first = read_options(call, &options);
    if (check_options(call, options, call->count - first))
        add_members(call, &call->words[first], options);
}

void mcr_redis_declare_zincrby(struct mcr_redis_call *call)
{
    mcr_redis_declare_field(call, MCR_OP_SET_MEMBER, call->words[2]);
}

void mcr_redis_zincrby(struct mcr_redis_call *call)
{
    add_members(call, &call->words[1], INCREMENTS);
}

static void put_rank(struct mcr_redis_call *call, struct mcr_amount score, bool gives_score)
{
    struct mcr_key member = mcr_redis_cursor(call, 0)->key;
    struct mcr_sorted members;
    if (!open_members(call, mcr_key_prefix(member, member.depth - 1), &members))
        return;
    uint64_t place = mcr_sorted_place(&members, mcr_member_of(member, score));
    if (gives_score)
        mcr_redis_put_array(call, 2);
    mcr_redis_put_integer(call,
                          (int64_t)(call->command->descends ? members.count - 1 - place : place));
    if (gives_score)
        mcr_redis_put_score(call, score);
}

void mcr_redis_zrank(struct mcr_redis_call *call)
{
    struct mcr_amount score;
    bool gives_score = call->count > 2;
    if (gives_score && !mcr_word_is(call->words[2], "withscore")) {
        mcr_redis_reject_syntax(call);
        return;
    }
    if (!mcr_redis_may_read_fields(call))
        return;
    if (mcr_redis_read_field(call, 0, &score))
        put_rank(call, score, gives_score);
    else
        mcr_redis_put_null(call);
}
