/* The commands on a range of a sorted set, given by ranks or by scores. */
#include <stdlib.h>

#include "protocol/redis/floats.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/paging.h"
#include "protocol/redis/sorted_set.h"

enum {
    MEMBERS_AT_ONCE = 128,
    STEPS_PER_MEMBER = 8,
    LEVELS_PER_CHANGE = 2 /* what the rest of a change takes in the journal, at most */
};

struct bound {
    enum mcr_float_kind kind;
    struct mcr_amount score;
    bool is_open;
};

/* A range as the client gives it. */
struct range {
    bool is_by_score;
    bool descends;
    bool gives_scores;
    int64_t start; /* ranks, which count from the end if they are negative */
    int64_t stop;
    struct bound min;
    struct bound max;
    int64_t offset; /* of LIMIT */
    int64_t limit;  /* negative for none */
};

/* The members in a range, by their places from the lowest score up. */
struct span {
    uint64_t from;
    uint64_t count;
};

static struct range range_of_command(const struct mcr_redis_command *command)
{
    return (struct range){
        .is_by_score = command->is_by_score, .descends = command->descends, .limit = -1};
}

/* The readers answer with an error if they return false. */

static bool read_bound(struct mcr_redis_call *call, struct mcr_text word, struct bound *bound)
{
    bound->is_open = word.length > 0 && *word.at == '(';
    if (bound->is_open)
        word = (struct mcr_text){word.at + 1, word.length - 1};
    bound->kind = mcr_float_read(word, &bound->score);
    return bound->kind != MCR_NOT_A_FLOAT ||
           mcr_redis_reject(call, "ERR min or max is not a float", MCR_NO_TEXT);
}

static bool read_ends(struct mcr_redis_call *call, struct range *range)
{
    const struct mcr_text *words = call->words;
    if (range->is_by_score)
        return read_bound(call, words[1], range->descends ? &range->max : &range->min) &&
               read_bound(call, words[2], range->descends ? &range->min : &range->max);
    return mcr_redis_read_integer(call, words[1], &range->start) &&
           mcr_redis_read_integer(call, words[2], &range->stop);
}

static bool read_options(struct mcr_redis_call *call, struct range *range)
{
    /* The other commands say in their names what ZRANGE leaves to its options. */
    bool is_zrange = !range->descends && !range->is_by_score;
    for (size_t i = 3; i < call->count; i++) {
        struct mcr_text word = call->words[i];
        if (mcr_word_is(word, "withscores")) {
            range->gives_scores = true;
        } else if (mcr_word_is(word, "limit") && i + 2 < call->count) {
            if (!mcr_redis_read_integer(call, call->words[i + 1], &range->offset) ||
                !mcr_redis_read_integer(call, call->words[i + 2], &range->limit))
                return false;
            i += 2;
        } else if (is_zrange && !range->descends && mcr_word_is(word, "rev")) {
            range->descends = true;
        } else if (is_zrange && !range->is_by_score && mcr_word_is(word, "byscore")) {
            range->is_by_score = true;
        } else {
            return mcr_redis_reject_syntax(call);
        }
    }
    return range->is_by_score || range->limit == -1 ||
           mcr_redis_reject(call, "ERR syntax error, LIMIT is only supported with BYSCORE",
                            MCR_NO_TEXT);
}

static uint64_t count_below(const struct mcr_sorted *members, struct bound bound, bool or_equal)
{
    if (bound.kind == MCR_FLOAT_FITS)
        return mcr_sorted_count_below(members, bound.score, or_equal);
    return bound.kind == MCR_FLOAT_TOO_LOW ? 0 : members->count;
}

/* The part of a span that is left after skipping some from the end at which a range starts. */
static struct span part_of(struct span whole, uint64_t skipped, uint64_t most, bool descends)
{
    skipped = MIN(skipped, whole.count);
    uint64_t count = MIN(most, whole.count - skipped);
    return (struct span){whole.from + (descends ? whole.count - skipped - count : skipped), count};
}

static struct span span_of(const struct mcr_sorted *members, const struct range *range)
{
    int64_t count = (int64_t)members->count;
    if (count == 0)
        return (struct span){0};
    if (range->is_by_score) {
        uint64_t from = count_below(members, range->min, range->min.is_open);
        uint64_t end = count_below(members, range->max, !range->max.is_open);
        /* As unsigned numbers, a negative offset skips all and a negative limit takes all. */
        return part_of((struct span){from, MAX(end, from) - from}, (uint64_t)range->offset,
                       (uint64_t)range->limit, range->descends);
    }
    int64_t start = range->start < 0 ? MAX(range->start + count, 0) : range->start;
    int64_t stop = range->stop < 0 ? range->stop + count : MIN(range->stop, count);
    return part_of((struct span){0, members->count}, (uint64_t)start,
                   stop < start ? 0 : (uint64_t)(stop - start) + 1, range->descends);
}

/* Whether each member and its score make an array of their own. */
enum form {
    MEMBERS,
    FLAT_PAIRS,
    NESTED_PAIRS
};

/* Returns the length of its name. */
static size_t put_member(struct mcr_redis_call *call, const struct mcr_member *member,
                         enum form form)
{
    char room[MCR_REDIS_FIELD_ROOM];
    struct mcr_key level = {&member->level, 1, member->is_name ? mcr_set_of(0) : 0};
    struct mcr_text name = mcr_redis_spell_field(room, call->context->store, level);
    if (form == NESTED_PAIRS)
        mcr_redis_put_array(call, 2);
    mcr_redis_put_string(call, name);
    if (form != MEMBERS)
        mcr_redis_put_score(call, member->value);
    return name.length;
}

/* On false it has answered with an error instead. */
static bool put_members(struct mcr_redis_call *call, const struct mcr_sorted *members,
                        struct span span, bool descends, enum form form)
{
    struct mcr_redis_page page;
    mcr_redis_page_init(&page, call);
    mcr_redis_put_array(call, form == FLAT_PAIRS ? 2 * span.count : span.count);
    for (uint64_t done = 0; done < span.count; done += MEMBERS_AT_ONCE) {
        struct mcr_member some[MEMBERS_AT_ONCE];
        struct span part = part_of(span, done, MEMBERS_AT_ONCE, descends);
        size_t bytes = 0;
        mcr_sorted_read(members, part.from, part.count, some);
        for (size_t i = 0; i < part.count; i++)
            bytes += put_member(call, &some[descends ? part.count - 1 - i : i], form);
        if (span.count > MEMBERS_AT_ONCE &&
            !mcr_redis_page_step(&page, STEPS_PER_MEMBER * part.count + bytes / 64))
            break;
    }
    return mcr_redis_page_end(&page);
}

static void remove_member(struct mcr_redis_call *call, struct mcr_key set, struct mcr_member member)
{
    mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
    memcpy(levels, set.levels, set.depth * sizeof *levels);
    levels[set.depth] = member.level;
    mcr_level_set_t names = set.names | (member.is_name ? mcr_set_of(set.depth) : 0);
    mcr_redis_remove(call, &(struct mcr_cursor){.key = {levels, set.depth + 1, names}});
}

/* Each removal is a change in the journal, which the command could not declare. */
static bool reserve_removals(struct mcr_redis_call *call, struct mcr_key set, uint64_t count)
{
    struct mcr_demand demand = {.flags = MCR_WRITES | MCR_REMOVES,
                                .levels = count * (set.depth + 1 + LEVELS_PER_CHANGE)};
    mcr_scheduler_interrupt_batch(call->session->service->scheduler);
    return mcr_admit_again(call->context, &demand);
}

/* False, with nothing removed, if there is no room. That has been logged. */
static bool remove_members(struct mcr_redis_call *call, struct mcr_redis_sorted_set *set,
                           struct span span)
{
    if (span.count == 0)
        return true;
    if (span.count == set->members.count) {
        mcr_redis_remove(call, set->item.cursor);
        return true;
    }
    struct mcr_member *members = reallocarray(NULL, span.count, sizeof *members);
    if (!members) {
        mcr_stats_count_shortage(call->context->stats, MCR_NO_MEMORY,
                                 "out of memory to trim a sorted set");
        return false;
    }
    mcr_sorted_read(&set->members, span.from, span.count, members);
    bool has_room = reserve_removals(call, set->item.cursor->key, span.count);
    for (size_t i = 0; has_room && i < span.count; i++)
        remove_member(call, set->item.cursor->key, members[i]);
    free(members);
    return has_room;
}

/* Whether the words, if they are ranks, span so few members that the reply need not be timed. */
static bool spans_few_ranks(const struct mcr_redis_call *call)
{
    int64_t start;
    int64_t stop;
    return mcr_redis_parse_integer(call->words[1], &start) &&
           mcr_redis_parse_integer(call->words[2], &stop) && (start < 0) == (stop < 0) &&
           stop - start < MEMBERS_AT_ONCE;
}

void mcr_redis_declare_zrange(struct mcr_redis_call *call)
{
    bool is_short = spans_few_ranks(call);
    for (size_t i = 3; i < call->count; i++) {
        if (mcr_word_is(call->words[i], "byscore"))
            is_short = false;
        else if (mcr_word_is(call->words[i], "bylex"))
            call->refusal = "ERR Unsupported option 'BYLEX'";
    }
    mcr_redis_declare_key(call, is_short ? MCR_OP_GLANCE : MCR_OP_COUNT, call->words[0]);
}

void mcr_redis_zrange(struct mcr_redis_call *call)
{
    struct range range = range_of_command(call->command);
    struct mcr_redis_sorted_set set;
    if (!read_options(call, &range) || !read_ends(call, &range) ||
        !mcr_redis_open_sorted_set(call, 0, &set))
        return;
    enum form pairs = call->speaks_resp3 ? NESTED_PAIRS : FLAT_PAIRS;
    put_members(call, &set.members, span_of(&set.members, &range), range.descends,
                range.gives_scores ? pairs : MEMBERS);
}

void mcr_redis_zcount(struct mcr_redis_call *call)
{
    struct range range = range_of_command(call->command);
    struct mcr_redis_sorted_set set;
    if (read_ends(call, &range) && mcr_redis_open_sorted_set(call, 0, &set))
        mcr_redis_put_integer(call, (int64_t)span_of(&set.members, &range).count);
}

/* It reads the whole set, and then removes. */
void mcr_redis_declare_zremrange(struct mcr_redis_call *call)
{
    call->undeclared = MCR_MAY_WRITE;
    if (mcr_redis_declare_key(call, MCR_OP_COUNT, call->words[0]))
        mcr_redis_declare_key(call, MCR_OP_REMOVE, call->words[0]);
}

void mcr_redis_zremrange(struct mcr_redis_call *call)
{
    struct range range = range_of_command(call->command);
    struct mcr_redis_sorted_set set;
    if (!read_ends(call, &range) || !mcr_redis_open_sorted_set(call, 0, &set))
        return;
    struct span span = span_of(&set.members, &range);
    if (remove_members(call, &set, span))
        mcr_redis_put_integer(call, (int64_t)span.count);
    else
        mcr_redis_fail_for_room(call);
}

static bool read_count(struct mcr_redis_call *call, int64_t *count)
{
    if (call->count > 2)
        return mcr_redis_reject_syntax(call);
    return call->count == 1 || (mcr_redis_parse_integer(call->words[1], count) && *count >= 0) ||
           mcr_redis_reject(call, "ERR value is out of range, must be positive", MCR_NO_TEXT);
}

void mcr_redis_zpop(struct mcr_redis_call *call)
{
    bool descends = call->command->descends;
    struct mcr_redis_sorted_set set;
    int64_t count = 1;
    if (!read_count(call, &count) || !mcr_redis_open_sorted_set(call, 0, &set))
        return;
    struct span span = part_of((struct span){0, set.members.count}, 0, (uint64_t)count, descends);
    enum form form = call->speaks_resp3 && call->count > 1 ? NESTED_PAIRS : FLAT_PAIRS;
    size_t from = call->output->length;
    if (put_members(call, &set.members, span, descends, form) &&
        !remove_members(call, &set, span)) {
        call->output->length = from;
        mcr_redis_fail_for_room(call);
    }
}
