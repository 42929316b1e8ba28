/*
 * ZUNIONSTORE. It works out the whole result before it writes, and it writes under undo, since how
 * much room that takes is not known when it is admitted.
 */
#include <stdlib.h>

#include "protocol/redis/floats.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/sorted_set.h"

#define TOO_MANY "ERR a union may have at most 2000000 members"
#define NO_MEMORY "out of memory for a union of sorted sets"

enum aggregate {
    SUM,
    LEAST,
    GREATEST
};

enum {
    FIRST_SOURCE = 2, /* among the words, after the target and the number of sources */
    UNMERGED_MAX = 100000
};

struct job {
    struct mcr_redis_call *call;
    size_t sources;
    const struct mcr_text *weights; /* NULL if all are 1 */
    enum aggregate aggregate;
    bool is_target_a_source;
    struct mcr_member *members; /* of all the sources, and then of the result */
    size_t count;
    size_t merged; /* the count after the last merge */
};

/* 0 if the word is no number, or if the command has too few words for it. */
static size_t count_sources(const struct mcr_redis_call *call)
{
    uint64_t count;
    bool fits = mcr_word_read_number(call->words[1], &count) && count <= call->count - FIRST_SOURCE;
    return fits ? count : 0;
}

/* The target, and then the sources. */
void mcr_redis_declare_zunionstore(struct mcr_redis_call *call)
{
    size_t sources = count_sources(call);
    call->undeclared = MCR_MAY_WRITE;
    mcr_redis_declare_inside(call, MCR_OP_REPLACE);
    for (size_t i = 0; i < sources && !call->refusal; i++)
        mcr_redis_declare_key(call, MCR_OP_COUNT, call->words[FIRST_SOURCE + i]);
}

/* Each step has answered with an error if it returns false. */

static bool check_sources(struct job *job)
{
    struct mcr_redis_call *call = job->call;
    int64_t given;
    if (!mcr_redis_read_integer(call, call->words[1], &given))
        return false;
    if (given < 1)
        return mcr_redis_reject(call, "ERR at least 1 input key is needed", MCR_NO_TEXT);
    job->sources = count_sources(call);
    uint64_t members = 0;
    for (size_t i = 0; i < job->sources; i++) {
        struct mcr_redis_item source;
        if (!mcr_redis_find_fields(call, 1 + i, &source))
            return false;
        members += mcr_redis_count(call->context, source.cursor);
    }
    if (members > mcr_context_scan_limit(call->context))
        return mcr_redis_give_up(call);
    return job->sources > 0 || mcr_redis_reject_syntax(call);
}

static bool read_weight(const struct job *job, size_t nth, struct mcr_amount *weight)
{
    *weight = mcr_whole(1);
    if (job->weights && mcr_float_read(job->weights[nth], weight) == MCR_NOT_A_FLOAT)
        return mcr_redis_reject(job->call, "ERR weight value is not a float", MCR_NO_TEXT);
    return !job->weights || mcr_redis_read_float(job->call, job->weights[nth], weight);
}

static bool read_aggregate(struct job *job, struct mcr_text word)
{
    static const char *const names[] = {[SUM] = "sum", [LEAST] = "min", [GREATEST] = "max"};
    for (size_t i = 0; i < MCR_COUNT(names); i++) {
        if (mcr_word_is(word, names[i])) {
            job->aggregate = (enum aggregate)i;
            return true;
        }
    }
    return mcr_redis_reject_syntax(job->call);
}

static bool read_options(struct job *job)
{
    struct mcr_redis_call *call = job->call;
    for (size_t i = FIRST_SOURCE + job->sources; i < call->count; i++) {
        if (mcr_word_is(call->words[i], "weights") && i + job->sources < call->count) {
            job->weights = &call->words[i + 1];
            i += job->sources;
        } else if (!mcr_word_is(call->words[i], "aggregate") || i + 1 == call->count) {
            return mcr_redis_reject_syntax(call);
        } else if (!read_aggregate(job, call->words[++i])) {
            return false;
        }
    }
    return true;
}

static bool is_target(struct job *job, size_t nth)
{
    struct mcr_cursor *target = mcr_redis_cursor(job->call, 0);
    struct mcr_key source = mcr_redis_cursor(job->call, 1 + nth)->key;
    mcr_store_resolve(job->call->context->store, target);
    return source.depth == target->key.depth && mcr_key_shared(source, target->key) == source.depth;
}

static bool gather(struct job *job, size_t nth)
{
    struct mcr_redis_sorted_set source;
    struct mcr_amount weight;
    if (!read_weight(job, nth, &weight) || !mcr_redis_open_sorted_set(job->call, 1 + nth, &source))
        return false;
    size_t count = source.members.count;
    if (count == 0)
        return true;
    if (count > MCR_UNDO_STEPS_MAX)
        return mcr_redis_refuse(job->call, TOO_MANY, MCR_NO_TEXT);
    struct mcr_member *members = reallocarray(job->members, job->count + count, sizeof *members);
    if (!members)
        return mcr_redis_fail_for_memory(job->call, NO_MEMORY);
    job->members = members;
    job->is_target_a_source |= is_target(job, nth);
    members += job->count;
    job->count += count;
    mcr_sorted_read(&source.members, 0, count, members);
    for (size_t i = 0; job->weights && i < count; i++)
        if (!mcr_float_multiply(members[i].value, weight, &members[i].value))
            return mcr_redis_refuse_range(job->call);
    return true;
}

/* In the order of the store's keys, which is also the quickest to write. */
static int compare_levels(const void *left, const void *right)
{
    const struct mcr_member *a = left;
    const struct mcr_member *b = right;
    if (a->is_name != b->is_name)
        return a->is_name ? 1 : -1;
    return (a->level > b->level) - (a->level < b->level);
}

static void aggregate(enum aggregate how, struct mcr_total *total, struct mcr_amount score)
{
    if (how == SUM)
        mcr_total_add(total, score);
    else if ((mcr_total_compare(mcr_total_of(score), *total) < 0) == (how == LEAST))
        *total = mcr_total_of(score);
}

/* Leaves each member once. */
static bool merge(struct job *job)
{
    struct mcr_member *members = job->members;
    size_t merged = 0;
    if (job->count > 0)
        qsort(members, job->count, sizeof *members, compare_levels);
    for (size_t i = 0; i < job->count; merged++) {
        members[merged] = members[i];
        struct mcr_total total = mcr_total_of(members[i].value);
        while (++i < job->count && compare_levels(&members[merged], &members[i]) == 0)
            aggregate(job->aggregate, &total, members[i].value);
        if (!mcr_amount_of_total(total, &members[merged].value))
            return mcr_redis_refuse_range(job->call);
    }
    job->count = job->merged = merged;
    return merged <= MCR_UNDO_STEPS_MAX || mcr_redis_refuse(job->call, TOO_MANY, MCR_NO_TEXT);
}

/* The sources still have its name, which is copied because a write may move the store's texts. */
static bool write_member(struct mcr_redis_call *call, struct mcr_member member, bool marks_set)
{
    struct mcr_store *store = call->context->store;
    struct mcr_redis_place place;
    char text[MCR_NAME_SIZE_MAX];
    mcr_store_resolve(store, mcr_redis_cursor(call, 0));
    mcr_redis_place_at(&place, mcr_redis_cursor(call, 0));
    if (!place.cursor.key.names)
        mcr_redis_add_name(&place.cursor, MCR_REDIS_NUMERIC_CLOSING);
    if (member.is_name) {
        struct mcr_name name = mcr_store_name(store, member.level);
        name.text = memcpy(text, name.text, name.length);
        mcr_redis_add_name(&place.cursor, name);
    } else {
        mcr_redis_add_number(&place.cursor, member.level);
    }
    struct mcr_command write = {.op = marks_set ? MCR_OP_SET_MEMBER : MCR_OP_SET,
                                .cursor = place.cursor};
    if (mcr_scheduler_admit(call->session->service->scheduler, (struct mcr_request){&write, 1}) !=
        MCR_RAN)
        return mcr_redis_fail_for_room(call);
    struct mcr_amount old;
    enum mcr_presence presence = mcr_store_read_amount(store, &write.cursor, &old);
    if (presence != MCR_MISSING && presence != MCR_COUNTER)
        return mcr_redis_may_write(call, MCR_REDIS_BLOCKED, MCR_REDIS_SORTED_SET);
    mcr_write_amount(call->context, &write.cursor, member.value);
    if (marks_set)
        mcr_redis_mark_sorted_set(call, &write.cursor);
    return true;
}

/* A target that is also a source loses no member, so it is written in place. */
static bool store_result(struct job *job)
{
    struct mcr_redis_call *call = job->call;
    struct mcr_redis_item target;
    mcr_redis_look(call->context, mcr_redis_cursor(call, 0), &target);
    if (!mcr_redis_may_replace(call, mcr_redis_cursor(call, 0), &target))
        return false;
    if (job->is_target_a_source)
        mcr_redis_set_deadline(call, target.cursor, 0);
    else if (mcr_redis_is_present(target.type))
        mcr_redis_remove(call, target.cursor);
    const struct mcr_undo *undo = &call->context->undo;
    for (size_t i = 0; i < job->count && !undo->failure; i++)
        if (!write_member(call, job->members[i], i == 0 && !job->is_target_a_source))
            return false;
    return !undo->failure || mcr_redis_refuse(call, mcr_redis_undo_error(call), MCR_NO_TEXT);
}

void mcr_redis_zunionstore(struct mcr_redis_call *call)
{
    struct job job = {.call = call};
    bool is_sound = check_sources(&job) && read_options(&job);
    /* Merging as the members double keeps the memory near the size of the result. */
    for (size_t i = 0; is_sound && i < job.sources; i++)
        is_sound = (job.count < MAX(2 * job.merged, (size_t)UNMERGED_MAX) || merge(&job)) &&
                   gather(&job, i);
    if (is_sound && merge(&job)) {
        mcr_redis_begin_undo(call);
        if (store_result(&job))
            mcr_redis_put_integer(call, (int64_t)job.count);
        mcr_redis_end_undo(call);
    }
    free(job.members);
}
