#include "cache/directives.h"

#include "support/file.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t\f\v"
#define DEFINE "define "

/* Stands for a file whose meaning the text does not settle. It reads as a test of an unknown name. */
#define UNKNOWABLE "\nif __has_include"

enum {
    LONGEST_RAW_DELIMITER = 16
};

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (is_word_character(at[length]))
        length++;
    return length;
}

/* The start of the word or number that ends just before `end`. */
static const char *word_before(const char *text, const char *end)
{
    while (end > text && is_word_character(end[-1]))
        end--;
    return end;
}

static bool is_word(const char *at, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(at, word, length) == 0;
}

static bool has_raw_prefix(const char *text, const char *quote)
{
    static const char *const prefixes[] = {"R", "LR", "uR", "UR", "u8R"};
    const char *prefix = word_before(text, quote);
    for (size_t i = 0; i < CK_COUNT(prefixes); i++)
        if (is_word(prefix, (size_t)(quote - prefix), prefixes[i]))
            return true;
    return false;
}

static const char *skip_raw_string(const char *quote, size_t delimiter)
{
    const char *at = quote;
    while ((at = strchr(at + 1, ')')))
        if (strncmp(at + 1, quote + 1, delimiter) == 0 && at[1 + delimiter] == '"')
            return at + delimiter + 2;
    return strchr(quote, '\0');
}

/* Whether the quote separates digits, as in 1'000'000 or 0xab'cd'ef. */
static bool is_in_number(const char *text, const char *quote)
{
    const char *start = word_before(text, quote);
    while (start != quote && start - text > 1 && start[-1] == '\'' && is_word_character(start[-2]))
        start = word_before(text, start - 1);
    return isdigit((unsigned char)*start) && is_word_character(quote[1]);
}

const char *ck_skip_literal(const char *text, const char *at)
{
    const char quote = *at;
    if (quote != '"' && (quote != '\'' || is_in_number(text, at)))
        return at;
    if (quote == '"' && has_raw_prefix(text, at)) {
        const size_t delimiter = strcspn(at + 1, "()\\ \t\n");
        if (delimiter <= LONGEST_RAW_DELIMITER && at[1 + delimiter] == '(')
            return skip_raw_string(at, delimiter);
    }
    for (at++; *at && *at != '\n' && *at != quote; at++)
        if (at[0] == '\\' && at[1])
            at += ck_starts_with(at, "\\\r\n") ? 2 : 1;
    return *at == quote ? at + 1 : at;
}

/* Gives every line an LF, and joins those that end in a backslash. */
static const char *join_lines(struct ck_arena *arena, struct ck_bytes source)
{
    char *joined = ck_alloc(arena, source.size + 1, 1);
    char *out = joined;
    const char *at = source.data + (ck_starts_with(source.data, CK_BYTE_ORDER_MARK) ? 3 : 0);
    while (*at) {
        const size_t plain = strcspn(at, "\\\r");
        out = mempcpy(out, at, plain);
        at += plain;
        const bool backslash = *at == '\\';
        const char *line_end = backslash ? at + 1 + strspn(at + 1, BLANKS) : at;
        if (*line_end == '\r' || *line_end == '\n') {
            if (!backslash)
                *out++ = '\n';
            at = line_end + (ck_starts_with(line_end, "\r\n") ? 2 : 1);
        } else if (backslash) {
            *out++ = *at++;
        }
    }
    return joined;
}

const char *ck_skip_comment(const char *at)
{
    if (at[0] == '/' && at[1] == '/') {
        const char *end = strchrnul(at, '\n');
        while (*end && (end[-1] == '\\' || (end[-1] == '\r' && end[-2] == '\\')))
            end = strchrnul(end + 1, '\n');
        return end;
    }
    if (at[0] != '/' || at[1] != '*')
        return at;
    const char *end = strstr(at + 2, "*/");
    return end ? end + 2 : strchr(at, '\0');
}

static const char *skip_space(const char *at)
{
    for (const char *before = NULL; at != before;) {
        before = at;
        at = ck_skip_comment(at + strspn(at, BLANKS));
    }
    return at;
}

/* Returns the end of the line. Copies it to `kept`, unless that is NULL, with a space for each comment. */
static const char *read_line(const char *text, const char *at, struct ck_text *kept)
{
    while (*at && *at != '\n') {
        const char *end = ck_skip_comment(at);
        const bool comment = end != at;
        if (!comment)
            end = ck_skip_literal(text, at);
        if (end == at)
            end = at + 1 + strcspn(at + 1, "\"'/\n");
        if (kept)
            ck_append(kept, comment ? " " : at, comment ? 1 : (size_t)(end - at));
        at = end;
    }
    return at;
}

/* What follows the keyword if the line is a directive that matters here, which it then begins in `kept`. */
static const char *begin_directive(const char *line, struct ck_text *kept)
{
    const size_t sign = *line == '#' ? 1 : ck_starts_with(line, "%:") ? 2 : 0;
    const char *keyword = skip_space(line + sign);
    const size_t length = sign ? word_length(keyword) : 0;
    const bool test = is_word(keyword, length, "if") || is_word(keyword, length, "elif");
    if (!test && !is_word(keyword, length, "define"))
        return NULL;
    const char *start = test ? "\nif " : "\n" DEFINE;
    ck_append(kept, start, strlen(start));
    return skip_space(keyword + length);
}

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
    const char *text = join_lines(arena, source);
    struct ck_text kept = ck_text(arena);
    for (const char *at = text; *at;) {
        at = skip_space(at);
        const char *rest = begin_directive(at, &kept);
        at = rest ? read_line(text, rest, &kept) : read_line(text, at, NULL);
        if (*at)
            at++;
    }
    return ck_text_bytes(&kept).data;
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
    return at + strspn(at, BLANKS);
}

static bool is_defined(const struct search *search, const char *word, size_t length)
{
    const char *line = ck_format(search->arena, "\n" DEFINE "%.*s", (int)length, word);
    CK_EACH (const struct ck_directives, file, search->files)
        for (const char *at = file->text; (at = strstr(at, line)); at++)
            if (!is_word_character(at[strlen(line)]))
                return true;
    return is_word(word, length, "linux") || is_word(word, length, "unix");
}

/* A <name> that passes through a macro has its own words expanded. */
static bool has_macro_in(const struct search *search, const char *name)
{
    while (*name) {
        const size_t length = word_length(name);
        if (length > 0 && is_defined(search, name, length))
            return true;
        name += length ? length : 1;
    }
    return false;
}

static bool add_name(const struct search *search, const struct mention *mention, const char *argument)
{
    const bool quoted = *argument == '"';
    const size_t length = strcspn(argument + 1, quoted ? "\"\n" : ">\n" BLANKS);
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
    const bool may_have_parameters = mention->macro && mention->macro[word_length(mention->macro)] == '(';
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
    const char *after_name = mention->macro + word_length(mention->macro);
    if (!argument)
        return skip_blanks(after_name) == mention->at && strchr("\n", *skip_blanks(mention->after));
    if (*after_name != '(')
        return false;
    const char *parameter = skip_blanks(after_name + 1);
    if (is_last_word(parameter, "...", strlen("...")))
        return is_last_word(argument, "__VA_ARGS__", strlen("__VA_ARGS__"));
    const size_t length = word_length(parameter);
    return is_last_word(parameter, parameter, length) && is_last_word(argument, parameter, length);
}

static bool follows_defined(const char *line, const char *at)
{
    while (at > line && strchr(BLANKS "(", at[-1]))
        at--;
    const char *word = word_before(line, at);
    return is_word(word, (size_t)(at - word), "defined");
}

static void add_tester(struct search *search, const char *macro, bool transparent)
{
    const size_t length = word_length(macro);
    CK_EACH (const struct tester, tester, search->testers)
        if (is_word(macro, length, tester->name) && tester->transparent == transparent)
            return;
    if (length > 0)
        CK_PUSH(search->arena, search->testers) =
            (struct tester){ck_copy(search->arena, macro, length), transparent};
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
        if (at > file->text && !is_word_character(at[-1]) && !is_word_character(*mention.after))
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
