/* The index of names, whose slots are shared between an id of any length and a tag. */
#include <stdio.h>

#include "store/names/names.h"
#include "store/pool.h"
#include "unit.h"

enum {
    NAMES = 30000,
    TEXT_SIZE = 32
};

static char texts[NAMES][TEXT_SIZE];
static uint32_t ids[NAMES]; /* MCR_NO_NAME for a name that is not there */

/* Every other one is too long for the cache. */
static struct mcr_name name_number(unsigned number)
{
    int length = snprintf(texts[number], TEXT_SIZE, "%0*u", number % 2 ? 8 : 24, number);
    return (struct mcr_name){texts[number], (size_t)length};
}

static void check_all(struct mcr_names *names)
{
    for (unsigned first = 0; first < NAMES; first += MCR_LOCATE_MAX) {
        struct mcr_name spellings[MCR_LOCATE_MAX];
        mcr_level_t levels[MCR_LOCATE_MAX];
        struct mcr_cursor cursors[MCR_LOCATE_MAX];
        struct mcr_cursor *pointers[MCR_LOCATE_MAX];
        unsigned count = MIN(NAMES - first, (unsigned)MCR_LOCATE_MAX);
        for (unsigned i = 0; i < count; i++) {
            spellings[i] = name_number(first + i);
            cursors[i] = (struct mcr_cursor){.key = {&levels[i], 1, 1}, .spellings = &spellings[i]};
            pointers[i] = &cursors[i];
        }
        mcr_names_resolve_all(names, pointers, count);
        for (unsigned i = 0; i < count; i++) {
            assert_int_equal(levels[i], ids[first + i]);
            assert_int_equal(mcr_names_find(names, spellings[i]), ids[first + i]);
        }
    }
}

/* Removes the name if it is there, and otherwise binds it to an id of up to `highest`. */
static void toggle(struct mcr_names *names, unsigned number, uint32_t highest)
{
    if (ids[number] != MCR_NO_NAME) {
        mcr_names_use(names, ids[number], -1);
        ids[number] = MCR_NO_NAME;
    } else if (mcr_names_bind(names, highest - number, name_number(number))) {
        ids[number] = highest - number;
        mcr_names_use(names, ids[number], 1);
    }
}

TEST(names_are_found_while_their_ids_grow_to_the_largest)
{
    struct mcr_names names = {0};
    size_t bytes_before = mcr_pool_live_bytes();
    random_seed(1);
    memset(ids, 0xff, sizeof ids);
    for (unsigned bits = 16; bits <= 32; bits += 2) {
        for (unsigned step = 0; step < NAMES / 2; step++)
            toggle(&names, random_below(NAMES), (uint32_t)mcr_mask(bits) - 1);
        assert_true(names.texts.count > NAMES / 4);
        check_all(&names);
    }
    for (unsigned number = 0; number < NAMES; number++)
        if (ids[number] != MCR_NO_NAME)
            toggle(&names, number, 0);
    check_all(&names);
    mcr_names_free(&names);
    assert_int_equal(mcr_pool_live_bytes(), bytes_before);
}

static size_t packed_length(const char *text, size_t length)
{
    char room[MCR_PACKED_SIZE_MAX];
    struct mcr_name name = {text, length};
    struct mcr_name packed = mcr_name_pack(name, room);
    assert_true(mcr_name_equals(mcr_name_unpack(packed), name));
    return packed.length;
}

TEST(a_packed_name_comes_back_with_any_byte_changed)
{
    char uuid[] = "0123abcd-89ef-4a09-f000-9876543210fa";
    assert_int_equal(packed_length(uuid, 36), 17);
    for (size_t at = 0; at < 36; at++) {
        char own = uuid[at];
        for (unsigned byte = 0; byte < 256; byte++) {
            uuid[at] = (char)byte;
            packed_length(uuid, 36);
        }
        uuid[at] = own;
    }
    char text[MCR_NAME_SIZE_MAX];
    random_seed(2);
    for (size_t length = 0; length <= sizeof text; length++) {
        for (size_t at = 0; at < length; at++)
            text[at] = "0123456789abcdef"[random_below(16)];
        bool packs = length >= 16 && length <= 128 && length % 2 == 0;
        assert_int_equal(packed_length(text, length), packs ? 1 + length / 2 : length);
        for (unsigned byte = 0; byte < 256 && length > 0; byte++) {
            text[random_below(2) ? 0 : length - 1] = (char)byte;
            packed_length(text, length);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_found_while_their_ids_grow_to_the_largest),
        cmocka_unit_test(a_packed_name_comes_back_with_any_byte_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
