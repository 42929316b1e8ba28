/* Reading from connections, and giving them their turns. */
#ifndef MCR_NET_TURNS_H
#define MCR_NET_TURNS_H

#include "net/connection.h"

/* The callback of a connection's `readable`; the argument is that connection. */
void mcr_turns_on_readable(evutil_socket_t fd, short events, void *argument);

#endif
