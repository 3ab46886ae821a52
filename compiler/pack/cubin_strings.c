#include "pack/cubin_strings.h"

#include "base/endian.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_STEM = 40 /* the text before a function's name in a string, such as ".nv.constant0." */
};

struct name {
    struct ck_slice text;
    uint32_t start; /* of its entry in the script's list */
    uint32_t end;
};

/* A word that holds the offset of a string. */
struct link {
    uint32_t strings; /* the index of the string table */
    uint32_t offset;  /* in that table */
    uint32_t word;    /* in the file */
    uint32_t table;   /* the index of the section that holds the word */
    bool written;
};

/* Strings with one stem are pointed at by neighbouring rows of a table, so each such group gets a counter. */
struct group {
    struct ck_slice stem;
    uint32_t table;
};

struct writer {
    struct ck_arena *arena;
    struct ck_script *script;
    struct name *names; /* sorted by text */
    size_t name_count;
    const struct name *current;
    struct link *links; /* sorted by what they point at */
    size_t link_count;
    struct group groups[CK_SCRIPT_COUNTERS];
    size_t group_count;
};

static int compare_numbers(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_slices(struct ck_slice a, struct ck_slice b)
{
    return a.size == b.size ? memcmp(a.bytes, b.bytes, a.size) : compare_numbers(a.size, b.size);
}

/* Ties are broken, here and for links, so that the script is the same with any qsort. */
static int compare_names(const void *first, const void *second)
{
    const struct name *a = first;
    const struct name *b = second;
    const int order = compare_slices(a->text, b->text);
    return order ? order : compare_numbers(a->start, b->start);
}

static int compare_links(const void *first, const void *second)
{
    const struct link *a = first;
    const struct link *b = second;
    if (a->strings != b->strings)
        return compare_numbers(a->strings, b->strings);
    return a->offset != b->offset ? compare_numbers(a->offset, b->offset) : compare_numbers(a->word, b->word);
}

/* The index of the first item of a sorted array that is not less than the key. */
static size_t lower_bound(const void *key, const void *items, size_t count, size_t item_size,
                          int (*compare)(const void *, const void *))
{
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare((const char *)items + middle * item_size, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The string at an offset in its table, without its zero. */
static struct ck_slice string_at(const struct writer *writer, const struct ck_section *strings,
                                 uint32_t offset)
{
    const uint8_t *start = writer->script->file + strings->offset + offset;
    const uint8_t *zero = memchr(start, 0, strings->size - offset);
    return (struct ck_slice){start, zero ? (size_t)(zero - start) : strings->size - offset};
}

/* Each function has a section called ".text." and its name. */
static void list_names(struct writer *writer, const struct ck_section *strings)
{
    static const char stem[] = ".text.";
    const size_t stem_size = sizeof stem - 1;
    writer->names = ck_alloc(writer->arena, strings->size / sizeof stem + 1, sizeof *writer->names);

    struct ck_text list = ck_text(writer->arena);
    for (uint32_t offset = 0; offset < strings->size;) {
        const struct ck_slice string = string_at(writer, strings, offset);
        offset += (uint32_t)string.size + 1;
        if (string.size <= stem_size || memcmp(string.bytes, stem, stem_size) != 0)
            continue;
        struct name *name = &writer->names[writer->name_count++];
        name->text = (struct ck_slice){string.bytes + stem_size, string.size - stem_size};
        name->start = (uint32_t)list.size;
        ck_encode_slice(&list, name->text);
        name->end = (uint32_t)list.size;
    }
    qsort(writer->names, writer->name_count, sizeof *writer->names, compare_names);
    ck_encode_slice(writer->script->out, ck_text_slice(&list));
}

static bool has_names(const struct ck_section *section)
{
    return section->content == CK_CONTENT_HEADERS || section->content == CK_CONTENT_SYMBOLS;
}

static void list_links(struct writer *writer, const struct ck_section *sections, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += has_names(&sections[i]) ? sections[i].size / sections[i].row_size : 0;
    writer->links = ck_alloc(writer->arena, rows, sizeof *writer->links);

    for (const struct ck_section *table = sections; table < sections + count; table++) {
        if (!has_names(table))
            continue;
        for (uint32_t word = table->offset; word < table->offset + table->size; word += table->row_size) {
            const uint32_t offset = ck_get32(writer->script->file + word);
            if (offset != 0)
                writer->links[writer->link_count++] =
                    (struct link){table->strings, offset, word, table->index, false};
        }
    }
    qsort(writer->links, writer->link_count, sizeof *writer->links, compare_links);
}

/* The name that is the whole string, or all of it after a dot. */
static const struct name *find_name(const struct writer *writer, struct ck_slice string)
{
    for (size_t stem = 0; stem < string.size && stem <= LONGEST_STEM; stem++) {
        if (stem > 0 && string.bytes[stem - 1] != '.')
            continue;
        const struct name key = {.text = {string.bytes + stem, string.size - stem}};
        const size_t found = lower_bound(&key, writer->names, writer->name_count, sizeof key, compare_names);
        if (found < writer->name_count && compare_slices(writer->names[found].text, key.text) == 0)
            return &writer->names[found];
    }
    return NULL;
}

static uint32_t choose_name(struct writer *writer, const struct name *name)
{
    const struct name *previous = writer->current;
    writer->current = name;
    if (name == previous)
        return CK_SCRIPT_SAME_NAME;
    if (previous && name->start == previous->end)
        return CK_SCRIPT_NEXT_NAME;
    return CK_SCRIPT_NAME_AT + name->start;
}

/* Once the counters run out, the remaining groups share the last. */
static unsigned counter_of(struct writer *writer, struct group group)
{
    for (unsigned i = 0; i < writer->group_count; i++) {
        if (writer->groups[i].table == group.table && compare_slices(writer->groups[i].stem, group.stem) == 0)
            return i;
    }
    if (writer->group_count < CK_SCRIPT_COUNTERS)
        writer->groups[writer->group_count++] = group;
    return (unsigned)writer->group_count - 1;
}

/* Strings that hold no function's name count as one stem. */
static void write_links(struct writer *writer, const struct ck_section *strings, uint32_t offset,
                        struct ck_slice stem, uint32_t *unwritten)
{
    const struct link key = {.strings = strings->index, .offset = offset};
    const uint32_t target = strings->offset + offset;
    for (size_t i = lower_bound(&key, writer->links, writer->link_count, sizeof key, compare_links);
         i < writer->link_count && writer->links[i].strings == key.strings &&
         writer->links[i].offset == offset;
         i++) {
        struct link *link = &writer->links[i];
        ck_script_bytes(writer->script, *unwritten, target);
        *unwritten = target;
        ck_script_link(writer->script, counter_of(writer, (struct group){stem, link->table}), link->word,
                       target);
        link->written = true;
    }
}

static void write_table(struct writer *writer, const struct ck_section *strings)
{
    static const struct ck_slice no_stem = {(const uint8_t *)"-", 1};
    writer->group_count = 0;
    ck_script_origin(writer->script, strings->offset);
    uint32_t unwritten = strings->offset;
    for (uint32_t offset = 0; offset < strings->size;) {
        const struct ck_slice string = string_at(writer, strings, offset);
        const struct name *name = find_name(writer, string);
        const struct ck_slice stem =
            name ? (struct ck_slice){string.bytes, string.size - name->text.size} : no_stem;
        write_links(writer, strings, offset, stem, &unwritten);
        if (name) {
            const uint32_t start = strings->offset + offset + (uint32_t)stem.size;
            ck_script_bytes(writer->script, unwritten, start);
            ck_script_name(writer->script, start, (uint32_t)name->text.size, choose_name(writer, name));
            unwritten = start + (uint32_t)name->text.size;
        }
        offset += (uint32_t)string.size + 1;
    }
    ck_script_bytes(writer->script, unwritten, strings->offset + strings->size);
}

/* Those that point into the middle of a string, or at none. */
static void write_remaining_links(const struct writer *writer)
{
    for (const struct link *link = writer->links; link < writer->links + writer->link_count; link++) {
        if (!link->written)
            ck_script_bytes(writer->script, link->word, link->word + 4);
    }
}

static struct ck_section find_section_names(const struct ck_section *sections, size_t count)
{
    size_t headers = 0;
    while (headers < count && sections[headers].content != CK_CONTENT_HEADERS)
        headers++;
    for (size_t i = 0; i < count && headers < count; i++) {
        if (sections[i].index == sections[headers].strings)
            return sections[i];
    }
    return (struct ck_section){0};
}

void ck_script_strings(struct ck_script *script, const struct ck_section *sections, size_t count)
{
    struct writer writer = {.arena = script->out->owner, .script = script};
    const struct ck_section section_names = find_section_names(sections, count);
    list_names(&writer, &section_names);
    list_links(&writer, sections, count);
    for (size_t i = 0; i < count; i++) {
        if (sections[i].content == CK_CONTENT_STRINGS)
            write_table(&writer, &sections[i]);
    }
    write_remaining_links(&writer);
}
