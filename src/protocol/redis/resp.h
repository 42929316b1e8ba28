/* RESP, the Redis wire format: reading a command's words, and writing replies. */
#ifndef MCR_PROTOCOL_REDIS_RESP_H
#define MCR_PROTOCOL_REDIS_RESP_H

#include <strings.h>

#include "protocol/output.h"
#include "protocol/redis/state.h"

/* A byte that is no digit, and then padding, follows each word. */
struct mcr_words {
    const struct mcr_text *at;
    size_t count;
    const char *fault; /* if set, the input is not RESP or too long, and the connection must end */
};

#define MCR_RESP_HTTP "HTTP is not spoken here"

/* Reads an array of strings, or an inline command. Returns the bytes taken; 0 if unfinished. */
size_t mcr_resp_read(struct mcr_session *session, struct mcr_text input, struct mcr_words *words);

/* Words last until they are forgotten, which must be done whenever there is no room for more. */
bool mcr_resp_has_room(void);
void mcr_resp_forget_words(void);

/* Writes the first words of a command that has been read before as one line. */
void mcr_resp_describe(struct mcr_text source, char text[MCR_SLOW_TEXT_SIZE]);

#define MCR_NO_TEXT ((struct mcr_text){NULL, 0})

MCR_INLINE struct mcr_text mcr_text_of(const char *text)
{
    return (struct mcr_text){text, strlen(text)};
}

/* Whether a word is `name`, in any case. */
MCR_INLINE bool mcr_word_is(struct mcr_text word, const char *name)
{
    return word.length == strlen(name) && strncasecmp(word.at, name, word.length) == 0;
}

/* Whether a word is all digits, and fits 64 bits. */
MCR_CHECKED MCR_INLINE bool mcr_word_read_number(struct mcr_text word, uint64_t *number)
{
    return mcr_decimal_read(word.at, number) == word.at + word.length;
}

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
MCR_CHECKED bool mcr_resp_put_amount(struct mcr_buffer *output, struct mcr_amount value);

/* The text starts with three letters for its format and a colon, which RESP2 leaves out. */
MCR_CHECKED bool mcr_resp_put_verbatim(struct mcr_buffer *output, struct mcr_text text, bool resp3);

/* A type byte and one line of text, in which any line break becomes a space. */
MCR_CHECKED bool mcr_resp_put_line(struct mcr_buffer *output, char type, struct mcr_text text);

/* Each puts something before what has been written since the output was `from` bytes long. */
MCR_CHECKED bool mcr_resp_insert(struct mcr_buffer *output, size_t from, struct mcr_text text);
MCR_CHECKED bool mcr_resp_insert_head(struct mcr_buffer *output, size_t from, char type,
                                      size_t number);

#define MCR_RESP_ERROR_MAX 256

/* Copies an error's text. The start of `detail`, made printable, replaces a % in it. */
void mcr_resp_spell_error(char text[MCR_RESP_ERROR_MAX], const char *error, struct mcr_text detail);

#endif
