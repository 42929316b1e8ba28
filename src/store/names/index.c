#include "store/names/index.h"

#include <assert.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/bytes.h"
#include "base/random.h"
#include "store/pool.h"

enum {
    SLOTS = 15,
    BUCKETS_MAX = 400, /* a shard that would need more splits in two */
    ID_BITS_MIN = 16,
    CACHE_LINE = 64,
    AHEAD = 8, /* how far a rebuild prefetches */
};

/*
 * One cache line. A name that finds its bucket full goes to the next. A slot is 0 if it is vacant.
 * Otherwise its low bits are an id plus one, and the bits that no id of the shard needs are those
 * of the name's hash: its tag.
 */
struct bucket {
    uint32_t slots[SLOTS];
    uint32_t passed; /* how many names went past this bucket */
};

/*
 * An entry of the directory, which says all that a look-up needs to reach its bucket. A shard with
 * fewer `bits` than the index has several entries in a row, and only the first has its count.
 */
struct mcr_shard {
    char *memory; /* the buckets start at its first whole cache line */
    uint16_t bucket_count;
    uint16_t count;
    uint8_t bits; /* how many first bits its hashes share */
    uint8_t id_bits;
};

static unsigned char secret[XXH3_SECRET_DEFAULT_SIZE];

__attribute__((constructor)) static void draw_secret(void)
{
    mcr_random_fill(secret, sizeof secret);
}

uint64_t mcr_name_hash(struct mcr_name name)
{
    return XXH3_64bits_withSecret(name.text, name.length, secret, sizeof secret);
}

/* A hash's high bits choose the shard, its low 16 the bucket, and the 16 above those the tag. */
MCR_INLINE size_t entry_number(const struct mcr_name_index *index, uint64_t hash)
{
    return hash >> 1 >> (63 - index->bits);
}

/* Any of the shard's entries, for a look-up. */
MCR_INLINE const struct mcr_shard *entry_of(const struct mcr_name_index *index, uint64_t hash)
{
    return &index->shards[entry_number(index, hash)];
}

/* The shard's first entry. */
static struct mcr_shard *shard_of(const struct mcr_name_index *index, uint64_t hash)
{
    return &index->shards[entry_number(index, hash & ~(UINT64_MAX >> entry_of(index, hash)->bits))];
}

MCR_INLINE struct bucket *buckets_of(const struct mcr_shard *shard)
{
    return (struct bucket *)(shard->memory + -(uintptr_t)shard->memory % CACHE_LINE);
}

MCR_INLINE struct bucket *home_of(const struct mcr_shard *shard, uint64_t hash)
{
    return &buckets_of(shard)[(hash & 0xffff) * shard->bucket_count >> 16];
}

MCR_INLINE struct bucket *next_bucket(const struct mcr_shard *shard, struct bucket *bucket)
{
    return bucket + 1 < buckets_of(shard) + shard->bucket_count ? bucket + 1 : buckets_of(shard);
}

MCR_INLINE uint32_t tag_mask(const struct mcr_shard *shard)
{
    return (uint32_t)(UINT64_MAX << shard->id_bits);
}

static uint32_t slot_for(const struct mcr_shard *shard, uint32_t id, uint64_t hash)
{
    return ((uint32_t)hash & tag_mask(shard)) | (id + 1);
}

MCR_INLINE uint32_t id_in(const struct mcr_shard *shard, uint32_t slot)
{
    return (slot & ~tag_mask(shard)) - 1;
}

/* A bit for each slot that has `value` in the bits of `mask`. */
MCR_INLINE unsigned slots_with(const struct bucket *bucket, uint32_t value, uint32_t mask)
{
#ifdef __SSE2__
    __m128i equal[4];
    for (unsigned i = 0; i < 4; i++) {
        __m128i slots = _mm_load_si128((const __m128i *)bucket + i);
        equal[i] = _mm_cmpeq_epi32(_mm_and_si128(slots, _mm_set1_epi32((int)mask)),
                                   _mm_set1_epi32((int)value));
    }
    __m128i bytes =
        _mm_packs_epi16(_mm_packs_epi32(equal[0], equal[1]), _mm_packs_epi32(equal[2], equal[3]));
    return (unsigned)_mm_movemask_epi8(bytes) & ((1U << SLOTS) - 1);
#else
    unsigned slots = 0;
    for (unsigned slot = 0; slot < SLOTS; slot++)
        slots |= (unsigned)((bucket->slots[slot] & mask) == value) << slot;
    return slots;
#endif
}

MCR_INLINE unsigned vacant_slots(const struct bucket *bucket)
{
    return slots_with(bucket, 0, UINT32_MAX);
}

/* The slots whose names may have that hash. */
MCR_INLINE unsigned candidates(const struct mcr_shard *shard, const struct bucket *bucket,
                               uint64_t hash)
{
    uint32_t tag = (uint32_t)hash & tag_mask(shard);
    unsigned slots = slots_with(bucket, tag, tag_mask(shard));
    return tag == 0 ? slots & ~vacant_slots(bucket) : slots;
}

uint32_t mcr_name_index_find(const struct mcr_name_index *index, const struct mcr_texts *texts,
                             struct mcr_name name, uint64_t hash)
{
    if (!index->shards)
        return MCR_NO_NAME;
    const struct mcr_shard *shard = entry_of(index, hash);
    struct bucket *bucket = home_of(shard, hash);
    for (unsigned tried = 0; tried < shard->bucket_count; tried++) {
        for (unsigned slots = candidates(shard, bucket, hash); slots; slots &= slots - 1) {
            uint32_t id = id_in(shard, bucket->slots[__builtin_ctz(slots)]);
            if (mcr_name_equals(mcr_texts_get(texts, id), name))
                return id;
        }
        if (bucket->passed == 0)
            break;
        bucket = next_bucket(shard, bucket);
    }
    return MCR_NO_NAME;
}

/* GCC drops the call of a function that only prefetches, unless it must be inlined. */
MCR_INLINE void prefetch_home(const struct mcr_name_index *index, uint64_t hash)
{
    const struct bucket *home = home_of(entry_of(index, hash), hash);
    __builtin_prefetch(home);
    __builtin_prefetch(home + 1);
}

void mcr_name_index_prefetch(const struct mcr_name_index *index, uint64_t hash)
{
    if (index->shards)
        prefetch_home(index, hash);
}

/* The first id with the hash's tag, which is nearly always the right one. MCR_NO_NAME is certain.
 */
MCR_INLINE uint32_t guess(const struct mcr_name_index *index, uint64_t hash)
{
    const struct mcr_shard *shard = entry_of(index, hash);
    struct bucket *bucket = home_of(shard, hash);
    for (unsigned tried = 0; tried < shard->bucket_count; tried++) {
        unsigned slots = candidates(shard, bucket, hash);
        if (slots)
            return id_in(shard, bucket->slots[__builtin_ctz(slots)]);
        if (bucket->passed == 0)
            break;
        bucket = next_bucket(shard, bucket);
    }
    return MCR_NO_NAME;
}

/* Each loop reads what the one before it has prefetched. */
void mcr_name_index_find_all(const struct mcr_name_index *index, const struct mcr_texts *texts,
                             const struct mcr_name_query *queries, size_t count)
{
    assert(index->shards && count <= MCR_NAME_QUERIES_MAX);
    uint64_t hashes[MCR_NAME_QUERIES_MAX];
    uint32_t ids[MCR_NAME_QUERIES_MAX];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = mcr_name_hash(*queries[i].name);
        prefetch_home(index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        ids[i] = guess(index, hashes[i]);
        if (ids[i] != MCR_NO_NAME)
            mcr_texts_prefetch_block(texts, ids[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (ids[i] != MCR_NO_NAME)
            mcr_texts_prefetch_place(texts, ids[i]);
    for (size_t i = 0; i < count; i++)
        if (ids[i] != MCR_NO_NAME)
            mcr_texts_prefetch_text(texts, ids[i]);
    for (size_t i = 0; i < count; i++) {
        struct mcr_name name = *queries[i].name;
        if (ids[i] != MCR_NO_NAME && !mcr_name_equals(mcr_texts_get(texts, ids[i]), name))
            ids[i] = mcr_name_index_find(index, texts, name, hashes[i]);
        *queries[i].id = ids[i];
    }
}

static size_t shard_size(size_t bucket_count)
{
    return CACHE_LINE + bucket_count * sizeof(struct bucket);
}

static size_t directory_size(unsigned bits)
{
    return sizeof(struct mcr_shard) << bits;
}

static struct mcr_shard new_shard(size_t bucket_count, unsigned bits, unsigned id_bits)
{
    struct mcr_shard shard = {.memory = mcr_pool_alloc(shard_size(bucket_count)),
                              .bucket_count = (uint16_t)bucket_count,
                              .bits = (uint8_t)bits,
                              .id_bits = (uint8_t)id_bits};
    memset(buckets_of(&shard), 0, bucket_count * sizeof(struct bucket));
    return shard;
}

/* Enters a shard in the directory, for all the hashes that start as `sample` does. */
static void list_shard(struct mcr_name_index *index, struct mcr_shard shard, uint64_t sample)
{
    size_t first = entry_number(index, sample & ~(UINT64_MAX >> shard.bits));
    for (size_t i = 0; i < (size_t)1 << (index->bits - shard.bits); i++)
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
    struct bucket *bucket = home_of(shard, hash);
    while (!vacant_slots(bucket)) {
        bucket->passed++;
        bucket = next_bucket(shard, bucket);
    }
    bucket->slots[__builtin_ctz(vacant_slots(bucket))] = slot_for(shard, id, hash);
    shard->count++;
}

static void double_directory(struct mcr_name_index *index)
{
    struct mcr_shard *shards = mcr_pool_alloc(directory_size(index->bits + 1));
    for (size_t i = 0; i < (size_t)2 << index->bits; i++)
        shards[i] = index->shards[i / 2];
    mcr_pool_free(index->shards, directory_size(index->bits));
    index->shards = shards;
    index->bits++;
}

/* The names of a shard that is being rebuilt. */
struct contents {
    uint32_t ids[BUCKETS_MAX * SLOTS];
    uint64_t hashes[BUCKETS_MAX * SLOTS];
    size_t count;
    unsigned id_bits;
};

static void read_contents(const struct mcr_shard *shard, const struct mcr_texts *texts,
                          struct contents *contents)
{
    uint32_t *ids = contents->ids;
    size_t count = 0;
    for (size_t i = 0; i < shard->bucket_count; i++)
        for (unsigned slot = 0; slot < SLOTS; slot++)
            if (buckets_of(shard)[i].slots[slot])
                ids[count++] = id_in(shard, buckets_of(shard)[i].slots[slot]);
    for (size_t i = 0; i < count; i++) {
        mcr_texts_prefetch_block(texts, ids[MIN(i + 3 * (size_t)AHEAD, count - 1)]);
        mcr_texts_prefetch_place(texts, ids[MIN(i + 2 * (size_t)AHEAD, count - 1)]);
        mcr_texts_prefetch_text(texts, ids[MIN(i + AHEAD, count - 1)]);
        contents->hashes[i] = mcr_name_hash(mcr_texts_get(texts, ids[i]));
    }
    contents->count = count;
    contents->id_bits = shard->id_bits;
}

/* Makes a new shard for those of the names whose hashes start as `sample` does, for `bits` bits. */
static void install(struct mcr_name_index *index, const struct contents *contents, uint64_t sample,
                    unsigned bits)
{
    uint64_t shared = ~(UINT64_MAX >> bits);
    size_t own = 0;
    for (size_t i = 0; i < contents->count; i++)
        own += ((contents->hashes[i] ^ sample) & shared) == 0;
    struct mcr_shard shard =
        new_shard(MIN(buckets_for(own, sample), (size_t)BUCKETS_MAX), bits, contents->id_bits);
    for (size_t i = 0; i < contents->count; i++)
        if (((contents->hashes[i] ^ sample) & shared) == 0)
            put(&shard, contents->ids[i], contents->hashes[i]);
    list_shard(index, shard, sample);
}

/* Replaces the shard of a hash with one or two that suit its count. */
static void rebuild(struct mcr_name_index *index, const struct mcr_texts *texts, uint64_t sample)
{
    static struct contents contents;
    struct mcr_shard old = *shard_of(index, sample);
    read_contents(&old, texts, &contents);
    mcr_pool_free(old.memory, shard_size(old.bucket_count));
    unsigned bits = old.bits;
    if (buckets_for(contents.count, sample) > BUCKETS_MAX) {
        if (++bits > index->bits)
            double_directory(index);
        install(index, &contents, sample ^ UINT64_C(1) << 63 >> old.bits, bits);
    }
    install(index, &contents, sample, bits);
}

/* Shortens the tags of a hash's shard, to make room for longer ids. No name moves. */
static void widen_ids(struct mcr_name_index *index, uint64_t sample, unsigned id_bits)
{
    struct mcr_shard shard = *shard_of(index, sample);
    uint32_t lost_bits = tag_mask(&shard);
    shard.id_bits = (uint8_t)id_bits;
    lost_bits &= ~tag_mask(&shard);
    for (size_t i = 0; i < shard.bucket_count; i++)
        for (unsigned slot = 0; slot < SLOTS; slot++)
            buckets_of(&shard)[i].slots[slot] &= ~lost_bits;
    list_shard(index, shard, sample);
}

void mcr_name_index_expect(struct mcr_name_index *index, uint64_t count)
{
    assert(!index->shards);
    unsigned id_bits = MAX(mcr_bit_width(MIN(count, UINT32_MAX)), (unsigned)ID_BITS_MIN);
    index->bits = 0;
    while (buckets_for(count >> index->bits, 0) > BUCKETS_MAX)
        index->bits++;
    index->shards = mcr_pool_alloc(directory_size(index->bits));
    for (size_t i = 0; i < (size_t)1 << index->bits; i++)
        index->shards[i] = new_shard(buckets_for(count >> index->bits, 0), index->bits, id_bits);
}

void mcr_name_index_add(struct mcr_name_index *index, const struct mcr_texts *texts, uint32_t id,
                        uint64_t hash)
{
    if (!index->shards)
        mcr_name_index_expect(index, 0);
    if (is_full(shard_of(index, hash)))
        rebuild(index, texts, hash);
    if (mcr_bit_width(id + 1) > entry_of(index, hash)->id_bits)
        widen_ids(index, hash, mcr_bit_width(id + 1));
    put(shard_of(index, hash), id, hash);
}

void mcr_name_index_remove(struct mcr_name_index *index, const struct mcr_texts *texts, uint32_t id,
                           uint64_t hash)
{
    struct mcr_shard *shard = shard_of(index, hash);
    struct bucket *bucket = home_of(shard, hash);
    uint32_t slot = slot_for(shard, id, hash);
    while (!slots_with(bucket, slot, UINT32_MAX)) {
        assert(bucket->passed > 0);
        bucket->passed--;
        bucket = next_bucket(shard, bucket);
    }
    bucket->slots[__builtin_ctz(slots_with(bucket, slot, UINT32_MAX))] = 0;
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
    return first_rebuilds + later_rebuilds + 2 * mcr_pool_cost(directory_size(index->bits + 2));
}

static void move_shard(struct mcr_name_index *index, uint64_t sample)
{
    struct mcr_shard old = *shard_of(index, sample);
    struct mcr_shard moved = old;
    size_t size = shard_size(old.bucket_count);
    moved.memory = mcr_pool_should_move(old.memory, size) ? mcr_pool_try(size) : NULL;
    if (!moved.memory)
        return;
    memcpy(buckets_of(&moved), buckets_of(&old), old.bucket_count * sizeof(struct bucket));
    mcr_pool_free(old.memory, size);
    list_shard(index, moved, sample);
}

bool mcr_name_index_sweep(struct mcr_name_index *index, uint64_t *hash)
{
    if (!index->shards)
        return true;
    index->shards = mcr_pool_move(index->shards, directory_size(index->bits));
    uint64_t last_hash = *hash | UINT64_MAX >> entry_of(index, *hash)->bits;
    move_shard(index, *hash);
    *hash = last_hash + 1;
    return last_hash == UINT64_MAX;
}

void mcr_name_index_free(struct mcr_name_index *index)
{
    if (!index->shards)
        return;
    for (size_t i = 0; i < (size_t)1 << index->bits;) {
        const struct mcr_shard *shard = &index->shards[i];
        mcr_pool_free(shard->memory, shard_size(shard->bucket_count));
        i += (size_t)1 << (index->bits - shard->bits);
    }
    mcr_pool_free(index->shards, directory_size(index->bits));
    *index = (struct mcr_name_index){0};
}
