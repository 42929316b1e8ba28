#include "store/names/packing.h"

enum {
    HEX_MIN = 16,
    HEX_MAX = 128,
    UUID_DIGITS = 32,
    UUID_LENGTH = 36
};

/* A UUID's five groups of digits. */
static const struct {
    unsigned first;
    unsigned count;
} groups[] = {{0, 8}, {8, 4}, {12, 4}, {16, 4}, {20, 12}};

/* Above 15 unless it is a digit in lower case. */
MCR_INLINE uint8_t value_of(uint8_t digit)
{
    uint8_t letter = (uint8_t)(digit - 'a');
    uint8_t figure = (uint8_t)(digit - '0');
    return figure < 10 ? figure : letter < 6 ? (uint8_t)(letter + 10) : UINT8_MAX;
}

static bool read_hex(char *restrict bytes, const char *restrict digits, size_t count)
{
    uint8_t all = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t high = value_of((uint8_t)digits[2 * i]);
        uint8_t low = value_of((uint8_t)digits[2 * i + 1]);
        bytes[i] = (char)(high << 4 | low);
        all |= high | low;
    }
    return all < 16;
}

static bool read_uuid(char *bytes, const char *text)
{
    char digits[UUID_DIGITS];
#pragma GCC unroll 5
    for (size_t i = 0; i < MCR_COUNT(groups); i++) {
        const char *group = &text[groups[i].first + i];
        if (i > 0 && group[-1] != '-')
            return false;
        memcpy(&digits[groups[i].first], group, groups[i].count);
    }
    return read_hex(bytes, digits, UUID_DIGITS / 2);
}

static struct mcr_name mark(char *room, enum mcr_packing packing, size_t length)
{
    room[0] = (char)packing;
    return (struct mcr_name){room, 1 + length};
}

struct mcr_name mcr_name_pack(struct mcr_name name, char room[MCR_PACKED_SIZE_MAX])
{
    if (name.length == UUID_LENGTH && read_uuid(room + 1, name.text))
        return mark(room, MCR_PACKED_UUID, UUID_DIGITS / 2);
    if (name.length >= HEX_MIN && name.length <= HEX_MAX && name.length % 2 == 0 &&
        read_hex(room + 1, name.text, name.length / 2))
        return mark(room, MCR_PACKED_HEX, name.length / 2);
    if (!mcr_name_is_marked(name))
        return name;
    memcpy(room + 1, name.text, name.length);
    return mark(room, MCR_PACKED_VERBATIM, name.length);
}

MCR_INLINE char digit_of(uint8_t value)
{
    return (char)(value + (value < 10 ? '0' : 'a' - 10));
}

MCR_INLINE void write_hex(char *restrict digits, const uint8_t *restrict bytes, size_t count)
{
#pragma GCC unroll 1 /* or a short loop is unrolled, and then not vectorized */
    for (size_t i = 0; i < count; i++) {
        digits[2 * i] = digit_of(bytes[i] >> 4);
        digits[2 * i + 1] = digit_of(bytes[i] & 15);
    }
}

struct mcr_name mcr_name_unpack_marked(struct mcr_name stored)
{
    static char rooms[MCR_UNPACKED_NAMES_MAX][HEX_MAX];
    static unsigned last;
    const uint8_t *bytes = (const uint8_t *)stored.text;
    size_t count = stored.length - 1;
    if (bytes[0] == MCR_PACKED_VERBATIM)
        return (struct mcr_name){stored.text + 1, count};
    char *room = rooms[++last % MCR_UNPACKED_NAMES_MAX];
    if (bytes[0] == MCR_PACKED_HEX) {
        write_hex(room, bytes + 1, count);
        return (struct mcr_name){room, 2 * count};
    }
    char digits[UUID_DIGITS];
    write_hex(digits, bytes + 1, UUID_DIGITS / 2);
    memset(room, '-', UUID_LENGTH);
#pragma GCC unroll 5
    for (size_t i = 0; i < MCR_COUNT(groups); i++)
        memcpy(&room[groups[i].first + i], &digits[groups[i].first], groups[i].count);
    return (struct mcr_name){room, UUID_LENGTH};
}
