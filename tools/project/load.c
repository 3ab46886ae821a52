#include "project/load.h"

#include "project/instantiate.h"
#include "project/project_file.h"
#include "support/file.h"
#include "support/path.h"

#include <ctype.h>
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

static const char *name_of_source(struct ck_arena *arena, const char *source)
{
    const char *name = ck_path_name(source);
    const char *dot = strrchr(name, '.');
    char *stem = ck_copy(arena, name, dot ? (size_t)(dot - name) : strlen(name));
    for (char *at = stem; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return isdigit((unsigned char)*stem) ? ck_format(arena, "_%s", stem) : stem;
}

static bool read_operands(struct ck_arena *arena, const struct project_request *request,
                          struct project *project)
{
    const ck_strings operands = request->operands;
    if (operands.count == 0 && !ck_file_exists(DEFAULT_PROJECT))
        return ck_error("there is no ./" DEFAULT_PROJECT ": name the sources, or a project file");
    if (operands.count == 0 || (operands.count == 1 && ck_path_has_extension(operands.items[0], ".json"))) {
        project->file = operands.count ? operands.items[0] : DEFAULT_PROJECT;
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
        const struct area_spec area = {name_of_source(arena, source), source,
                                       .settings.cubins = CUBINS_UNSET};
        CK_PUSH(arena, project->areas) = area;
    }
    /* Sources elsewhere bring their own root, so that their hashes do not depend on where they lie. */
    const char *here = ck_path_real(arena, ".");
    const bool elsewhere = here && rebase(arena, here, here, operands.items[0])[0] == '/';
    project->root = request->root ? request->root
                    : elsewhere   ? ck_path_folder(arena, operands.items[0])
                                  : ".";
    return true;
}

static int compare_area_names(const void *a, const void *b)
{
    return strcasecmp(((const struct area_spec *)a)->name, ((const struct area_spec *)b)->name);
}

/* Areas are put in order of name, so that the order in which they were listed changes no byte. */
static bool check_names(struct project *project)
{
    if (!ck_name_valid(project->name) || project->name[0] == '_' ||
        strcasecmp(project->name, "cukiln") == 0 ||
        strncasecmp(project->name, "cukiln_", strlen("cukiln_")) == 0)
        return ck_error(
            "the table's name \"%s\" must be a C identifier of at most %d characters, that starts "
            "with neither _ nor the word cukiln",
            project->name, CK_MAX_NAME);
    if (project->areas.count > CK_MAX_AREAS)
        return ck_error("there are more areas than the limit of %d: make several tables", CK_MAX_AREAS);
    CK_SORT(project->areas, compare_area_names);
    CK_EACH (const struct area_spec, area, project->areas) {
        if (!ck_name_valid(area->name))
            return ck_error(
                "the area name \"%s\" for %s must be a C identifier of at most %d characters: give it "
                "one in a project file",
                area->name, area->source, CK_MAX_NAME);
        if (area > project->areas.items && compare_area_names(area - 1, area) == 0)
            return ck_error(
                "areas \"%s\" (%s) and \"%s\" (%s) would get one identifier: rename one in a project file",
                area[-1].name, area[-1].source, area->name, area->source);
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

static bool settle_areas(struct ck_arena *arena, struct project *project, struct settings *command_line)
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
        area->source = rebase(arena, root, project->file ? root : here, area->source);
        area->own = own;
        area->settings = (struct settings){0};
        settings_merge(arena, &area->settings, &project->settings);
        settings_merge(arena, &area->settings, &own);
        if (!check_host_headers(area->settings.host_header))
            return false;
    }
    return check_names(project);
}

/* The command line has checked its words already. */
static int chosen(struct ck_arena *arena, const char *const *words, const char *word, unsigned otherwise)
{
    return word ? choice_parse(arena, words, word) : (int)otherwise;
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
    struct settings command_line = request->settings;
    project->only_used_tiers =
        command_line.matrix.sms.kind == TARGETS_NATIVE && !command_line.matrix.tiers.kind;
    if (settle_areas(arena, project, &command_line))
        return true;
    return project->file && ck_error("%s: %s", project->file, cukiln_error_message());
}
