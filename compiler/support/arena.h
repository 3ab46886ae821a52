/* Memory that is freed all at once, and the lists and text that grow in it. An arena serves one thread. */
#ifndef CK_ARENA_H
#define CK_ARENA_H

#include "base/list.h"
#include "base/text.h"

#include <setjmp.h>

/* Start with zeros. Running out of memory jumps to `escape`, or ends the process if that is NULL. */
struct ck_arena {
    struct ck_block *blocks;
    jmp_buf *escape;
};

/* Whatever is read or built here has a NUL after its last byte, so it may be used as a string. */
struct ck_bytes {
    const char *data;
    size_t size;
};

/* Zeroed, and never NULL. */
void *ck_alloc(struct ck_arena *arena, size_t count, size_t size);
char *ck_copy(struct ck_arena *arena, const void *bytes, size_t size);
char *ck_format(struct ck_arena *arena, const char *format, ...) CUKILN_PRINTF(2, 3);

/* Has the arena release `object` when it is freed, which goes from the newest back: `release` may use only
 * what was allocated before. A NULL object counts as memory having run out. */
void *ck_own(struct ck_arena *arena, void *object, void (*release)(void *));

/* One that may be freed early, and otherwise is with its parent. */
struct ck_arena *ck_subarena(struct ck_arena *arena);

_Noreturn void ck_exhausted(struct ck_arena *arena);
void ck_arena_free(struct ck_arena *arena);

/* The list's new last item, to assign to. */
#define CK_PUSH(arena, list)                                                                              \
    (*((list).items = ck_grow(arena, (list).items, (list).count, &(list).capacity, sizeof *(list).items), \
       &(list).items[(list).count++]))

/* Adds the items of another list. */
#define CK_EXTEND(arena, list, more)                            \
    for (size_t ck_item = 0; ck_item < (more).count; ck_item++) \
    CK_PUSH(arena, list) = (more).items[ck_item]

/* Each defines a comparison of two structs by one member, for CK_SORT and bsearch. */
#define CK_COMPARE_TEXT(name, type, member)                                  \
    static int name(const void *a, const void *b)                            \
    {                                                                        \
        return strcmp(((const type *)a)->member, ((const type *)b)->member); \
    }
#define CK_COMPARE_NUMBER(name, type, member)                            \
    static int name(const void *a, const void *b)                        \
    {                                                                    \
        return (((const type *)a)->member > ((const type *)b)->member) - \
               (((const type *)a)->member < ((const type *)b)->member);  \
    }

#define CK_SORT(list, compare) ck_sort((list).items, (list).count, sizeof *(list).items, compare)

void *ck_grow(struct ck_arena *arena, void *items, size_t count, size_t *capacity, size_t size);
void ck_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

typedef CK_LIST(const char *) ck_strings;

void ck_strings_add(struct ck_arena *arena, ck_strings *list, const char *text);
void ck_strings_extend(struct ck_arena *arena, ck_strings *list, ck_strings more);
/* A new list with the items of both. */
ck_strings ck_strings_concat(struct ck_arena *arena, ck_strings first, ck_strings second);
/* Adds each of `values`, with `prefix` before it. */
void ck_strings_add_each(struct ck_arena *arena, ck_strings *list, const char *prefix, ck_strings values);
/* A list of these words, which lasts to the end of the block. Adding to it moves it to the arena. */
#define CK_STRINGS(...) \
    ((ck_strings){(const char *[]){__VA_ARGS__}, CK_COUNT(((const char *[]){__VA_ARGS__})), 0})
bool ck_strings_have(ck_strings list, const char *text);
/* Sorts, and drops repeats. */
void ck_strings_sort(ck_strings *list);
char *ck_strings_join(struct ck_arena *arena, ck_strings list, const char *separator);

/* Empty text that grows in the arena. */
struct ck_text ck_text(struct ck_arena *arena);

/* Lengthens the text, and returns the new part to fill in. */
char *ck_extend(struct ck_text *text, size_t size);
void ck_append(struct ck_text *text, const void *bytes, size_t size);
struct ck_bytes ck_text_bytes(const struct ck_text *text);
struct ck_bytes ck_string_bytes(const char *text);

/* The offset and the size may be any numbers. A part that is not wholly within is empty. */
bool ck_lies_within(struct ck_bytes whole, uint64_t offset, uint64_t size);
struct ck_bytes ck_part_of(struct ck_bytes whole, uint64_t offset, uint64_t size);

/* Those of a C identifier, for strspn. */
#define CK_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

bool ck_starts_with(const char *text, const char *start);
/* `starts` is a list with spaces between its items. */
bool ck_starts_with_any(const char *text, const char *starts);
bool ck_bytes_start_with(struct ck_bytes bytes, const char *start);
bool ck_ends_with(const char *text, const char *end);

/* `convert` is tolower or toupper. */
const char *ck_in_case(struct ck_arena *arena, const char *text, int (*convert)(int));

/* The text with `new` in place of each `old`, which must not be empty. */
const char *ck_replace(struct ck_arena *arena, const char *text, const char *old, const char *new);

/* Whether the word is one of the space-separated names. */
bool ck_span_is_one_of(struct ck_span word, const char *names);

/* The same for a flag, which may have an '=' and a value after its name. */
bool ck_flag_is(const char *word, const char *names);

/* Splits at spaces, honouring quotes and backslashes as a shell does, and expands nothing. */
bool ck_split_words(struct ck_arena *arena, const char *text, ck_strings *words);

/* The words as a response file for GCC, Clang or a linker. */
struct ck_bytes ck_response_text(struct ck_arena *arena, ck_strings words);

/* The tools' functions return false on failure, and leave the reason in cukiln_error_message(). */
#define ck_error(...) ck_failed(cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, __VA_ARGS__))

static inline bool ck_failed(cukiln_status status)
{
    (void)status;
    return false;
}

#endif
