#include "project/sources.h"

#include "cache/directives.h"
#include "support/file.h"
#include "support/path.h"

#include <ctype.h>
#include <string.h>

#define SPACE " \t\n"

enum {
    LONGEST_STEM = 64 /* in a source's name, which is also part of a file's */
};

const char *name_of_file(struct ck_arena *arena, const char *path)
{
    const char *name = ck_path_name(path);
    const char *dot = strrchr(name, '.');
    char *stem = ck_copy(arena, name, dot ? (size_t)(dot - name) : strlen(name));
    for (char *at = stem; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return isdigit((unsigned char)*stem) ? ck_format(arena, "_%s", stem) : stem;
}

static bool check_source(const struct area_spec *area, const struct source *source)
{
    static const char *const compiled[] = {".o", ".obj", ".a", ".so", ".ltoir"};
    const struct source *first = area->sources.items;
    for (const struct source *earlier = first; earlier < source; earlier++)
        if (strcmp(earlier->path, source->path) == 0)
            return ck_error("it lists %s twice", source->path);
    for (size_t i = 0; i < CK_COUNT(compiled); i++)
        if (ck_path_has_extension(source->path, compiled[i]))
            return ck_error(
                "%s cannot be a source: list CUDA sources, or else .cubin, .ptx and .fatbin files",
                source->path);
    if (source_is_fatbin(source) && area->sources.count > 1)
        return ck_error("%s is a whole module: give it an area of its own", source->path);
    if (source_is_cuda(source) != source_is_cuda(first))
        return ck_error("it lists %s beside %s, but CUDA sources are linked only with each other: give the "
                        ".cubin and .ptx files an area of their own",
                        source->path, first->path);
    if (source->target.number && !source_is_cubin(source))
        return ck_error("%s is given a target, which only a .cubin file takes", source->path);
    return true;
}

static bool choose_kind(const struct project *project, struct area_spec *area)
{
    if (!source_is_cuda(area->sources.items)) {
        area->kind = AREA_PTX;
        CK_EACH (const struct source, source, area->sources)
            if (source_is_cubin(source) || source_is_fatbin(source))
                area->kind = AREA_READY;
        return area->link != LINK_ON ||
               ck_error(
                   "only CUDA sources can be linked: each .cubin, .ptx or .fatbin file is a whole module");
    }
    if (area->sources.count > 1 && area->link == LINK_OFF)
        return ck_error("its sources are linked into one module, so \"link\" cannot be false");
    area->kind = area->sources.count > 1 || area->link == LINK_ON ? AREA_LINKED : AREA_WHOLE;
    if (area->kind == AREA_LINKED && project->compiler == COMPILER_NVRTC)
        return ck_error("NVRTC cannot link it, since only nvcc can say how nvlink must be run for its flags: "
                        "use --compiler nvcc, or #include its files in one source");
    return true;
}

/* A name depends on no other source unless their stems are alike, so adding a file recompiles no other. */
static void name_sources(struct ck_arena *arena, struct area_spec *area)
{
    ck_strings taken = {0};
    CK_EACH (struct source, source, area->sources) {
        const char *stem = name_of_file(arena, source->path);
        source->name = area->kind == AREA_LINKED ? ck_format(arena, "%s-%.*s", area->name, LONGEST_STEM, stem)
                                                 : area->name;
        for (size_t count = 2; area->kind == AREA_LINKED && ck_strings_have(taken, source->name); count++)
            source->name = ck_format(arena, "%s-%.*s-%zu", area->name, LONGEST_STEM, stem, count);
        ck_strings_add(arena, &taken, source->name);
    }
}

/* The words before the template arguments: "gemm" and "tile" for gemm::tile<__half, 64>. */
static ck_strings qualified_name(struct ck_arena *arena, const char *expression)
{
    ck_strings words = {0};
    for (const char *at = expression; *at && *at != '<';) {
        const size_t length = strspn(at, CK_NAME_CHARACTERS);
        if (length > 0)
            ck_strings_add(arena, &words, ck_copy(arena, at, length));
        at += length > 0 ? length : 1;
    }
    return words;
}

static bool starts_parameters_and_body(const char *text)
{
    text += strspn(text, SPACE);
    if (*text != '(')
        return false;
    for (size_t depth = 1; depth > 0;) {
        text = strpbrk(text + 1, "()");
        if (!text)
            return false;
        depth = *text == '(' ? depth + 1 : depth - 1;
    }
    return text[1 + strspn(text + 1, SPACE)] == '{';
}

/* As after the "a" of "namespace a {" or of "namespace a::b {". */
static bool starts_namespace_body(const char *text)
{
    text += strspn(text, CK_NAME_CHARACTERS ":");
    return text[strspn(text, SPACE)] == '{';
}

/* Whether the text has the word outside its comments and literals, with what `follows` accepts after it. */
static bool has_word(const char *text, const char *word, bool (*follows)(const char *))
{
    for (const char *at = text; *at;) {
        const size_t length = strspn(at, CK_NAME_CHARACTERS);
        if (ck_span_is((struct ck_span){at, length}, word) && follows(at + length))
            return true;
        const char *next = length > 0 ? at + length : ck_skip_comment(at);
        if (next == at)
            next = ck_skip_literal(text, at);
        at = next == at ? at + 1 : next;
    }
    return false;
}

/* 0 unless the text defines a function of this name, and then 1 more for each of its namespaces that it
 * opens. */
static size_t signs_of_definition(const char *text, ck_strings name)
{
    if (name.count == 0 || !has_word(text, name.items[name.count - 1], starts_parameters_and_body))
        return 0;
    size_t signs = 1;
    for (size_t i = 0; i + 1 < name.count; i++)
        signs += has_word(text, name.items[i], starts_namespace_body);
    return signs;
}

/* The first of the texts with the most signs. */
static size_t find_definition(ck_strings texts, ck_strings name)
{
    size_t best = 0;
    size_t most = 0;
    for (size_t i = 0; i < texts.count; i++) {
        const size_t signs = signs_of_definition(texts.items[i], name);
        if (signs > most) {
            best = i;
            most = signs;
        }
    }
    return best;
}

/* An instance must be compiled where its template is defined, which is guessed from the sources' own text. A
 * wrong guess fails to compile or to link. */
static void place_instances(struct ck_arena *arena, const char *root, struct area_spec *area)
{
    struct ck_arena scratch = {0};
    ck_strings texts = {0};
    for (size_t i = 0; area->instances.count > 0 && area->sources.count > 1 && i < area->sources.count; i++) {
        struct ck_bytes text;
        const char *path = ck_path_join(&scratch, root, area->sources.items[i].path);
        ck_strings_add(&scratch, &texts, ck_read_text(&scratch, path, SIZE_MAX, &text) ? text.data : "");
    }
    struct source *home = area->sources.items;
    const char *previous = ""; /* a family has many instances of one template, which is looked for once */
    CK_EACH (const struct ck_instance, instance, area->instances) {
        const ck_strings name = qualified_name(&scratch, instance->expression);
        const char *joined = ck_strings_join(&scratch, name, "::");
        if (strcmp(joined, previous) != 0)
            home = &area->sources.items[find_definition(texts, name)];
        previous = joined;
        CK_PUSH(arena, home->instances) = *instance;
    }
    ck_arena_free(&scratch);
}

bool sources_settle(struct ck_arena *arena, const struct project *project, struct area_spec *area)
{
    CK_EACH (const struct source, source, area->sources)
        if (!check_source(area, source))
            return false;
    if (!choose_kind(project, area))
        return false;
    name_sources(arena, area);
    if (area_is_cuda(area))
        place_instances(arena, project->root, area);
    return true;
}
