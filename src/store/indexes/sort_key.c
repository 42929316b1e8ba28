#include "store/indexes/sort_key.h"

static bool is_all_colons(struct mcr_name name)
{
    size_t colons = 0;
    while (colons < name.length && name.text[colons] == ':')
        colons++;
    return colons > 0 && colons == name.length;
}

/* A text's first MCR_LEAD_TEXT_MAX bytes, from the highest down. It reads nothing beyond it. */
static mcr_uwide_t start_of(struct mcr_name name)
{
    size_t length = MIN(name.length, (size_t)MCR_LEAD_TEXT_MAX);
    uint64_t first = 0;
    if (length >= sizeof first) {
        first = __builtin_bswap64(mcr_load64(name.text));
        uint64_t last = __builtin_bswap64(mcr_load64(name.text + length - sizeof last));
        return (mcr_uwide_t)first << 64 | last << 8 << (120 - 8 * length);
    }
    for (size_t i = 0; i < length; i++)
        first |= (uint64_t)(uint8_t)name.text[i] << (56 - 8 * i);
    return (mcr_uwide_t)first << 64;
}

/* A text's lead is a 1, then its start, and last a byte that tells apart those that start alike. */
struct mcr_sort_key mcr_sort_key_of(const struct mcr_collation *collation,
                                    const struct mcr_member *member, struct mcr_digits *room)
{
    struct mcr_sort_key key = {.value = mcr_sort_value(member->value)};
    if (!member->is_name && collation->order == MCR_INDEXED) {
        key.lead = member->level;
        return key;
    }
    struct mcr_name text = {room->text, 0};
    if (member->is_name)
        text = mcr_names_text(collation->names, member->level);
    else
        text.length = (size_t)(mcr_decimal_write(room->text, member->level) - room->text);

    /* A field of colons is stored with one more. A lone one, which is no field, comes after it. */
    bool is_lone_colon = false;
    if (collation->order == MCR_SORTED_SET && is_all_colons(text)) {
        is_lone_colon = text.length == 1;
        text.length -= !is_lone_colon;
    }
    size_t last = 2 * MIN(text.length, (size_t)MCR_LEAD_TEXT_MAX + 1) + is_lone_colon;
    key.lead = (mcr_uwide_t)1 << 120 | start_of(text) >> 8 | last;
    if (text.length > MCR_LEAD_TEXT_MAX)
        key.text = text;
    return key;
}

bool mcr_tie_precedes(const struct mcr_collation *collation, const struct mcr_member *a,
                      const struct mcr_member *b)
{
    struct mcr_digits rooms[2];
    struct mcr_sort_key first = mcr_sort_key_of(collation, a, &rooms[0]);
    struct mcr_sort_key second = mcr_sort_key_of(collation, b, &rooms[1]);
    return mcr_sort_key_precedes(&first, &second);
}

bool mcr_member_depends_on_order(const struct mcr_names *names, const struct mcr_member *member)
{
    return !member->is_name || is_all_colons(mcr_names_text(names, member->level));
}

void mcr_members_prefetch(const struct mcr_names *names, const struct mcr_member *members,
                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (members[i].is_name)
            mcr_texts_prefetch_place(&names->texts, (uint32_t)members[i].level);
    for (size_t i = 0; i < count; i++)
        if (members[i].is_name)
            mcr_texts_prefetch_text(&names->texts, (uint32_t)members[i].level);
}
