#include "support/arena.h"

#include <ctype.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One allocation each, so that the sanitizers still see every object's bounds. */
struct ck_block {
    struct ck_block *next;
    void (*release)(void *);
    void *object;
    alignas(max_align_t) char bytes[];
};

void ck_exhausted(struct ck_arena *arena)
{
    if (arena->escape)
        longjmp(*arena->escape, 1);
    fputs("cukiln: error: out of memory\n", stderr);
    _Exit(1);
}

static struct ck_block *add_block(struct ck_arena *arena, size_t size)
{
    struct ck_block *block = calloc(1, sizeof *block + size);
    if (block) {
        block->next = arena->blocks;
        arena->blocks = block;
    }
    return block;
}

void *ck_alloc(struct ck_arena *arena, size_t count, size_t size)
{
    struct ck_block *block = size && count > PTRDIFF_MAX / size ? NULL : add_block(arena, count * size);
    if (!block)
        ck_exhausted(arena);
    return block->bytes;
}

void *ck_own(struct ck_arena *arena, void *object, void (*release)(void *))
{
    struct ck_block *block = object ? add_block(arena, 0) : NULL;
    if (!block) {
        if (object)
            release(object);
        ck_exhausted(arena);
    }
    block->release = release;
    block->object = object;
    return object;
}

void ck_arena_free(struct ck_arena *arena)
{
    while (arena->blocks) {
        struct ck_block *block = arena->blocks;
        arena->blocks = block->next;
        if (block->release)
            block->release(block->object);
        free(block);
    }
}

static void free_subarena(void *arena)
{
    ck_arena_free(arena);
}

struct ck_arena *ck_subarena(struct ck_arena *arena)
{
    struct ck_arena *child = ck_alloc(arena, 1, sizeof *child);
    child->escape = arena->escape;
    return ck_own(arena, child, free_subarena);
}

char *ck_copy(struct ck_arena *arena, const void *bytes, size_t size)
{
    char *copy = ck_alloc(arena, size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *ck_format(struct ck_arena *arena, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return ck_own(arena, length < 0 ? NULL : text, free);
}

void *ck_grow(struct ck_arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count < 4 ? 4 : count * 2;
    void *grown = ck_alloc(arena, *capacity, size);
    return count ? memcpy(grown, items, count * size) : grown;
}

void ck_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}

void ck_strings_add(struct ck_arena *arena, ck_strings *list, const char *text)
{
    CK_PUSH(arena, *list) = text;
}

void ck_strings_extend(struct ck_arena *arena, ck_strings *list, ck_strings more)
{
    CK_EXTEND(arena, *list, more);
}

ck_strings ck_strings_concat(struct ck_arena *arena, ck_strings first, ck_strings second)
{
    ck_strings both = {0};
    ck_strings_extend(arena, &both, first);
    ck_strings_extend(arena, &both, second);
    return both;
}

void ck_strings_add_each(struct ck_arena *arena, ck_strings *list, const char *prefix, ck_strings values)
{
    for (size_t i = 0; i < values.count; i++)
        ck_strings_add(arena, list, ck_format(arena, "%s%s", prefix, values.items[i]));
}

bool ck_strings_have(ck_strings list, const char *text)
{
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.items[i], text) == 0)
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void ck_strings_sort(ck_strings *list)
{
    CK_SORT(*list, compare_strings);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (kept == 0 || strcmp(list->items[kept - 1], list->items[i]) != 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

char *ck_strings_join(struct ck_arena *arena, ck_strings list, const char *separator)
{
    struct ck_text text = ck_text(arena);
    ck_extend(&text, 0);
    for (size_t i = 0; i < list.count; i++)
        ck_print(&text, "%s%s", i ? separator : "", list.items[i]);
    return text.data;
}

static void reserve(struct ck_text *text, size_t size)
{
    if (text->size + size < text->capacity)
        return;
    text->capacity = text->size * 2 + size + 64;
    char *grown = ck_alloc(text->owner, text->capacity, 1);
    text->data = text->size ? memcpy(grown, text->data, text->size) : grown;
}

struct ck_text ck_text(struct ck_arena *arena)
{
    return (struct ck_text){.reserve = reserve, .owner = arena};
}

char *ck_extend(struct ck_text *text, size_t size)
{
    reserve(text, size);
    text->size += size;
    text->data[text->size] = '\0';
    return text->data + text->size - size;
}

void ck_append(struct ck_text *text, const void *bytes, size_t size)
{
    if (size > 0)
        memcpy(ck_extend(text, size), bytes, size);
}

struct ck_bytes ck_text_bytes(const struct ck_text *text)
{
    return (struct ck_bytes){text->data ? text->data : "", text->size};
}

struct ck_bytes ck_string_bytes(const char *text)
{
    return (struct ck_bytes){text, strlen(text)};
}

bool ck_lies_within(struct ck_bytes whole, uint64_t offset, uint64_t size)
{
    return offset <= whole.size && size <= whole.size - offset;
}

struct ck_bytes ck_part_of(struct ck_bytes whole, uint64_t offset, uint64_t size)
{
    if (!ck_lies_within(whole, offset, size))
        return ck_string_bytes("");
    return (struct ck_bytes){whole.data + offset, (size_t)size};
}

bool ck_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool ck_starts_with_any(const char *text, const char *starts)
{
    for (struct ck_span start; ck_list_next(&starts, &start);)
        if (strncmp(text, start.text, start.length) == 0)
            return true;
    return false;
}

bool ck_bytes_start_with(struct ck_bytes bytes, const char *start)
{
    return bytes.size >= strlen(start) && memcmp(bytes.data, start, strlen(start)) == 0;
}

bool ck_ends_with(const char *text, const char *end)
{
    const size_t length = strlen(text);
    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

const char *ck_in_case(struct ck_arena *arena, const char *text, int (*convert)(int))
{
    char *copy = ck_copy(arena, text, strlen(text));
    for (char *at = copy; *at; at++)
        *at = (char)convert((unsigned char)*at);
    return copy;
}

const char *ck_replace(struct ck_arena *arena, const char *text, const char *old, const char *new)
{
    struct ck_text result = ck_text(arena);
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
        ck_append(&result, text, (size_t)(found - text));
        ck_append(&result, new, strlen(new));
    }
    ck_append(&result, text, strlen(text));
    return ck_text_bytes(&result).data;
}

bool ck_span_is_one_of(struct ck_span word, const char *names)
{
    for (struct ck_span name; ck_list_next(&names, &name);)
        if (name.length == word.length && memcmp(name.text, word.text, word.length) == 0)
            return true;
    return false;
}

bool ck_flag_is(const char *word, const char *names)
{
    return ck_span_is_one_of((struct ck_span){word, strcspn(word, "=")}, names);
}

struct ck_bytes ck_response_text(struct ck_arena *arena, ck_strings words)
{
    struct ck_text text = ck_text(arena);
    for (size_t i = 0; i < words.count; i++) {
        for (const char *at = words.items[i]; *at; at++)
            ck_print(&text, "%s%c", isspace((unsigned char)*at) || strchr("\"'\\", *at) ? "\\" : "", *at);
        ck_print(&text, "%s\n", words.items[i][0] ? "" : "\"\"");
    }
    return ck_text_bytes(&text);
}

bool ck_split_words(struct ck_arena *arena, const char *text, ck_strings *words)
{
    while (*(text += strspn(text, " \t\n"))) {
        struct ck_text word = ck_text(arena);
        char quote = '\0';
        for (; *text && (quote || !strchr(" \t\n", *text)); text++) {
            if (quote ? *text == quote : *text == '"' || *text == '\'') {
                quote = (char)(quote ? '\0' : *text);
                continue;
            }
            const bool escapes =
                *text == '\\' && quote != '\'' && text[1] && (!quote || strchr("$`\"\\", text[1]));
            if (escapes)
                text++;
            ck_append(&word, text, 1);
        }
        if (quote)
            return ck_error("a %c is never closed", quote);
        ck_strings_add(arena, words, ck_text_bytes(&word).data);
    }
    return true;
}
