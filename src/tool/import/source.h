/* Reading keys from Redis. Nothing there is changed. */
#ifndef MCR_TOOL_IMPORT_SOURCE_H
#define MCR_TOOL_IMPORT_SOURCE_H

#include "store/amount.h"
#include "tool/import/remote.h"

/* One key, as Redis had it. */
struct mcr_import_key {
    const redisReply *name;
    redisReply *type;
    long long lifetime; /* in milliseconds; -1 for none */
    bool is_gone;       /* since the scan found it */
    redisReply *value;  /* of a counter */
    redisReply **pages; /* of a hash or a sorted set: its replies to HSCAN or ZSCAN */
    size_t page_count;
    size_t field_count;         /* in all the pages */
    long long *field_lifetimes; /* of a hash, in the pages' order, as `lifetime`; or NULL */
    size_t replies_due;         /* while it is being read */
    const char *obstacle;       /* why it cannot be copied, or NULL */
};

/* The keys that one step of a scan has found. It starts as zeros. */
struct mcr_import_step {
    redisReply *scan;
    struct mcr_import_key *keys;
    size_t count;
};

/* Replaces the step by the next. Free it in the end, whatever the outcome. */
MCR_CHECKED bool mcr_import_step_next(struct mcr_import_step *step, struct mcr_remote *redis,
                                      const char *pattern);
bool mcr_import_step_is_last(const struct mcr_import_step *step);
void mcr_import_step_free(struct mcr_import_step *step);

struct mcr_import_amount {
    char text[MCR_AMOUNT_TEXT_MAX + sizeof(uint64_t)];
};

/* Writes one of the key's values or scores as memcounter would. False if it fits no counter. */
bool mcr_import_spell(const struct mcr_import_key *key, const redisReply *value,
                      struct mcr_import_amount *spelled);

/* A page's fields or members and their values, in turns. */
MCR_INLINE const redisReply *mcr_import_page_items(const redisReply *page)
{
    return page->element[1];
}

#endif
