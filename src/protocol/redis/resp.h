/* RESP, the Redis wire format: reading a command's words, and writing replies. */
#ifndef MCR_PROTOCOL_REDIS_RESP_H
#define MCR_PROTOCOL_REDIS_RESP_H

#include "protocol/output.h"
#include "protocol/redis/state.h"

/* A byte that is no digit, and then padding, follows each word. They last until the next read. */
struct mcr_words {
    const struct mcr_text *at;
    size_t count;
    const char *fault; /* if set, the input is not RESP or too long, and the connection must end */
};

#define MCR_RESP_HTTP "HTTP is not spoken here"

/* Reads an array of strings, or an inline command. Returns the bytes taken; 0 if unfinished. */
size_t mcr_resp_read(struct mcr_session *session, struct mcr_text input, struct mcr_words *words);

/* Whether a word is `name`, given in lower case, in any case. */
bool mcr_word_is(struct mcr_text word, const char *name);

/* The writers are false if there is no memory. */

/* A type byte, a number and CRLF: an integer, or the start of a string, array or map. */
MCR_CHECKED MCR_INLINE bool mcr_resp_put_head(struct mcr_buffer *output, char type, int64_t number)
{
    if (!mcr_buffer_reserve(output, MCR_DECIMAL_MAX + 3))
        return false;
    char *to = mcr_buffer_end(output);
    *to = type;
    to = mcr_decimal_write_signed(to + 1, number);
    mcr_buffer_extend_to(output, mempcpy(to, "\r\n", 2));
    return true;
}

MCR_CHECKED bool mcr_resp_put_string(struct mcr_buffer *output, struct mcr_text text);
MCR_CHECKED bool mcr_resp_put_null(const struct mcr_session *session, struct mcr_buffer *output);
MCR_CHECKED bool mcr_resp_put_map(const struct mcr_session *session, struct mcr_buffer *output,
                                  int64_t pairs);

/* Makes a string of what has been written since the output was `from` bytes long. */
MCR_CHECKED bool mcr_resp_wrap_string(struct mcr_buffer *output, size_t from);

/* The text starts with the error's code. The start of `detail`, made printable, replaces a %. */
MCR_CHECKED bool mcr_resp_put_error(struct mcr_buffer *output, const char *text,
                                    struct mcr_text detail);

#endif
