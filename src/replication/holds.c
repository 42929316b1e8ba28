#include "replication/holds.h"

#include <stdlib.h>

#include "net/connections.h"

bool mcr_holds_init(struct mcr_holds *holds, size_t connections)
{
    holds->slots = calloc(connections, sizeof *holds->slots);
    holds->confirmed = MCR_ALL_CONFIRMED;
    TAILQ_INIT(&holds->listed);
    return holds->slots != NULL;
}

void mcr_holds_free(struct mcr_holds *holds)
{
    free(holds->slots);
}

static struct mcr_hold *hold_of(const struct mcr_holds *holds, const struct mcr_session *session)
{
    return &holds->slots[mcr_connections_slot_of(session)];
}

void mcr_holds_add_use(struct mcr_holds *holds, struct mcr_session *session,
                       struct mcr_store_use use)
{
    if (!use.reads)
        return;
    struct mcr_hold *hold = hold_of(holds, session);
    hold->session = session;
    hold->use.reads = true;
    if (use.writes)
        hold->use.writes = true;
    if (!hold->is_listed)
        TAILQ_INSERT_TAIL(&holds->listed, hold, link);
    hold->is_listed = true;
}

void mcr_holds_forget(struct mcr_holds *holds, const struct mcr_session *session)
{
    struct mcr_hold *hold = hold_of(holds, session);
    if (!hold->is_listed)
        return;
    TAILQ_REMOVE(&holds->listed, hold, link);
    *hold = (struct mcr_hold){0};
}

size_t mcr_holds_release(struct mcr_holds *holds, const struct mcr_session *session, size_t waiting,
                         uint64_t offset)
{
    struct mcr_hold *hold = hold_of(holds, session);
    if (hold->use.reads)
        hold->shows = offset;
    if (hold->use.writes)
        hold->wrote = offset;
    if (hold->shows <= holds->confirmed) {
        mcr_holds_forget(holds, session);
        return waiting;
    }
    hold->use = (struct mcr_store_use){0};
    if (hold->older_shows > holds->confirmed)
        return 0;
    size_t released = hold->older_length;
    hold->older_length = waiting - released;
    hold->older_shows = hold->shows;
    return released;
}

void mcr_holds_confirm(struct mcr_holds *holds, uint64_t offset)
{
    if (offset == holds->confirmed)
        return;
    holds->confirmed = offset;
    struct mcr_hold *hold;
    TAILQ_FOREACH(hold, &holds->listed, link)
    {
        if (hold->older_shows <= offset)
            hold->session->service->wake(hold->session);
    }
}

size_t mcr_holds_drop_doubtful(struct mcr_holds *holds)
{
    if (holds->confirmed == MCR_ALL_CONFIRMED)
        return 0;
    size_t count = 0;
    struct mcr_hold *hold;
    TAILQ_FOREACH(hold, &holds->listed, link)
    {
        if (hold->wrote > holds->confirmed || hold->use.writes) {
            mcr_session_drop(hold->session);
            count++;
        }
    }
    return count;
}
