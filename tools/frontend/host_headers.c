#include "frontend/host_headers.h"

#include "code/declarations.h"
#include "frontend/host_compiler.h"
#include "frontend/host_layouts.h"
#include "frontend/preprocessed.h"
#include "project/flags.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>
#include <strings.h>

/* Other names, such as a lambda's, could not be written, and might upset the reading of the next line. */
#define TYPE_CHARACTERS CK_NAME_CHARACTERS ":<>()*&-, "

/* Only the toolkit's, since the others are the compiler's own, for C++. */
static void add_toolkit_folders(const struct toolchain *toolchain, ck_strings *options)
{
    struct ck_arena *arena = toolchain->arena;
    for (size_t i = 0; i < toolchain->system_folders.count; i++) {
        const char *folder = toolchain->system_folders.items[i];
        if (ck_file_exists(ck_path_join(arena, folder, "vector_types.h")) ||
            ck_file_exists(ck_path_join(arena, folder, "cuda/std")))
            ck_strings_extend(arena, options, CK_STRINGS("-isystem", folder));
    }
}

static ck_strings options_of(const struct toolchain *toolchain, const struct area_spec *area)
{
    struct ck_arena *arena = toolchain->arena;
    ck_strings options = {0};
    /* Under -isystem, the user's headers could not be told from the compiler's, which are no inputs. */
    ck_strings_add_each(arena, &options, "-I", area_host_folders(arena, area));
    add_toolkit_folders(toolchain, &options);
    ck_strings_add_each(arena, &options, "-D", macros_in_force(arena, area->settings.define));
    return options;
}

static const char *include_lines(struct ck_arena *arena, ck_strings headers)
{
    struct ck_text text = ck_text(arena);
    for (size_t i = 0; i < headers.count; i++)
        if (!ck_strings_have((ck_strings){headers.items, i, 0}, headers.items[i]))
            ck_print(&text, headers.items[i][0] == '<' ? "#include %s\n" : "#include \"%s\"\n",
                     headers.items[i]);
    return text.data;
}

static bool refuse(const struct built_area *area, const struct ck_outcome *in_c)
{
    return ck_error(
        "area \"%s\": its \"host_header\" compiles neither as C nor as C++. It is looked for in the "
        "project's root, the include folders and the source's folder.\n%.2000s",
        area->spec->name, *in_c->err.data ? in_c->err.data : cukiln_error_message());
}

static bool find_inputs(struct toolchain *toolchain, const char *root, const struct built_area *area)
{
    struct ck_arena *arena = toolchain->arena;
    struct host_probe probes[LANGUAGE_COUNT];
    ck_strings paths = {0};
    bool is_readable = false;
    for (enum language language = 0; language < LANGUAGE_COUNT; language++) {
        probes[language] = (struct host_probe){toolchain, root, area, .language = language};
        is_readable |= host_probe_run(&probes[language], CK_STRINGS("-E"));
        preprocessed_add_user_headers(arena, probes[language].outcome.out.data, toolchain->host_folders,
                                      &paths);
    }
    if (!is_readable)
        return refuse(area, &probes[LANGUAGE_C].outcome);
    ck_strings_sort(&paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct ck_input input = {.path = paths.items[i]};
        if (ck_hash_file(ck_path_join(arena, root, input.path), &input.sha256))
            CK_PUSH(arena, area->host->inputs) = input;
    }
    return true;
}

static bool are_read_alike(struct ck_arena *arena, const struct host_headers *a, const struct host_headers *b)
{
    return strcmp(a->includes, b->includes) == 0 &&
           strcmp(ck_strings_join(arena, a->command, "\n"), ck_strings_join(arena, b->command, "\n")) == 0;
}

/* Without the brackets of <vector_types.h>. */
static const char *header_name(struct ck_arena *arena, const char *header)
{
    return ck_path_tidy(arena,
                        *header == '<' ? ck_copy(arena, header + 1, strcspn(header + 1, ">")) : header);
}

/* NAME_launch.h would include the generated file in place of the user's. */
static bool check_not_generated(struct ck_arena *arena, const char *table, const struct area_spec *area)
{
    for (size_t i = 0; i < area->settings.host_header.count; i++) {
        const char *name = header_name(arena, area->settings.host_header.items[i]);
        if (strcasecmp(name, ck_format(arena, "%s.h", table)) == 0 ||
            strcasecmp(name, ck_format(arena, "%s_launch.h", table)) == 0)
            return ck_error(
                "area \"%s\": its \"host_header\" %s has the name of a header that the build writes: "
                "give the table another \"name\", or write the header's path from a folder above it",
                area->name, name);
    }
    return true;
}

/* The file that the area's compiler finds first for this name; NULL if that is one of the system's. */
static const char *find_header(struct ck_arena *arena, const char *root, const struct host_headers *host,
                               const char *name)
{
    for (size_t i = 0; i < host->command.count; i++) {
        if (!ck_starts_with(host->command.items[i], "-I"))
            continue;
        const char *path =
            ck_path_tidy(arena, ck_path_join(arena, host->command.items[i] + strlen("-I"), name));
        if (ck_file_exists(ck_path_join(arena, root, path)))
            return path;
    }
    return NULL;
}

/* NAME_launch.h includes a name once, so the program would have only one of the two files. */
static bool check_same_files(struct ck_arena *arena, const char *root, const struct built_area *a,
                             const struct built_area *b)
{
    const ck_strings headers = a->spec->settings.host_header;
    for (size_t i = 0; i < headers.count * b->spec->settings.host_header.count; i++) {
        const char *name = header_name(arena, headers.items[i % headers.count]);
        if (strcmp(name, header_name(arena, b->spec->settings.host_header.items[i / headers.count])) != 0)
            continue;
        const char *in_a = find_header(arena, root, a->host, name);
        const char *in_b = find_header(arena, root, b->host, name);
        if (in_a && in_b &&
            !ck_is_same_file(ck_path_join(arena, root, in_a), ck_path_join(arena, root, in_b)))
            return ck_error(
                "the \"host_header\" %s is %s for area \"%s\" and %s for area \"%s\", and a program "
                "can include only one by that name: write each one's path",
                name, in_a, a->spec->name, in_b, b->spec->name);
    }
    return true;
}

/* `earlier` are the areas before this one. */
static bool open_area(struct toolchain *toolchain, const char *root, built_areas earlier,
                      struct built_area *area)
{
    struct ck_arena *arena = toolchain->arena;
    struct host_headers *host = ck_alloc(arena, 1, sizeof *host);
    host->includes = include_lines(arena, area->spec->settings.host_header);
    ck_strings_add(arena, &host->command, toolchain->host_compiler);
    ck_strings_extend(arena, &host->command, options_of(toolchain, area->spec));
    for (size_t i = 0; i < earlier.count; i++) {
        area->host = earlier.items[i]->host;
        if (area->host && are_read_alike(arena, area->host, host))
            return true;
    }
    area->host = host;
    for (size_t i = 0; i < earlier.count; i++)
        if (earlier.items[i]->host && !check_same_files(arena, root, earlier.items[i], area))
            return false;
    return find_inputs(toolchain, root, area);
}

bool host_headers_open(struct toolchain *toolchain, const struct project *project, built_areas areas)
{
    for (size_t i = 0; i < areas.count; i++) {
        struct built_area *area = areas.items[i];
        if (area->spec->settings.host_header.count > 0 &&
            (!check_not_generated(toolchain->arena, project->name, area->spec) ||
             !host_compiler_open(toolchain) ||
             !open_area(toolchain, project->root, (built_areas){areas.items, i, 0}, area)))
            return false;
    }
    return true;
}

/* A type that a kernel takes or points to, with what one kernel knows of its members. */
struct used_type {
    const char *name;
    const char *members;
};

typedef CK_LIST(struct used_type) used_types;

static int compare_used_types(const void *left, const void *right)
{
    const struct used_type *a = left;
    const struct used_type *b = right;
    const int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->members, b->members);
}

static void add_used_types(struct ck_arena *arena, const struct ck_kernel *kernel, used_types *types)
{
    for (size_t i = 0; i < kernel->layout.count; i++) {
        const struct ck_parameter *parameter = &kernel->layout.items[i];
        const char *name = type_named_by(arena, parameter);
        if (!name || name[strspn(name, TYPE_CHARACTERS)] || strstr(name, "(anonymous"))
            continue;
        const char *members = kernel->declared ? kernel->declared[i].members : NULL;
        if (!members) /* code that came as PTX or as a cubin tells only the size of a value */
            members = parameter->is_pointer ? "" : ck_members_of_opaque(arena, parameter->size);
        CK_PUSH(arena, *types) = (struct used_type){name, members};
    }
}

/* Sorted, and each name once. */
static used_types find_used_types(struct ck_arena *arena, built_areas areas, const struct host_headers *host)
{
    used_types all = {0};
    for (size_t i = 0; i < areas.count; i++)
        if (areas.items[i]->host == host)
            CK_EACH (const struct ck_kernel, kernel, areas.items[i]->index.kernels)
                add_used_types(arena, kernel, &all);
    CK_SORT(all, compare_used_types);
    used_types merged = {0};
    CK_EACH (const struct used_type, type, all) {
        struct used_type *last = merged.count ? &merged.items[merged.count - 1] : NULL;
        if (!last || strcmp(last->name, type->name) != 0)
            CK_PUSH(arena, merged) = *type;
        else if (compare_used_types(type - 1, type) != 0)
            last->members = ck_format(arena, "%s%s", last->members, type->members);
    }
    return merged;
}

/* The preferred one comes first. C++ prefers C's, so that both can share one prototype. */
static ck_strings spellings_of(struct ck_arena *arena, const struct host_probe *probe, const char *name)
{
    ck_strings spellings = {0};
    const struct host_declaration *in_c =
        host_declaration_named(probe->area->host->declared[LANGUAGE_C], name);
    if (in_c)
        ck_strings_add(arena, &spellings, in_c->spelling);
    if (probe->language == LANGUAGE_C && ck_is_identifier(name))
        ck_strings_extend(arena, &spellings,
                          CK_STRINGS(ck_format(arena, "enum %s", name), ck_format(arena, "union %s", name),
                                     ck_format(arena, "struct %s", name)));
    if (probe->language == LANGUAGE_CXX || ck_is_identifier(name))
        ck_strings_add(arena, &spellings, name);
    return spellings;
}

/* It compiles only for a complete type that is no array, since a function would get an array's address. */
static const char *type_test(struct ck_arena *arena, const char *spelling)
{
    return ck_format(
        arena,
        "typedef %s cukiln_type; typedef cukiln_type (*cukiln_maker)(void); (void)sizeof(cukiln_type);",
        spelling);
}

/* Adds the types that the headers have to `declared`. False if they do not compile in this language. */
static bool find_declared(struct host_probe *probe, used_types types, host_declarations *declared)
{
    struct ck_arena *arena = probe->toolchain->arena;
    host_declarations tried = {0};
    ck_strings tests = {0};
    CK_EACH (const struct used_type, type, types) {
        const ck_strings spellings = spellings_of(arena, probe, type->name);
        for (size_t i = 0; i < spellings.count; i++) {
            CK_PUSH(arena, tried) = (struct host_declaration){type->name, .spelling = spellings.items[i]};
            ck_strings_add(arena, &tests, type_test(arena, spellings.items[i]));
        }
    }
    if (!host_probe_try(probe, CK_STRINGS("-fsyntax-only"), "", tests))
        return false;
    for (size_t i = 0; i < tests.count; i++)
        if (tests.items[i] && !host_declaration_named(*declared, tried.items[i].name))
            CK_PUSH(arena, *declared) = tried.items[i];
    return true;
}

static bool assert_layouts(struct host_probe *probe, used_types types, host_declarations declared)
{
    struct ck_arena *arena = probe->toolchain->arena;
    ck_members *members = ck_alloc(arena, declared.count + 1, sizeof *members);
    CK_EACH (const struct used_type, type, types) {
        const struct host_declaration *declaration = host_declaration_named(declared, type->name);
        if (declaration)
            members[declaration - declared.items] = ck_members_read(arena, type->members);
    }
    return host_layouts_assert(probe, declared, members);
}

/* The inputs were hashed before the kernels were compiled, which may be long ago. */
static bool check_unchanged(struct ck_arena *arena, const char *root, ck_inputs inputs)
{
    CK_EACH (const struct ck_input, input, inputs)
        if (!ck_file_has_hash(ck_path_join(arena, root, input->path), ck_hex(input->sha256).text))
            return ck_error("%s changed while it was being compiled: build again", input->path);
    return true;
}

static bool find_types(struct toolchain *toolchain, const char *root, const struct built_area *area,
                       used_types types)
{
    struct host_headers *host = area->host;
    struct host_probe probes[LANGUAGE_COUNT];
    bool compiles[LANGUAGE_COUNT];
    for (enum language language = 0; language < LANGUAGE_COUNT; language++) {
        probes[language] = (struct host_probe){toolchain, root, area, .language = language};
        compiles[language] = find_declared(&probes[language], types, &host->declared[language]);
        if (compiles[language] && !assert_layouts(&probes[language], types, host->declared[language]))
            return false;
    }
    host->is_c = compiles[LANGUAGE_C];
    if (!compiles[LANGUAGE_CXX]) /* there may be no C++ compiler */
        host->declared[LANGUAGE_CXX] = host->declared[LANGUAGE_C];
    return check_unchanged(toolchain->arena, root, host->inputs) &&
           (compiles[LANGUAGE_C] || compiles[LANGUAGE_CXX] || refuse(area, &probes[LANGUAGE_C].outcome));
}

bool host_headers_find_types(struct toolchain *toolchain, const char *root, built_areas areas)
{
    for (size_t i = 0; i < areas.count; i++) {
        const struct host_headers *host = areas.items[i]->host;
        size_t first = 0;
        while (areas.items[first]->host != host)
            first++;
        if (host && first == i &&
            !find_types(toolchain, root, areas.items[i], find_used_types(toolchain->arena, areas, host)))
            return false;
    }
    return true;
}
