#include "link/line.h"

#include "link/child.h"
#include "support/file.h"
#include "support/path.h"

#include <ctype.h>
#include <string.h>

/* The other options whose value may be the next word, and may look like an input's path or like an option. */
#define OPTIONS_WITH_VALUES                                                                               \
    "R just-symbols T script dT default-script h soname exclude-libs plugin plugin-opt out-implib rpath " \
    "rpath-link version-script dynamic-list retain-symbols-file dynamic-linker m z e u y mllvm"

enum {
    DEEPEST_RESPONSE_FILE = 16,
    LARGEST_RESPONSE_FILE = 64 << 20
};

struct library {
    size_t word;
    const char *name;
    bool is_static;
};

struct reader {
    struct ck_arena *arena;
    ck_strings given;
    size_t next;
    struct link_line line;
    CK_LIST(struct library) libraries;
    const char *sysroot;
    bool is_binary;        /* files are taken as plain bytes */
    uint64_t static_stack; /* its lowest bit is set where -l finds only archives; --push-state shifts it */
};

/* A response file that cannot be read stays a word, for the linker to complain of. */
static void expand(struct reader *reader, ck_strings words, int depth) /* NOLINT(misc-no-recursion) */
{
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        struct ck_bytes text;
        ck_strings inner = {0};
        if (word[0] == '@' && depth < DEEPEST_RESPONSE_FILE &&
            ck_read_text(reader->arena, word + 1, LARGEST_RESPONSE_FILE, &text) &&
            ck_split_words(reader->arena, text.data, &inner)) {
            reader->line.has_response_file = true;
            expand(reader, inner, depth + 1);
        } else {
            ck_strings_add(reader->arena, &reader->given, word);
        }
    }
}

static const char *take_word(struct reader *reader)
{
    const char *word = reader->given.items[reader->next++];
    ck_strings_add(reader->arena, &reader->line.words, word);
    return word;
}

/* The value of the option, if it is one of these names: after its '=', or else the next word. Or NULL. */
static const char *value_of(struct reader *reader, const char *option, const char *names)
{
    if (!ck_flag_is(option, names))
        return NULL;
    const char *equals = strchr(option, '=');
    return equals ? equals + 1 : reader->next < reader->given.count ? take_word(reader) : NULL;
}

/* The same for -L and -l, whose value may also follow at once. */
static const char *joined_value_of(struct reader *reader, const char *word, char letter, const char *name)
{
    const char *option = word + strspn(word, "-");
    if (word[1] == letter && word[2] && !ck_flag_is(option, name))
        return word + 2;
    return value_of(reader, option, ck_format(reader->arena, "%c %s", letter, name));
}

/* It becomes one word, which a path can replace. */
static void add_library(struct reader *reader, size_t word, const char *name)
{
    reader->line.words.count = word;
    ck_strings_add(reader->arena, &reader->line.words, ck_format(reader->arena, "-l%s", name));
    CK_PUSH(reader->arena, reader->libraries) = (struct library){word, name, reader->static_stack & 1};
}

static void read_switch(struct reader *reader, const char *option)
{
    if (ck_flag_is(option, "r i Ur relocatable"))
        reader->line.is_relocatable = true;
    else if (ck_flag_is(option, "Bstatic static dn non_shared"))
        reader->static_stack |= 1;
    else if (ck_flag_is(option, "Bdynamic dy call_shared"))
        reader->static_stack &= ~UINT64_C(1);
    else if (ck_flag_is(option, "push-state"))
        reader->static_stack = reader->static_stack << 1 | (reader->static_stack & 1);
    else if (ck_flag_is(option, "pop-state"))
        reader->static_stack >>= 1;
}

static void read_option(struct reader *reader, const char *word)
{
    struct link_line *line = &reader->line;
    const size_t place = line->words.count - 1;
    const char *option = word + strspn(word, "-");
    const char *value;
    if ((value = value_of(reader, option, "o output")))
        line->output = value;
    else if ((value = value_of(reader, option, "Map")))
        line->map = value;
    else if ((value = value_of(reader, option, "dependency-file")))
        line->depfile = value;
    else if ((value = value_of(reader, option, "sysroot")))
        reader->sysroot = value;
    else if ((value = value_of(reader, option, "wrap")))
        ck_strings_add(reader->arena, &line->wrapped, value);
    else if ((value = value_of(reader, option, "b format")))
        reader->is_binary = strcmp(value, "binary") == 0;
    else if ((value = joined_value_of(reader, word, 'L', "library-path")))
        ck_strings_add(reader->arena, &line->folders, value);
    else if ((value = joined_value_of(reader, word, 'l', "library")))
        add_library(reader, place, value);
    else if (word[1] == 'o' && !line->output && !ck_flag_is(option, "oformat omagic orphan-handling"))
        line->output = word + 2;
    else if (!value_of(reader, option, OPTIONS_WITH_VALUES))
        read_switch(reader, option);
}

static const char *in_sysroot(const struct reader *reader, const char *folder)
{
    const size_t mark = folder[0] == '=' ? 1 : ck_starts_with(folder, "$SYSROOT") ? strlen("$SYSROOT") : 0;
    return mark ? ck_format(reader->arena, "%s%s", reader->sysroot, folder + mark) : folder;
}

/* NULL if none of the folders has it. */
static const char *find_library(struct ck_arena *arena, ck_strings folders, struct library library)
{
    ck_strings names = {0};
    if (library.name[0] != ':' && !library.is_static)
        ck_strings_add(arena, &names, ck_format(arena, "lib%s.so", library.name));
    ck_strings_add(arena, &names,
                   library.name[0] == ':' ? library.name + 1 : ck_format(arena, "lib%s.a", library.name));
    return ck_find_file(arena, folders, names);
}

/* GNU ld searches some folders of its own, such as /usr/local/lib, and lists them in its default script. */
static ck_strings ask_for_folders(const struct reader *reader)
{
    static const char start[] = "SEARCH_DIR(\"";
    struct ck_arena *arena = reader->arena;
    ck_strings question = CK_STRINGS(reader->line.words.items[0], "--verbose");
    for (size_t i = 1; i < reader->line.words.count; i++)
        if (ck_starts_with(reader->line.words.items[i], "-fuse-ld="))
            ck_strings_add(arena, &question, reader->line.words.items[i]);
    ck_strings folders = {0};
    for (const char *at = child_answer(arena, question); (at = strstr(at, start));) {
        at += strlen(start);
        ck_strings_add(arena, &folders, in_sysroot(reader, ck_copy(arena, at, strcspn(at, "\""))));
    }
    return folders;
}

CK_COMPARE_NUMBER(compare_places, struct line_input, word)

/* Every -L counts for every -l, wherever it stands. */
static void add_libraries(struct reader *reader)
{
    struct link_line *line = &reader->line;
    for (size_t i = 0; i < line->folders.count; i++)
        line->folders.items[i] = in_sysroot(reader, line->folders.items[i]);
    bool has_asked = false;
    CK_EACH (const struct library, library, reader->libraries) {
        const char *path = find_library(reader->arena, line->folders, *library);
        if (!path && !has_asked) {
            ck_strings_extend(reader->arena, &line->folders, ask_for_folders(reader));
            has_asked = true;
            path = find_library(reader->arena, line->folders, *library);
        }
        if (path)
            CK_PUSH(reader->arena, line->inputs) = (struct line_input){library->word, path};
    }
    CK_SORT(line->inputs, compare_places);
}

ck_strings line_expand(struct ck_arena *arena, ck_strings command)
{
    struct reader reader = {.arena = arena};
    expand(&reader, command, 0);
    return reader.given;
}

struct link_line line_read(struct ck_arena *arena, ck_strings command)
{
    struct reader reader = {.arena = arena, .sysroot = ""};
    ck_strings_add(arena, &reader.line.words, command.items[0]);
    expand(&reader, (ck_strings){command.items + 1, command.count - 1, 0}, 0);
    while (reader.next < reader.given.count) {
        const char *word = take_word(&reader);
        if (word[0] == '-' && word[1])
            read_option(&reader, word);
        else if (!reader.is_binary)
            CK_PUSH(arena, reader.line.inputs) = (struct line_input){reader.line.words.count - 1, word};
    }
    add_libraries(&reader);
    reader.line.output = reader.line.output ? reader.line.output : "a.out";
    return reader.line;
}

bool line_has_library(struct ck_arena *arena, const struct link_line *line, const char *name)
{
    return find_library(arena, line->folders, (struct library){.name = name}) != NULL;
}
