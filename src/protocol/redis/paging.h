/* What SCAN and HSCAN share: their options, and their cursors. */
#ifndef MCR_PROTOCOL_REDIS_PAGING_H
#define MCR_PROTOCOL_REDIS_PAGING_H

#include "protocol/redis/call.h"

/* A list of keys or fields that is being written to a call's output. */
struct mcr_redis_page {
    struct mcr_redis_call *call;
    struct mcr_text glob;  /* without text, everything matches */
    struct mcr_text type;  /* the same */
    size_t wanted;         /* how many to look at; SIZE_MAX for all */
    struct mcr_entry last; /* the walk goes on after this key */
    uint64_t cursor;       /* as the client gave it */

    size_t from; /* where the output stood */
    size_t seen;
    size_t shown;
    size_t steps; /* the work done, in units of about 10 ns */
    size_t checked_steps;
    bool has_failed;
};

/* Starts a page that takes everything. */
void mcr_redis_page_init(struct mcr_redis_page *page, struct mcr_redis_call *call);

/* On false each has answered with an error. The second reads a cursor and options from `first`. */
MCR_CHECKED bool mcr_redis_page_read_glob(struct mcr_redis_page *page, struct mcr_text glob);
MCR_CHECKED bool mcr_redis_page_read_scan(struct mcr_redis_page *page, size_t first);

bool mcr_redis_page_matches(struct mcr_redis_page *page, struct mcr_text text);

/* Adds to the work done. False if the page is full, or if it has failed by taking too long. */
MCR_CHECKED bool mcr_redis_page_step(struct mcr_redis_page *page, size_t steps);

void mcr_redis_page_move_to(struct mcr_redis_page *page, struct mcr_key key);

/* Visits the matches after the page's last key, which the visitor may move. True at their end. */
bool mcr_redis_page_scan(struct mcr_redis_page *page, struct mcr_pattern pattern,
                         mcr_visitor *visit, void *context);

/* If the page has failed, replaces what it has written by an error, and is false. */
MCR_CHECKED bool mcr_redis_page_end(struct mcr_redis_page *page);

/* Ends the reply to a scan, whose `count` values have been written. */
void mcr_redis_page_end_scan(struct mcr_redis_page *page, size_t count, bool is_last);

#endif
