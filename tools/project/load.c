#include "project/load.h"

#include "project/instantiate.h"
#include "project/nvcc_environment.h"
#include "project/project_file.h"
#include "project/sources.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

#define DEFAULT_PROJECT "cukiln.json"

/* A path that starts at `base`, as seen from the root. An absolute one elsewhere stays absolute. */
static const char *rebase(struct ck_arena *arena, const char *real_root, const char *base, const char *path)
{
    path = ck_path_tidy(arena, path);
    if (path[0] != '/' && strcmp(base, real_root) == 0)
        return path;
    const char *whole = ck_path_tidy(arena, ck_path_join(arena, base, path));
    const char *folder = ck_path_real(arena, ck_path_folder(arena, whole));
    if (!ck_path_below(real_root, whole) || strstr(whole, "/../"))
        whole = folder ? ck_path_join(arena, folder, ck_path_name(whole)) : whole;
    return path[0] == '/' && !ck_path_below(real_root, whole) ? path
                                                              : ck_path_between(arena, real_root, whole);
}

static void rebase_settings(struct ck_arena *arena, const char *real_root, const char *base,
                            struct settings *settings)
{
    for (size_t i = 0; i < settings->include.count; i++)
        settings->include.items[i] = rebase(arena, real_root, base, settings->include.items[i]);
    for (size_t i = 0; i < settings->system_include.count; i++)
        settings->system_include.items[i] = rebase(arena, real_root, base, settings->system_include.items[i]);
    for (size_t i = 0; i < settings->preinclude.count; i++) /* else it is a name for the search path */
        if (ck_file_exists(ck_path_join(arena, base, settings->preinclude.items[i])))
            settings->preinclude.items[i] = rebase(arena, real_root, base, settings->preinclude.items[i]);
}

/* Each is FILE=TARGET. */
static bool give_targets(struct ck_arena *arena, ck_strings targets, struct project *project)
{
    for (size_t i = 0; i < targets.count; i++) {
        const char *equals = strrchr(targets.items[i], '=');
        cukiln_tier target;
        if (!equals || ck_target_parse(ck_span(equals + 1), &target) != CUKILN_OK)
            return ck_error("--cubin-target takes FILE=TARGET, such as k.cubin=100f, not %s",
                            targets.items[i]);
        const char *file =
            ck_path_tidy(arena, ck_copy(arena, targets.items[i], (size_t)(equals - targets.items[i])));
        struct source *found = NULL;
        CK_EACH (struct area_spec, area, project->areas)
            CK_EACH (struct source, source, area->sources)
                if (strcmp(ck_path_tidy(arena, source->path), file) == 0)
                    found = source;
        if (!found)
            return ck_error("--cubin-target names %s, which is not among the sources", file);
        found->target = target;
    }
    return true;
}

/* Each source is an area, unless --area or --link makes them one. */
static void add_source(struct ck_arena *arena, const struct project_request *request, const char *path,
                       struct project *project)
{
    if (project->areas.count == 0 || (!request->area && !request->link))
        CK_PUSH(arena, project->areas) =
            (struct area_spec){request->area ? request->area : name_of_file(arena, path),
                               .link = request->link ? LINK_ON : LINK_UNSET, .settings.cubins = CUBINS_UNSET};
    struct area_spec *area = &project->areas.items[project->areas.count - 1];
    CK_PUSH(arena, area->sources) = (struct source){.path = path};
}

static bool read_operands(struct ck_arena *arena, const struct project_request *request,
                          struct project *project)
{
    const ck_strings operands = request->operands;
    if (operands.count == 0 && !ck_file_exists(DEFAULT_PROJECT))
        return ck_error("there is no ./" DEFAULT_PROJECT ": name the sources, or a project file");
    if (operands.count == 0 || (operands.count == 1 && ck_path_has_extension(operands.items[0], ".json"))) {
        project->file = operands.count ? operands.items[0] : DEFAULT_PROJECT;
        if (request->area || request->link || request->cubin_targets.count)
            return ck_error(
                "--area, --link and --cubin-target are for sources; in a project file, an area has "
                "\"source\" and \"link\"");
        return request->root ? ck_error("--root is for sources; a project file has \"root\"")
                             : project_file_read(arena, project);
    }
    for (size_t i = 0; i < operands.count; i++) {
        const char *source = operands.items[i];
        if (ck_path_has_extension(source, ".json"))
            return ck_error("name either one project file or sources, not %s among others", source);
        if (!ck_file_exists(source) && ck_target_parse(ck_span(source), &(cukiln_tier){0}) == CUKILN_OK)
            return ck_error("there is no source %s; a list of targets is one word, such as --tiers 80,90",
                            source);
        add_source(arena, request, source, project);
    }
    /* Sources elsewhere bring their own root, so that their hashes do not depend on where they lie. */
    const char *here = ck_path_real(arena, ".");
    const bool elsewhere = here && rebase(arena, here, here, operands.items[0])[0] == '/';
    project->root = request->root ? request->root
                    : elsewhere   ? ck_path_folder(arena, operands.items[0])
                                  : ".";
    return give_targets(arena, request->cubin_targets, project);
}

static int compare_area_names(const void *a, const void *b)
{
    return strcasecmp(((const struct area_spec *)a)->name, ((const struct area_spec *)b)->name);
}

/* Areas are put in order of name, so that the order in which they were listed changes no byte. */
bool project_check_name(const char *name)
{
    if (!ck_name_valid(name) || name[0] == '_' || strcasecmp(name, "cukiln") == 0 ||
        strncasecmp(name, "cukiln_", strlen("cukiln_")) == 0)
        return ck_error(
            "the table's name \"%s\" must be a C identifier of at most %d characters, that starts "
            "with neither _ nor the word cukiln",
            name, CK_MAX_NAME);
    return true;
}

static bool check_names(struct project *project)
{
    if (!project_check_name(project->name))
        return false;
    if (project->areas.count > CK_MAX_AREAS)
        return ck_error("there are more areas than the limit of %d: make several tables", CK_MAX_AREAS);
    CK_SORT(project->areas, compare_area_names);
    CK_EACH (const struct area_spec, area, project->areas) {
        if (!ck_name_valid(area->name))
            return ck_error(
                "the area name \"%s\" for %s must be a C identifier of at most %d characters: give it "
                "one in a project file",
                area->name, area_source(area), CK_MAX_NAME);
        if (area > project->areas.items && compare_area_names(area - 1, area) == 0)
            return ck_error("areas \"%s\" (%s) and \"%s\" (%s) would get one identifier: rename one in a "
                            "project file, or list the files in one area",
                            area[-1].name, area_source(area - 1), area->name, area_source(area));
    }
    return true;
}

/* Each is written into an #include line, between quotes unless it has angle brackets of its own. */
static bool check_host_headers(ck_strings headers)
{
    for (size_t i = 0; i < headers.count; i++) {
        const char *name = headers.items[i];
        const char *closing = strchr(name, '>');
        if (!*name || strpbrk(name, "\"\\\r\n") || (*name == '<' && (!closing || closing[1])))
            return ck_error("the host header \"%s\" is no name that an #include can have", name);
    }
    return true;
}

static bool uses_nvcc(const struct project *project)
{
    CK_EACH (const struct area_spec, area, project->areas)
        if (area_is_cuda(area) && project->compiler == COMPILER_NVCC)
            return true;
    return false;
}

/* nvcc puts the flags of one variable before those of its command line, and those of the other after them. */
static bool add_nvcc_environment(struct ck_arena *arena, struct project *project, const char *root,
                                 const char *here)
{
    struct settings first;
    struct settings last;
    if (!settings_of_variable(arena, PREPEND_VARIABLE, &first) ||
        !settings_of_variable(arena, APPEND_VARIABLE, &last))
        return false;
    rebase_settings(arena, root, here, &first);
    rebase_settings(arena, root, here, &last);
    const ck_strings searched = nvcc_environment_folders(arena);
    CK_EACH (struct area_spec, area, project->areas) {
        if (!area_is_cuda(area) && area->kind != AREA_PTX)
            continue;
        struct settings all = {.searched_by_variable = searched};
        settings_merge(arena, &all, &first);
        settings_merge(arena, &all, &area->settings);
        settings_merge(arena, &all, &last);
        area->settings = all;
    }
    return true;
}

static bool inherit(struct ck_arena *arena, const struct inherited *inherited, struct project *project,
                    const char *root, const char *here)
{
    CK_EACH (struct inherited_settings, one, inherited->all)
        rebase_settings(arena, root, here, &one->settings);
    return inherited_apply(arena, inherited, project);
}

static bool complete_areas(struct ck_arena *arena, struct project *project, struct settings *command_line,
                           const struct inherited *inherited)
{
    const char *root = ck_path_real(arena, project->root);
    const char *here = ck_path_real(arena, ".");
    if (!root || !here)
        return ck_error("the folder %s does not exist", root ? "." : project->root);
    rebase_settings(arena, root, root, &project->settings);
    rebase_settings(arena, root, here, command_line);
    settings_merge(arena, &project->settings, command_line);

    CK_EACH (struct area_spec, area, project->areas) {
        struct settings own = area->settings;
        rebase_settings(arena, root, root, &own);
        if (project->only_used_tiers)
            own.matrix.sms.kind = TARGETS_DEFAULT;
        CK_EACH (struct source, source, area->sources)
            source->path = rebase(arena, root, project->file ? root : here, source->path);
        if (!instantiate_check_names(arena, area) || !sources_classify(arena, project, area))
            return ck_error("area \"%s\": %s", area->name, cukiln_error_message());
        area->own = own;
        area->settings = (struct settings){0};
        settings_merge(arena, &area->settings, &project->settings);
        settings_merge(arena, &area->settings, &own);
        if (!check_host_headers(area->settings.host_header))
            return false;
    }
    return check_names(project) && (!inherited || inherit(arena, inherited, project, root, here)) &&
           (!uses_nvcc(project) || add_nvcc_environment(arena, project, root, here));
}

/* The command line has checked its words already. */
static int chosen(struct ck_arena *arena, const char *const *words, const char *word, unsigned otherwise)
{
    return word ? choice_parse(arena, words, word) : (int)otherwise;
}

static bool choose_bindings(struct ck_arena *arena, const char *list, struct project *project)
{
    if (list && !bindings_parse(arena, list, project->bindings))
        return false;
    for (size_t i = 0; i < BINDING_COUNT; i++)
        if (project->bindings[i] && project->embedding != EMBED_FILE)
            return ck_error("the %s bindings load the table from %s.cukiln, so they need --embed file",
                            binding_words[i], project->name);
    return true;
}

bool project_load(struct ck_arena *arena, const struct project_request *request, struct project *project)
{
    *project = (struct project){.name = "kernels"};
    if (!read_operands(arena, request, project))
        return false;
    for (size_t i = 0; i < request->instantiate.count; i++)
        if (!instantiate_add_option(arena, project, request->instantiate.items[i]))
            return ck_error("--instantiate %s: %s", request->instantiate.items[i], cukiln_error_message());
    project->name = request->name ? request->name : project->name;
    project->compiler = (enum compiler)chosen(arena, compiler_words, request->compiler, project->compiler);
    project->embedding =
        (enum embedding)chosen(arena, embedding_words, request->embedding, project->embedding);
    project->compression =
        (enum ck_compression)chosen(arena, compression_words, request->compression, project->compression);
    project->min_driver = request->min_driver ? request->min_driver : project->min_driver;
    if (!choose_bindings(arena, request->bindings, project))
        return false;
    struct settings command_line = request->settings;
    project->only_used_tiers =
        command_line.matrix.sms.kind == TARGETS_NATIVE && !command_line.matrix.tiers.kind;
    if (complete_areas(arena, project, &command_line, request->inherited))
        return true;
    return project->file && ck_error("%s: %s", project->file, cukiln_error_message());
}
