/*
 * A daemon with no role file cannot tell a new set from one in which it has lost its disk, with the
 * writes that it held and the terms that it promised. So it asks every other member what it has,
 * before it founds the set or follows a primary.
 */
#ifndef MCR_REPLICATION_SURVEY_H
#define MCR_REPLICATION_SURVEY_H

#include "replication/calls.h"

/* All zeros but for `node` asks nobody. */
struct mcr_survey {
    struct mcr_node *node;
    struct mcr_calls calls;
    int64_t began_at;
    int64_t complained_at;
};

/* Asks those of the list too. Returns one that has yet to answer, or NULL. */
const struct mcr_peer *mcr_survey_ask(struct mcr_survey *survey, const struct mcr_peer_list *list);

void mcr_survey_work(struct mcr_survey *survey);

/* Forgets the answers, and asks again after a pause. */
void mcr_survey_repeat(struct mcr_survey *survey);
void mcr_survey_end(struct mcr_survey *survey);

/* The highest term among the answers: of those with that stream, or of all if it is NULL. */
uint64_t mcr_survey_term(const struct mcr_survey *survey, const struct mcr_history *stream);

/*
 * Once all of --peers have answered: whether this daemon is to found the set. That is the one with
 * the newest data, or the first of equals, and only if none that has data has a role already.
 */
bool mcr_survey_elects_this_daemon(const struct mcr_survey *survey);

#endif
