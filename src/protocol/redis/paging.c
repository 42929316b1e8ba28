/*
 * A cursor is a number, which cannot hold a whole key. So it names a slot that holds the key. A
 * scan keeps its slot from page to page, with its last two cursors, so that a page may be asked for
 * twice. A cursor that is no longer known starts the scan again, which repeats keys but skips none.
 */
#include "protocol/redis/paging.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "protocol/redis/glob.h"
#include "protocol/redis/keyspace.h"

enum {
    SLOTS = 1024,
    GLOB_SIZE_MAX = 4096,
    DEFAULT_COUNT = 10,
    STEPS_PER_CHECK = 4096,
    STEPS_PER_PAGE = 50000,
};

static struct position {
    uint64_t cursor;
    struct mcr_entry last;
} slots[SLOTS][2];

/* When each slot was last used, as a serial number; 0 if its scan has ended. */
static uint64_t uses[SLOTS];
static uint64_t serial;

static void copy_key(struct mcr_entry *to, struct mcr_key key)
{
    for (unsigned i = 0; i < key.depth; i++)
        to->levels[i] = key.levels[i];
    to->key = (struct mcr_key){to->levels, key.depth, key.names};
}

static struct position *find_position(uint64_t cursor)
{
    struct position *slot = slots[cursor % SLOTS];
    if (cursor == 0 || (slot[0].cursor != cursor && slot[1].cursor != cursor))
        return NULL;
    return slot[0].cursor == cursor ? &slot[0] : &slot[1];
}

static size_t least_recent_slot(void)
{
    size_t least = 0;
    for (size_t i = 1; i < SLOTS && uses[least] > 0; i++)
        if (uses[i] < uses[least])
            least = i;
    return least;
}

static uint64_t next_cursor(const struct mcr_redis_page *page)
{
    /* A random start keeps an earlier daemon's cursors unknown, and all fit a double. */
    serial = serial ? serial + 1 : (mcr_random() >> 32 << 8) + 1;
    const struct position *previous = find_position(page->cursor);
    size_t slot = previous ? page->cursor % SLOTS : least_recent_slot();
    struct position *next = previous == &slots[slot][0] ? &slots[slot][1] : &slots[slot][0];
    uses[slot] = serial;
    copy_key(&next->last, page->last.key);
    next->cursor = serial * SLOTS + slot;
    return next->cursor;
}

void mcr_redis_page_init(struct mcr_redis_page *page, struct mcr_redis_call *call)
{
    *page = (struct mcr_redis_page){.call = call, .wanted = SIZE_MAX, .from = call->output->length};
}

bool mcr_redis_page_read_glob(struct mcr_redis_page *page, struct mcr_text glob)
{
    page->glob = mcr_word_is(glob, "*") ? MCR_NO_TEXT : glob;
    return glob.length <= GLOB_SIZE_MAX ||
           mcr_redis_refuse(page->call, "ERR a pattern may have at most 4096 bytes", MCR_NO_TEXT);
}

static bool read_option(struct mcr_redis_page *page, struct mcr_text name, struct mcr_text value)
{
    int64_t count;
    if (mcr_word_is(name, "match"))
        return mcr_redis_page_read_glob(page, value);
    if (mcr_word_is(name, "type") && page->call->command->keys == MCR_REDIS_NO_KEYS) {
        page->type = value;
        return true;
    }
    if (!mcr_word_is(name, "count"))
        return mcr_redis_refuse_option(page->call, name);
    if (!mcr_redis_read_integer(page->call, value, &count))
        return false;
    page->wanted = (size_t)count;
    return count > 0 || mcr_redis_reject_syntax(page->call);
}

bool mcr_redis_page_read_scan(struct mcr_redis_page *page, size_t first)
{
    struct mcr_redis_call *call = page->call;
    if (!mcr_word_read_number(call->words[first], &page->cursor))
        return mcr_redis_reject(call, "ERR invalid cursor", MCR_NO_TEXT);
    const struct position *position = find_position(page->cursor);
    if (position)
        copy_key(&page->last, position->last.key);
    page->wanted = DEFAULT_COUNT;
    for (size_t i = first + 1; i < call->count; i += 2) {
        if (i + 1 == call->count)
            return mcr_redis_refuse_option(call, call->words[i]);
        if (!read_option(page, call->words[i], call->words[i + 1]))
            return false;
    }
    return true;
}

bool mcr_redis_page_matches(struct mcr_redis_page *page, struct mcr_text text)
{
    return !page->glob.at || mcr_glob_matches(page->glob, text, &page->steps);
}

bool mcr_redis_page_step(struct mcr_redis_page *page, size_t steps)
{
    page->steps += steps;
    if (page->wanted != SIZE_MAX)
        return page->seen < page->wanted && page->steps < STEPS_PER_PAGE;
    if (page->steps - page->checked_steps >= STEPS_PER_CHECK) {
        page->checked_steps = page->steps;
        page->has_failed = page->call->lacks_memory || !mcr_context_may_scan(page->call->context);
    }
    return !page->has_failed;
}

void mcr_redis_page_move_to(struct mcr_redis_page *page, struct mcr_key key)
{
    copy_key(&page->last, key);
}

bool mcr_redis_page_scan(struct mcr_redis_page *page, struct mcr_pattern pattern,
                         mcr_visitor *visit, void *context)
{
    struct mcr_entry after;
    copy_key(&after, page->last.key);
    return mcr_store_scan(page->call->context->store, pattern, after.key, visit, context);
}

bool mcr_redis_page_end(struct mcr_redis_page *page)
{
    if (!page->has_failed)
        return true;
    page->call->output->length = page->from;
    return mcr_redis_give_up(page->call);
}

void mcr_redis_page_end_scan(struct mcr_redis_page *page, size_t count, bool is_last)
{
    char head[64];
    char digits[MCR_DECIMAL_MAX + MCR_PADDING];
    if (is_last && find_position(page->cursor))
        uses[page->cursor % SLOTS] = 0;
    int length = (int)(mcr_decimal_write(digits, is_last ? 0 : next_cursor(page)) - digits);
    snprintf(head, sizeof head, "*2\r\n$%d\r\n%.*s\r\n*%zu\r\n", length, length, digits, count);
    mcr_redis_check(page->call, mcr_resp_insert(page->call->output, page->from, mcr_text_of(head)));
}
