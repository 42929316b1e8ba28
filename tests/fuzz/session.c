#include "session.h"

#include <stdlib.h>

#include "base/clock.h"
#include "disk/database.h"
#include "disk/format/frame.h"
#include "disk/load/replay.h"

enum {
    PIECE_MASK = 0x0f,
    WITH_NUMERIC_KEYS = 0x10,
    WITH_MEMORY_LIMIT = 0x20,
    FLUSH_FAILS = 0x40,
    WITH_PASSWORD = 0x80,
    A_SECOND_PASSES = 0xff,
    MEMORY_LIMIT = 3,
};

static const struct mcr_front *front;
static struct mcr_database *database;
static struct mcr_store *store;
static size_t idle_bytes; /* of the pool, between conversations */
static struct mcr_stats stats;
static struct mcr_passwords passwords = {.writers.each = {{.bytes = "secret"}}};

static void name_peer(MCR_UNUSED const struct mcr_session *session, char name[MCR_PEER_NAME_SIZE])
{
    name[0] = '\0';
}

static void wake(MCR_UNUSED struct mcr_session *session)
{
}

static struct mcr_service service = {.stats = &stats,
                                     .passwords = &passwords,
                                     .password = passwords.writers.each,
                                     .name_peer = name_peer,
                                     .wake = wake};
static int64_t wall_time;
static int64_t steady_time;
static int64_t steady_step;

int64_t __wrap_mcr_clock_wall_ms(void);
int64_t __wrap_mcr_clock_elapsed_ms(void);
int64_t __wrap_mcr_clock_steady(void);
struct mcr_store *__wrap_mcr_database_store(void);
bool __wrap_mcr_database_begin_flush(void);
void __wrap_mcr_database_write_flush(void);
size_t __wrap_mcr_pool_live_bytes(void);
size_t __real_mcr_pool_live_bytes(void);

int64_t __wrap_mcr_clock_wall_ms(void)
{
    return wall_time;
}

int64_t __wrap_mcr_clock_elapsed_ms(void)
{
    return wall_time;
}

/* It runs far enough to end turns, but not to make a scan give up. */
int64_t __wrap_mcr_clock_steady(void)
{
    steady_time = MIN(steady_time + steady_step, MCR_SECOND / 4);
    return steady_time;
}

/* Each conversation has a new store. */
struct mcr_store *__wrap_mcr_database_store(void)
{
    return store;
}

/* A fork for each flush would take all the time. */
bool __wrap_mcr_database_begin_flush(void)
{
    return true;
}

void __wrap_mcr_database_write_flush(void)
{
}

/* The true size depends on which keys were located together, and so on the pieces. */
size_t __wrap_mcr_pool_live_bytes(void)
{
    return mcr_store_totals(store).counters;
}

/* Its files are in the current directory. The journal is never committed, so they stay empty. */
static void open_database(void)
{
    struct mcr_error error;
    service.database = database = mcr_database_open("session.dat", MCR_JOURNAL_ALWAYS, &error);
    REQUIRE(database);
    idle_bytes = __real_mcr_pool_live_bytes();
}

static void start(uint8_t options)
{
    wall_time = 1800000000000;
    steady_time = 1;
    if (!database)
        open_database();
    store = mcr_store_create();
    mcr_store_set_flags(store, options & WITH_NUMERIC_KEYS ? MCR_STORE_NUMERIC_KEYS : 0);
    mcr_stats_init(&stats, database);
    stats.shortage_logs[MCR_OVER_LIMIT].quiet_until = INT64_MAX;
    service.scheduler =
        mcr_scheduler_new(database, &stats, options & WITH_MEMORY_LIMIT ? MEMORY_LIMIT : 0);
    REQUIRE(service.scheduler && (service.messages || mcr_service_init(&service, &front, 1)));
    service.children = mcr_scheduler_children(service.scheduler);
    service.slices = mcr_scheduler_slices(service.scheduler);
    passwords.writers.count = options & WITH_PASSWORD ? 1 : 0;
    passwords.writers.each[0].length = options & WITH_PASSWORD ? strlen("secret") : 0;
}

/* Serves a copy with no byte to spare, so that a read past its padding is caught. */
static void serve(struct mcr_session *session, struct mcr_buffer *held, uint8_t options)
{
    for (enum mcr_pause pause = MCR_PAUSE_TURN; pause && held->length && !session->is_ending;) {
        char *copy = malloc(held->length + MCR_PADDING);
        memset(mempcpy(copy, held->data, held->length), '1', MCR_PADDING);
        copy[held->length] = '\0';
        struct mcr_text input = {copy, held->length};
        mcr_scheduler_read_clock(service.scheduler);
        mcr_slices_begin_pass(service.slices, false);
        mcr_slices_begin_turn(service.slices);
        pause = mcr_session_serve(session, &input);
        mcr_buffer_drop_front(held, held->length - input.length);
        free(copy);
        if (pause == MCR_PAUSE_CHILD)
            session->child_outcome = MCR_CHILD_UNAVAILABLE;
        if (pause == MCR_PAUSE_FLUSH)
            mcr_session_end_flush(session, !(options & FLUSH_FAILS));
    }
}

static uint64_t digest_of_journal(void)
{
    struct mcr_journal *journal = mcr_database_journal(database);
    const struct mcr_buffer *frame = &((struct mcr_journal_pending *)journal)->frame;
    struct mcr_store *replayed = mcr_store_create();
    if (frame->length > 0) {
        struct mcr_source changes = {frame->data + MCR_FRAME_HEAD, mcr_buffer_end(frame)};
        REQUIRE(mcr_replay(replayed, &changes, false) == MCR_DECODED);
    }
    mcr_store_expire_until(replayed, mcr_store_time(store));
    uint64_t digest = fuzz_digest(replayed);
    mcr_store_destroy(replayed);
    return digest;
}

static void finish(void)
{
    REQUIRE(fuzz_digest(store) == digest_of_journal());
    mcr_scheduler_free(service.scheduler);
    mcr_store_destroy(store);
    mcr_journal_rewind(mcr_database_journal(database), 0);
    REQUIRE(__real_mcr_pool_live_bytes() == idle_bytes);
}

/* Returns the replies. */
static struct mcr_buffer converse(uint8_t options, const uint8_t *data, size_t size, size_t piece)
{
    struct mcr_session session;
    struct mcr_buffer held = {0};
    start(options);
    void *state = malloc(service.state_size);
    mcr_session_init(&session, &service, front, state, 1);
    for (const uint8_t *end = data + size; data < end && !session.is_ending;) {
        size_t length = MIN(piece, (size_t)(end - data));
        const uint8_t *pause = memchr(data, A_SECOND_PASSES, length);
        REQUIRE(mcr_buffer_append(&held, data, pause ? (size_t)(pause - data) : length));
        serve(&session, &held, options);
        data = pause ? pause + 1 : data + length;
        wall_time += pause ? 1000 : 0;
    }
    struct mcr_buffer replies = session.output;
    session.output = (struct mcr_buffer){0};
    mcr_session_free(&session);
    free(state);
    mcr_buffer_free(&held);
    finish();
    return replies;
}

void fuzz_session(const struct mcr_front *protocol, const uint8_t *data, size_t size,
                  bool may_differ)
{
    if (size == 0)
        return;
    front = protocol;
    uint8_t options = data[0];
    size_t piece = options & PIECE_MASK;
    steady_step = 0;
    struct mcr_buffer whole = converse(options, data + 1, size - 1, SIZE_MAX);
    steady_step = MCR_MILLISECOND;
    struct mcr_buffer split = converse(options, data + 1, size - 1, 1 + piece * piece);
    /* Before auth, an overlong line is refused as soon as it is seen, whatever it turns out to be.
     */
    if (!may_differ &&
        !(options & WITH_PASSWORD && size > MIN(MCR_INPUT_MAX_BEFORE_AUTH, MCR_CONN_RB_SIZE)))
        REQUIRE(whole.length == split.length &&
                (whole.length == 0 || memcmp(whole.data, split.data, whole.length) == 0));
    mcr_buffer_free(&whole);
    mcr_buffer_free(&split);
}
