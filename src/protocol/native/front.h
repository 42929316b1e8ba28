/* The native protocol as a front: lines, their length limit, and the password. */
#ifndef MCR_PROTOCOL_NATIVE_FRONT_H
#define MCR_PROTOCOL_NATIVE_FRONT_H

#include "protocol/session.h"

extern const struct mcr_front mcr_native_front;

#endif
