/*
 * What daemons say to each other, version 1. The caller connects to the Redis port, sends AUTH if
 * it has a password, then REPLICATE, and waits for "+OK" to each. From then on both sides send
 * messages. Integers are little-endian, and a "number" is as in disk/format/number.h.
 *
 *    0  1  the type
 *    1  7  the payload's length
 *    8  8  XXH3-64 of the payload, seeded with the 8 bytes before
 *   16     the payload
 *
 * The caller sends a greeting, and gets one. It then compares the two histories, and asks for the
 * stream or for a full copy. Either side may end the talk with a refusal.
 */
#ifndef MCR_REPLICATION_WIRE_MESSAGES_H
#define MCR_REPLICATION_WIRE_MESSAGES_H

#include "base/clock.h"
#include "replication/wire/history.h"

#define MCR_REPLICATION_VERSION 1
#define MCR_HEARTBEAT (250 * MCR_MILLISECOND)

enum mcr_message_type {
    MCR_SAY_GREETING, /* see below */
    MCR_SAY_REFUSAL,  /* a sentence */
    MCR_SAY_RESUME,   /* a number: send the stream from this offset, or else a full copy */
    MCR_SAY_COPY,     /* nothing: send a full copy, then the stream */
    MCR_SAY_PART,     /* the next bytes of a data file */
    MCR_SAY_END,      /* nothing: the data file is whole */
    MCR_SAY_CHANGES,  /* the next bytes of the stream: whole requests, or one record */
    MCR_SAY_HEAD,     /* numbers: my stream's end; the store's time, or 0. The callee's heartbeat */
    MCR_SAY_ACK,      /* a number: my journal has the stream up to here. The caller's heartbeat */
    MCR_SAY_BUSY,     /* nothing: the caller's heartbeat until it has loaded a full copy */
};

enum mcr_purpose {
    MCR_TO_FOLLOW,
    MCR_TO_TAKE_OVER, /* follow me in my term, and let me have what I lack */
    MCR_TO_LOOK,      /* at the greeting, and for a backup at a full copy; it changes nothing */
    MCR_PURPOSES
};

enum mcr_trait {
    MCR_IS_PRIMARY = 1,
    MCR_HAS_COUNTERS = 2,
    MCR_IS_DOUBTED = 4,     /* it may have lost the end of its stream */
    MCR_HAS_LOST_DATA = 8,  /* it is known to have lost data */
    MCR_HAS_SYNCED = 16,    /* in a call: it has had data from the daemon at this address */
    MCR_HAS_YIELDED = 32,   /* in an answer to a takeover: it now follows the caller */
    MCR_WANTS_NO_COPY = 64, /* in a call to look */
    MCR_IS_JOINING = 128,   /* in the answer to one: it may yet found the set */
};

/*
 * Encoded: the version, and then the fields in their order, integers as numbers. A reader ignores
 * what follows the fields that it knows. A greeting of 2.0.0 ends after the history. Such a caller
 * is known by the IP address that it calls from and the port in `caller`, and its answer tells it
 * so.
 */
struct mcr_greeting {
    enum mcr_purpose purpose;
    unsigned traits;
    uint64_t term; /* the highest that the sender has promised to follow, or leads */
    uint64_t offset;
    struct mcr_peer caller; /* the caller's name, as the sender knows it */
    struct mcr_history history;
    unsigned format; /* the latest version of files and changes that the sender reads */
    uint64_t vote;   /* the id of the daemon to which it promised its term */
    struct mcr_identity sender;
};

#define MCR_GREETING_SIZE_MAX (8 * MCR_NUMBER_MAX + 3 * MCR_PEER_SIZE_MAX + MCR_HISTORY_SIZE_MAX)

char *mcr_greeting_encode(char *to, const struct mcr_greeting *greeting);
MCR_CHECKED bool mcr_greeting_decode(struct mcr_source source, struct mcr_greeting *greeting,
                                     struct mcr_error *error);

#endif
