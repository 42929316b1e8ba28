/*
 * Lua scripts, as written for Redis. This folder knows nothing of the store or of RESP: a host runs
 * a script's commands and takes its result. There is one interpreter in a process, and it starts
 * with the first script.
 */
#ifndef MCR_SCRIPT_SCRIPT_H
#define MCR_SCRIPT_SCRIPT_H

#include "base/compiler.h"

#define MCR_SCRIPT_SIZE_MAX 65536
#define MCR_SCRIPT_MEMORY_MAX (32 << 20) /* the interpreter's, garbage included */
#define MCR_SCRIPT_CACHE_COUNT_MAX 1000
#define MCR_SCRIPT_CACHE_SIZE_MAX (4 << 20)
#define MCR_SCRIPT_DIGEST_LENGTH 40 /* SHA-1 in hexadecimal */

enum mcr_script_type {
    MCR_SCRIPT_NULL,
    MCR_SCRIPT_INTEGER,
    MCR_SCRIPT_STRING,
    MCR_SCRIPT_STATUS,
    MCR_SCRIPT_ERROR,
    MCR_SCRIPT_BOOLEAN,
    MCR_SCRIPT_DOUBLE,     /* as text */
    MCR_SCRIPT_BIG_NUMBER, /* the same */
    MCR_SCRIPT_VERBATIM,   /* three letters for its format, a colon, and the text */
    MCR_SCRIPT_ARRAY,      /* `number` values follow */
    MCR_SCRIPT_SET,        /* the same */
    MCR_SCRIPT_MAP         /* `number` pairs of values follow */
};

struct mcr_script_value {
    enum mcr_script_type type;
    int64_t number; /* for the types that have text, its length */
    const char *text;
};

/* What a running script talks to. A function that returns false ends it as MCR_SCRIPT_STOPPED. */
struct mcr_script_host {
    /* Runs a command, given as strings and integers. */
    bool (*call)(struct mcr_script_host *host, const struct mcr_script_value *words, size_t count);
    /* The next value of that command's reply, which lasts until the next command. */
    struct mcr_script_value (*read)(struct mcr_script_host *host);
    /* Takes the next value of the script's result. */
    bool (*put)(struct mcr_script_host *host, struct mcr_script_value value);
    /* The script asked for a library that Redis has and this interpreter lacks. */
    void (*lacks)(struct mcr_script_host *host, const char *library);
    bool wants_resp3; /* set by redis.setresp(3), for the replies of commands */
};

enum mcr_script_end {
    MCR_SCRIPT_RETURNED,
    MCR_SCRIPT_FAILED, /* it has an error, which mcr_script_error gives */
    MCR_SCRIPT_OUT_OF_TIME,
    MCR_SCRIPT_OUT_OF_MEMORY,
    MCR_SCRIPT_STOPPED
};

/* A script in the cache. It lasts until the next mcr_script_load or mcr_script_flush. */
struct mcr_script;

/* Sets how many microseconds of the processor a script may take. */
void mcr_script_limit_time(int64_t limit);

/* Compiles a source and caches it, which may push the least recently used scripts out. */
MCR_CHECKED enum mcr_script_end mcr_script_load(const char *source, size_t length,
                                                struct mcr_script **script);

/* By its digest, in either case. NULL if it is not cached. */
struct mcr_script *mcr_script_find(const char *digest, size_t length);

const char *mcr_script_digest(const struct mcr_script *script);

/* What a first line such as `#!lua flags=no-writes` says. */
enum mcr_script_intent {
    MCR_SCRIPT_SAYS_NOTHING,
    MCR_SCRIPT_MAY_WRITE,
    MCR_SCRIPT_ONLY_READS
};

enum mcr_script_intent mcr_script_intent(const struct mcr_script *script);

/* Empties the cache and ends the interpreter. */
void mcr_script_flush(void);

/*
 * Runs a script with the first `key_count` of the strings as KEYS and the rest as ARGV. Unless it
 * returned, the host must drop whatever it was given as the result.
 */
MCR_CHECKED enum mcr_script_end mcr_script_run(struct mcr_script *script,
                                               struct mcr_script_host *host,
                                               const struct mcr_script_value *strings, size_t count,
                                               size_t key_count);

/* Why the last script failed. It starts with an error code such as ERR, and is untrusted text. */
const char *mcr_script_error(void);

#endif
