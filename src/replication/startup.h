/* What a daemon makes of its role file and its options at a start, and leaves there at a stop. */
#ifndef MCR_REPLICATION_STARTUP_H
#define MCR_REPLICATION_STARTUP_H

#include "replication/node.h"

/* Gives the node its role and its history. Its database and its settings must be set. */
MCR_CHECKED bool mcr_startup_read_role(struct mcr_node *node, struct mcr_error *error);

/* Tells the next start that the files are whole. Nothing may be acknowledged afterwards. */
void mcr_startup_note_stop(struct mcr_node *node);

#endif
