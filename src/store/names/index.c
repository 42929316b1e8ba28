#include "store/names/index.h"

#include <assert.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "store/pool.h"

enum {
    SLOTS = 12,
    BUCKETS_MAX = 512, /* a shard that would need more splits in two */
    CACHE_LINE = 64,
    AHEAD = 8, /* how far a rebuild prefetches */
};

/* One cache line. A name that finds its bucket full goes to the next. */
struct bucket {
    uint8_t tags[SLOTS]; /* a byte of the hash; 0 in a free slot */
    uint32_t passed;     /* how many names went past this bucket */
    uint32_t ids[SLOTS];
};

struct mcr_shard {
    struct bucket *buckets;
    uint32_t bucket_count;
    uint32_t count;
    unsigned bits; /* how many first bits its hashes share */
};

static unsigned char secret[XXH3_SECRET_DEFAULT_SIZE];

__attribute__((constructor)) static void draw_secret(void)
{
    arc4random_buf(secret, sizeof secret);
}

uint64_t mcr_name_hash(struct mcr_name name)
{
    return XXH3_64bits_withSecret(name.text, name.length, secret, sizeof secret);
}

/* A hash's high bits choose the shard, its middle bits the bucket, and its low bits the tag. */
MCR_INLINE size_t shard_number(const struct mcr_name_index *index, uint64_t hash)
{
    return hash >> 1 >> (63 - index->bits);
}

MCR_INLINE uint32_t home_of(const struct mcr_shard *shard, uint64_t hash)
{
    return (uint32_t)((hash >> 8 & 0xffffff) * shard->bucket_count >> 24);
}

MCR_INLINE uint8_t tag_of(uint64_t hash)
{
    return MAX((uint8_t)hash, 1);
}

MCR_INLINE uint32_t next_bucket(const struct mcr_shard *shard, uint32_t at)
{
    return at + 1 < shard->bucket_count ? at + 1 : 0;
}

/* A bit for each slot with that tag. */
MCR_INLINE unsigned slots_with(const struct bucket *bucket, uint8_t tag)
{
#ifdef __SSE2__
    __m128i equal = _mm_cmpeq_epi8(_mm_load_si128((const void *)bucket), _mm_set1_epi8((char)tag));
    return (unsigned)_mm_movemask_epi8(equal) & ((1U << SLOTS) - 1);
#else
    unsigned slots = 0;
    for (unsigned slot = 0; slot < SLOTS; slot++)
        slots |= (unsigned)(bucket->tags[slot] == tag) << slot;
    return slots;
#endif
}

uint32_t mcr_name_index_find(const struct mcr_name_index *index, const struct mcr_texts *texts,
                             struct mcr_name name, uint64_t hash)
{
    if (!index->shards)
        return MCR_NO_NAME;
    const struct mcr_shard *shard = index->shards[shard_number(index, hash)];
    uint32_t at = home_of(shard, hash);
    for (uint32_t tried = 0; tried < shard->bucket_count; tried++, at = next_bucket(shard, at)) {
        const struct bucket *bucket = &shard->buckets[at];
        for (unsigned slots = slots_with(bucket, tag_of(hash)); slots; slots &= slots - 1) {
            uint32_t id = bucket->ids[__builtin_ctz(slots)];
            if (mcr_name_equals(mcr_texts_get(texts, id), name))
                return id;
        }
        if (bucket->passed == 0)
            break;
    }
    return MCR_NO_NAME;
}

void mcr_name_index_prefetch(const struct mcr_name_index *index, uint64_t hash)
{
    if (!index->shards)
        return;
    const struct mcr_shard *shard = index->shards[shard_number(index, hash)];
    const struct bucket *home = &shard->buckets[home_of(shard, hash)];
    __builtin_prefetch(home);
    __builtin_prefetch(home + 1);
}

uint32_t mcr_name_index_guess(const struct mcr_name_index *index, uint64_t hash)
{
    if (!index->shards)
        return MCR_NO_NAME;
    const struct mcr_shard *shard = index->shards[shard_number(index, hash)];
    uint32_t at = home_of(shard, hash);
    unsigned slots = slots_with(&shard->buckets[at], tag_of(hash));
    if (!slots && shard->buckets[at].passed > 0) {
        at = next_bucket(shard, at);
        slots = slots_with(&shard->buckets[at], tag_of(hash));
    }
    return slots ? shard->buckets[at].ids[__builtin_ctz(slots)] : MCR_NO_NAME;
}

static size_t shard_size(size_t bucket_count)
{
    return sizeof(struct mcr_shard) + CACHE_LINE + bucket_count * sizeof(struct bucket);
}

static struct bucket *buckets_after(struct mcr_shard *shard)
{
    char *end = (char *)(shard + 1);
    return (struct bucket *)(end + -(uintptr_t)end % CACHE_LINE);
}

static struct mcr_shard *new_shard(size_t bucket_count, unsigned bits)
{
    struct mcr_shard *shard = mcr_pool_alloc(shard_size(bucket_count));
    *shard = (struct mcr_shard){buckets_after(shard), (uint32_t)bucket_count, 0, bits};
    memset(shard->buckets, 0, bucket_count * sizeof(struct bucket));
    return shard;
}

/* Enters a shard in the directory, for all the hashes that start as `sample` does. */
static void list_shard(struct mcr_name_index *index, struct mcr_shard *shard, uint64_t sample)
{
    size_t first = shard_number(index, sample & ~(UINT64_MAX >> shard->bits));
    for (size_t i = 0; i < (size_t)1 << (index->bits - shard->bits); i++)
        index->shards[first + i] = shard;
}

static bool is_full(const struct mcr_shard *shard)
{
    return shard->count >= shard->bucket_count * SLOTS * 9 / 10;
}

/* The share of spare room varies, so that the shards do not all grow at the same moment. */
static size_t buckets_for(size_t count, uint64_t any_hash)
{
    return (count + count * (20 + any_hash % 16) / 80) / SLOTS + 1;
}

static void put(struct mcr_shard *shard, uint32_t id, uint64_t hash)
{
    for (uint32_t at = home_of(shard, hash);; at = next_bucket(shard, at)) {
        struct bucket *bucket = &shard->buckets[at];
        unsigned vacant = slots_with(bucket, 0);
        if (vacant) {
            bucket->tags[__builtin_ctz(vacant)] = tag_of(hash);
            bucket->ids[__builtin_ctz(vacant)] = id;
            shard->count++;
            return;
        }
        bucket->passed++;
    }
}

static void double_directory(struct mcr_name_index *index)
{
    size_t count = (size_t)1 << index->bits;
    struct mcr_shard **shards = mcr_pool_alloc(2 * count * sizeof(void *));
    for (size_t i = 0; i < 2 * count; i++)
        shards[i] = index->shards[i / 2];
    mcr_pool_free(index->shards, count * sizeof(void *));
    index->shards = shards;
    index->bits++;
}

/* Makes a new shard for those of the names whose hashes start as `sample` does, for `bits` bits. */
static void install(struct mcr_name_index *index, uint64_t sample, unsigned bits,
                    const uint32_t *ids, const uint64_t *hashes, size_t count)
{
    uint64_t shared = ~(UINT64_MAX >> bits);
    size_t own = 0;
    for (size_t i = 0; i < count; i++)
        own += ((hashes[i] ^ sample) & shared) == 0;
    struct mcr_shard *shard = new_shard(MIN(buckets_for(own, sample), (size_t)BUCKETS_MAX), bits);
    for (size_t i = 0; i < count; i++)
        if (((hashes[i] ^ sample) & shared) == 0)
            put(shard, ids[i], hashes[i]);
    list_shard(index, shard, sample);
}

/* Replaces the shard of a hash with one or two that suit its count. */
static void rebuild(struct mcr_name_index *index, const struct mcr_texts *texts, uint64_t sample)
{
    static uint32_t ids[BUCKETS_MAX * SLOTS];
    static uint64_t hashes[BUCKETS_MAX * SLOTS];
    struct mcr_shard *old = index->shards[shard_number(index, sample)];
    size_t count = 0;
    for (const struct bucket *at = old->buckets; at < old->buckets + old->bucket_count; at++)
        for (unsigned slot = 0; slot < SLOTS; slot++)
            if (at->tags[slot])
                ids[count++] = at->ids[slot];
    for (size_t i = 0; i < count; i++) {
        mcr_texts_prefetch_place(texts, ids[MIN(i + 2 * (size_t)AHEAD, count - 1)]);
        mcr_texts_prefetch_text(texts, ids[MIN(i + AHEAD, count - 1)]);
        hashes[i] = mcr_name_hash(mcr_texts_get(texts, ids[i]));
    }

    unsigned bits = old->bits;
    mcr_pool_free(old, shard_size(old->bucket_count));
    if (buckets_for(count, sample) > BUCKETS_MAX) {
        if (++bits > index->bits)
            double_directory(index);
        install(index, sample ^ UINT64_C(1) << (64 - bits), bits, ids, hashes, count);
    }
    install(index, sample, bits, ids, hashes, count);
}

void mcr_name_index_expect(struct mcr_name_index *index, uint64_t count)
{
    assert(!index->shards);
    index->bits = 0;
    while (buckets_for(count >> index->bits, 0) > BUCKETS_MAX)
        index->bits++;
    index->shards = mcr_pool_alloc(sizeof(void *) << index->bits);
    for (size_t i = 0; i < (size_t)1 << index->bits; i++)
        index->shards[i] = new_shard(buckets_for(count >> index->bits, 0), index->bits);
}

void mcr_name_index_add(struct mcr_name_index *index, const struct mcr_texts *texts, uint32_t id,
                        uint64_t hash)
{
    if (!index->shards)
        mcr_name_index_expect(index, 0);
    if (is_full(index->shards[shard_number(index, hash)]))
        rebuild(index, texts, hash);
    put(index->shards[shard_number(index, hash)], id, hash);
}

void mcr_name_index_remove(struct mcr_name_index *index, const struct mcr_texts *texts, uint32_t id,
                           uint64_t hash)
{
    struct mcr_shard *shard = index->shards[shard_number(index, hash)];
    for (uint32_t at = home_of(shard, hash);; at = next_bucket(shard, at)) {
        struct bucket *bucket = &shard->buckets[at];
        unsigned slots = slots_with(bucket, tag_of(hash));
        while (slots && bucket->ids[__builtin_ctz(slots)] != id)
            slots &= slots - 1;
        if (slots) {
            bucket->tags[__builtin_ctz(slots)] = 0;
            break;
        }
        assert(bucket->passed > 0);
        bucket->passed--;
    }
    if (--shard->count < (shard->bucket_count - 1) * SLOTS / 3)
        rebuild(index, texts, hash);
}

size_t mcr_name_index_need(const struct mcr_name_index *index, const struct mcr_texts *texts,
                           size_t count)
{
    /* Any shard may be just full. A rebuilt one has at most 8 bytes for each name. */
    size_t shards = (size_t)1 << index->bits;
    size_t first_rebuilds = MIN(count * 2 * mcr_pool_cost(shard_size(BUCKETS_MAX)),
                                8 * texts->count + shards * 2 * mcr_pool_cost(shard_size(1)));
    /* It then takes a ninth more names before it is rebuilt again. */
    size_t later_rebuilds = count * (80 + mcr_pool_cost(shard_size(1)));
    return first_rebuilds + later_rebuilds + 2 * mcr_pool_cost(4 * shards * sizeof(void *));
}

static void move_shard(struct mcr_name_index *index, struct mcr_shard *old, uint64_t sample)
{
    size_t size = shard_size(old->bucket_count);
    struct mcr_shard *shard = mcr_pool_should_move(old, size) ? mcr_pool_try(size) : NULL;
    if (!shard)
        return;
    *shard = *old;
    shard->buckets =
        memcpy(buckets_after(shard), old->buckets, old->bucket_count * sizeof(struct bucket));
    mcr_pool_free(old, size);
    list_shard(index, shard, sample);
}

bool mcr_name_index_sweep(struct mcr_name_index *index, uint64_t *hash)
{
    if (!index->shards)
        return true;
    index->shards = mcr_pool_move(index->shards, sizeof(void *) << index->bits);
    struct mcr_shard *shard = index->shards[shard_number(index, *hash)];
    uint64_t last_hash = *hash | UINT64_MAX >> shard->bits;
    move_shard(index, shard, *hash);
    *hash = last_hash + 1;
    return last_hash == UINT64_MAX;
}

void mcr_name_index_free(struct mcr_name_index *index)
{
    if (!index->shards)
        return;
    for (size_t i = 0; i < (size_t)1 << index->bits;) {
        struct mcr_shard *shard = index->shards[i];
        i += (size_t)1 << (index->bits - shard->bits);
        mcr_pool_free(shard, shard_size(shard->bucket_count));
    }
    mcr_pool_free(index->shards, sizeof(void *) << index->bits);
    *index = (struct mcr_name_index){0};
}
