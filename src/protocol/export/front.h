/*
 * The exports as a front, whose only client is the metrics port. That makes them one ordinary read:
 * they show one instant, and move to a child process if they take long.
 *
 * Any line asks for all of them. The reply is their part of the metrics page and a zero byte, or
 * that byte alone if they could not be read.
 */
#ifndef MCR_PROTOCOL_EXPORT_FRONT_H
#define MCR_PROTOCOL_EXPORT_FRONT_H

#include "protocol/export/exports.h"

/* There must be at least one. They stay the caller's. */
const struct mcr_front *mcr_export_front(const struct mcr_exports *chosen);

#endif
