#include "cache/directives.h"

#include <string.h>

#define DEFINE "define "

/* Stands for a file that cannot be read for sure. It reads as a test of an unknown name. */
#define UNKNOWABLE "\nif __has_include"

static bool names_a_time(const char *text)
{
    return strstr(text, "__DATE__") || strstr(text, "__TIME__") || strstr(text, "__TIMESTAMP__");
}

const char *ck_directives_of(struct ck_arena *arena, struct ck_bytes source)
{
    /* A NUL would end the search early, trigraphs can hide a directive, and a time changes by itself. */
    if (strlen(source.data) != source.size || strstr(source.data, "?\?=") || strstr(source.data, "?\?/") ||
        names_a_time(source.data))
        return UNKNOWABLE;
    return ck_source_directives(arena, source);
}

/* __has_include, or a macro that leads to it. */
struct tester {
    const char *name;
    bool transparent; /* it tests for exactly its one argument */
};

struct search {
    struct ck_arena *arena;
    ck_directive_list files;
    CK_LIST(struct tester) testers;
    ck_lookups *lookups;
};

/* One mention of a tester. */
struct mention {
    const struct ck_directives *file;
    const char *at;
    const char *after;
    const char *macro; /* where the name starts, if the line is a #define */
};

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, CK_BLANKS);
}

static bool is_defined(const struct search *search, struct ck_span word)
{
    const char *line = ck_format(search->arena, "\n" DEFINE "%.*s", (int)word.length, word.text);
    CK_EACH (const struct ck_directives, file, search->files)
        for (const char *at = file->text; (at = strstr(at, line)); at++)
            if (!ck_is_word_character(at[strlen(line)]))
                return true;
    return ck_span_is(word, "linux") || ck_span_is(word, "unix");
}

/* A <name> that passes through a macro has its own words expanded. */
static bool has_macro_in(const struct search *search, const char *name)
{
    while (*name) {
        const struct ck_span word = ck_word_at(name);
        if (word.length > 0 && is_defined(search, word))
            return true;
        name += word.length ? word.length : 1;
    }
    return false;
}

static bool add_name(const struct search *search, const struct mention *mention, const char *argument)
{
    const bool quoted = *argument == '"';
    const size_t length = strcspn(argument + 1, quoted ? "\"\n" : ">\n" CK_BLANKS);
    if (argument[1 + length] != (quoted ? '"' : '>'))
        return false;
    const char *name = ck_copy(search->arena, argument + 1, length);
    if (!quoted || !mention->macro) {
        CK_PUSH(search->arena, *search->lookups) =
            (struct ck_lookup){name, quoted ? mention->file->folder : NULL};
    } else { /* any file might use the macro */
        CK_EACH (const struct ck_directives, file, search->files)
            CK_PUSH(search->arena, *search->lookups) = (struct ck_lookup){name, file->folder};
    }
    const bool may_have_parameters =
        mention->macro && mention->macro[ck_word_at(mention->macro).length] == '(';
    return quoted || (!may_have_parameters && !has_macro_in(search, name));
}

/* Whether the text is one word and a closing parenthesis. */
static bool is_last_word(const char *at, const char *word, size_t length)
{
    return length > 0 && strncmp(at, word, length) == 0 && *skip_blanks(at + length) == ')';
}

/* Whether the line is "#define NAME(x) ... TESTER(x) ...", or makes NAME another name for the tester. */
static bool passes_argument_on(const struct mention *mention, const char *argument)
{
    const char *after_name = mention->macro + ck_word_at(mention->macro).length;
    if (!argument)
        return skip_blanks(after_name) == mention->at && strchr("\n", *skip_blanks(mention->after));
    if (*after_name != '(')
        return false;
    const char *parameter = skip_blanks(after_name + 1);
    if (is_last_word(parameter, "...", strlen("...")))
        return is_last_word(argument, "__VA_ARGS__", strlen("__VA_ARGS__"));
    const size_t length = ck_word_at(parameter).length;
    return is_last_word(parameter, parameter, length) && is_last_word(argument, parameter, length);
}

static bool follows_defined(const char *line, const char *at)
{
    while (at > line && strchr(CK_BLANKS "(", at[-1]))
        at--;
    return ck_span_is(ck_word_before(line, at), "defined");
}

static void add_tester(struct search *search, const char *macro, bool transparent)
{
    const struct ck_span name = ck_word_at(macro);
    CK_EACH (const struct tester, tester, search->testers)
        if (ck_span_is(name, tester->name) && tester->transparent == transparent)
            return;
    if (name.length > 0)
        CK_PUSH(search->arena, search->testers) =
            (struct tester){ck_copy(search->arena, macro, name.length), transparent};
}

/* A definition that tests for an unknown name does no harm until an #if uses it. */
static bool read_mention(struct search *search, struct mention mention, bool transparent)
{
    const char *line = mention.at;
    while (line[-1] != '\n')
        line--;
    mention.macro = ck_starts_with(line, DEFINE) ? line + strlen(DEFINE) : NULL;
    if (mention.macro == mention.at || follows_defined(line, mention.at))
        return true;
    const char *parenthesis = skip_blanks(mention.after);
    const char *argument = *parenthesis == '(' ? skip_blanks(parenthesis + 1) : NULL;
    if (transparent && argument && (*argument == '"' || *argument == '<') &&
        add_name(search, &mention, argument))
        return true;
    if (mention.macro)
        add_tester(search, mention.macro, transparent && passes_argument_on(&mention, argument));
    return mention.macro != NULL;
}

static bool read_mentions(struct search *search, const struct ck_directives *file, struct tester tester)
{
    bool known = true;
    for (const char *at = file->text; (at = strstr(at, tester.name)); at++) {
        const struct mention mention = {file, at, at + strlen(tester.name), NULL};
        if (at > file->text && !ck_is_word_character(at[-1]) && !ck_is_word_character(*mention.after))
            known &= read_mention(search, mention, tester.transparent);
    }
    return known;
}

bool ck_tested_headers(struct ck_arena *arena, ck_directive_list files, ck_lookups *lookups)
{
    /* The last two are pieces from which a macro could paste the first together. */
    struct tester builtin[] = {{"__has_include", true},
                               {"__has_include_next", true},
                               {"__has_embed", true},
                               {"__has_", false},
                               {"__has", false}};
    struct search search = {arena, files, {builtin, CK_COUNT(builtin), 0}, lookups};
    bool known = true;
    for (size_t i = 0; i < search.testers.count; i++)
        CK_EACH (const struct ck_directives, file, files)
            known &= read_mentions(&search, file, search.testers.items[i]);
    return known;
}
