#include "project/sources.h"

#include "support/path.h"

#include <ctype.h>
#include <string.h>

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
        return ck_error(
            "it lists %s beside %s, but PTX and cubins cannot be linked with CUDA sources. If the "
            "file has kernels of its own, give it another area; if it has functions that the sources "
            "call, list its CUDA source, or write them as inline asm",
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

bool sources_classify(struct ck_arena *arena, const struct project *project, struct area_spec *area)
{
    CK_EACH (const struct source, source, area->sources)
        if (!check_source(area, source))
            return false;
    if (!choose_kind(project, area))
        return false;
    name_sources(arena, area);
    if (area_is_cuda(area) && area->sources.count == 1) /* among several, the build finds each its place */
        area->sources.items[0].instances = area->instances;
    return true;
}
