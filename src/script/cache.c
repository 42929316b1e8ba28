/* The scripts that EVALSHA can name: their sources by digest, the least recently used first out. */
#include <sha1.h>
#include <stdlib.h>
#include <strings.h>

#include "base/bytes.h"
#include "base/queue.h"
#include "script/interpreter.h"

#define SHEBANG "#!lua"
#define FLAGS "flags="

enum {
    BUCKETS = 256
};

struct mcr_script {
    char digest[MCR_SCRIPT_DIGEST_LENGTH + 1];
    enum mcr_script_intent intent;
    struct mcr_program program;
    LIST_ENTRY(mcr_script) in_bucket;
    TAILQ_ENTRY(mcr_script) by_use;
    char source[];
};

static LIST_HEAD(bucket, mcr_script) buckets[BUCKETS];
static TAILQ_HEAD(, mcr_script) by_use = TAILQ_HEAD_INITIALIZER(by_use);
static size_t script_count;
static size_t total_length;

static struct bucket *bucket_of(const char *digest)
{
    uint64_t in_lower_case = mcr_load64(digest) | 0x2020202020202020;
    return &buckets[(in_lower_case * 0x9e3779b97f4a7c15 >> 32) % BUCKETS];
}

struct mcr_script *mcr_script_find(const char *digest, size_t length)
{
    if (length != MCR_SCRIPT_DIGEST_LENGTH)
        return NULL;
    struct mcr_script *script = LIST_FIRST(bucket_of(digest));
    while (script && strncasecmp(script->digest, digest, length) != 0)
        script = LIST_NEXT(script, in_bucket);
    if (script) {
        TAILQ_REMOVE(&by_use, script, by_use);
        TAILQ_INSERT_TAIL(&by_use, script, by_use);
    }
    return script;
}

static void evict_until(size_t count, size_t length)
{
    struct mcr_script *next = TAILQ_FIRST(&by_use);
    while (script_count > count || total_length > length) {
        struct mcr_script *script = next;
        next = TAILQ_NEXT(script, by_use);
        mcr_interpreter_forget(&script->program);
        TAILQ_REMOVE(&by_use, script, by_use);
        LIST_REMOVE(script, in_bucket);
        script_count--;
        total_length -= script->program.length;
        free(script);
    }
}

static bool lists_no_writes(char *flags)
{
    for (const char *flag; (flag = strsep(&flags, ","));)
        if (strcmp(flag, "no-writes") == 0)
            return true;
    return false;
}

/* No other flag has a meaning here. False if there is no memory. */
static bool read_intent(const char *source, size_t length, enum mcr_script_intent *intent)
{
    *intent = MCR_SCRIPT_SAYS_NOTHING;
    if (length < strlen(SHEBANG) || memcmp(source, SHEBANG, strlen(SHEBANG)) != 0)
        return true;
    const char *end = memchr(source, '\n', length);
    char *line = strndup(source, end ? (size_t)(end - source) : length);
    if (!line)
        return false;
    *intent = MCR_SCRIPT_MAY_WRITE;
    for (char *rest = line, *word; (word = strsep(&rest, " \t\r"));)
        if (strncmp(word, FLAGS, strlen(FLAGS)) == 0 && lists_no_writes(word + strlen(FLAGS)))
            *intent = MCR_SCRIPT_ONLY_READS;
    free(line);
    return true;
}

enum mcr_script_end mcr_script_load(const char *source, size_t length, struct mcr_script **loaded)
{
    char digest[SHA1_DIGEST_STRING_LENGTH];
    SHA1Data((const uint8_t *)source, length, digest);
    *loaded = mcr_script_find(digest, MCR_SCRIPT_DIGEST_LENGTH);
    if (*loaded)
        return MCR_SCRIPT_RETURNED;

    struct mcr_script *script = malloc(sizeof *script + length);
    if (!script || !read_intent(source, length, &script->intent)) {
        free(script);
        return MCR_SCRIPT_OUT_OF_MEMORY;
    }
    memcpy(script->digest, digest, sizeof script->digest);
    memcpy(script->source, source, length);
    script->program = (struct mcr_program){.source = script->source, .length = length};
    enum mcr_script_end end = mcr_interpreter_compile(&script->program);
    if (end != MCR_SCRIPT_RETURNED) {
        free(script);
        return end;
    }
    evict_until(MCR_SCRIPT_CACHE_COUNT_MAX - 1, MCR_SCRIPT_CACHE_SIZE_MAX - length);
    LIST_INSERT_HEAD(bucket_of(digest), script, in_bucket);
    TAILQ_INSERT_TAIL(&by_use, script, by_use);
    script_count++;
    total_length += length;
    *loaded = script;
    return MCR_SCRIPT_RETURNED;
}

const char *mcr_script_digest(const struct mcr_script *script)
{
    return script->digest;
}

enum mcr_script_intent mcr_script_intent(const struct mcr_script *script)
{
    return script->intent;
}

void mcr_script_flush(void)
{
    mcr_interpreter_end();
    evict_until(0, 0);
}

enum mcr_script_end mcr_script_run(struct mcr_script *script, struct mcr_script_host *host,
                                   const struct mcr_script_value *strings, size_t count,
                                   size_t key_count)
{
    return mcr_interpreter_run(&script->program, host, strings, count, key_count);
}
