/* A web page can make a browser post to any local port. Its header lines give it away. */
#ifndef MCR_PROTOCOL_HTTP_GUARD_H
#define MCR_PROTOCOL_HTTP_GUARD_H

#include "base/compiler.h"

/* How much of a line's end is enough to judge it by. */
#define MCR_HTTP_TAIL 16

/* Each logs what it finds. The line is given without its ending. */
bool mcr_starts_like_http(const char *line, size_t length);
bool mcr_ends_like_http(const char *line, size_t length);

#endif
