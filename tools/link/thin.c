/* A thin archive is an index of symbols, a table of names, and then a bare header for each member. The index
 * is a count and that many offsets of headers, all big-endian, and then the symbols. */
#include "link/thin.h"

#include "inspect/ar.h"
#include "support/path.h"

#include <string.h>

enum {
    NAME_FIELD = 16
};

ck_strings thin_member_paths(struct ck_arena *arena, const char *path, struct ck_bytes archive)
{
    ck_strings paths = {0};
    struct ar_reader reader = ar_open(archive);
    for (struct ar_member member; ar_next(&reader, &member);)
        if (!ar_is_table(&member))
            ck_strings_add(
                arena, &paths,
                ck_path_tidy(arena, ck_path_join(arena, ck_path_folder(arena, path),
                                                 ck_copy(arena, member.name.text, member.name.length))));
    return reader.fault ? (ck_strings){0} : paths;
}

static uint64_t get_big(const char *at, size_t width)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | (uint8_t)at[i];
    return value;
}

static void shift_index(char *index, size_t size, size_t width, uint64_t shift)
{
    const uint64_t count = size >= width ? get_big(index, width) : 0;
    for (size_t at = width; at / width <= count && at + width <= size; at += width) {
        const uint64_t offset = get_big(index + at, width) + shift;
        for (size_t i = 0; i < width; i++)
            index[at + i] = (char)(uint8_t)(offset >> 8 * (width - 1 - i));
    }
}

struct ck_bytes thin_with_paths(struct ck_arena *arena, struct ck_bytes archive, ck_strings paths)
{
    struct ck_text names = ck_text(arena);
    struct ck_text headers = ck_text(arena);
    struct ar_member index = {0};
    size_t old_start = 0; /* of the members' headers */
    struct ar_reader reader = ar_open(archive);
    struct ar_member member;
    for (size_t count = 0; ar_next(&reader, &member);) {
        if (ar_is_table(&member)) {
            index = member.header[1] == '/' ? index : member;
            old_start = reader.read;
            continue;
        }
        const char *colon = memchr(member.header, ':', NAME_FIELD); /* before an offset in another archive */
        const int kept = colon ? (int)strspn(colon, ":0123456789") : 0;
        ck_print(&headers, "%-*.*s", NAME_FIELD, NAME_FIELD,
                 ck_format(arena, "/%zu%.*s", names.size, kept, colon ? colon : ""));
        ck_append(&headers, member.header + NAME_FIELD, AR_HEADER_SIZE - NAME_FIELD);
        ck_print(&names, "%s/\n", paths.items[count++]);
    }
    ck_append(&names, "\n", names.size % 2);

    struct ck_text copy = ck_text(arena);
    ck_print(&copy, AR_THIN_START);
    if (index.header)
        ck_append(&copy, index.header, AR_HEADER_SIZE + index.bytes.size);
    ck_append(&copy, "\n", copy.size % 2);
    ck_print(&copy, "%-48s%-10zu`\n%s", "//", names.size, names.data);
    if (index.header)
        shift_index(copy.data + strlen(AR_THIN_START) + AR_HEADER_SIZE, index.bytes.size,
                    ck_starts_with(index.header, "/SYM64/") ? 8 : 4, copy.size - old_start);
    ck_append(&copy, headers.data, headers.size);
    return ck_text_bytes(&copy);
}
