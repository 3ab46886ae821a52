#include "output/output.h"

#include "base/file.h"
#include "base/path.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

bool depfile_escape(struct ck_text *text, const char *path)
{
    const char *special = strpbrk(path, "\n\r\t\\;|");
    if (special)
        return ck_error("a depfile cannot name %s, which holds %s", path,
                        *special < ' ' ? "a control character" : (char[]){*special, '\0'});
    for (; *path; path++) {
        if (strchr(" #:$", *path))
            ck_append(text, *path == '$' ? "$" : "\\", 1);
        ck_append(text, path, 1);
    }
    return true;
}

static ck_strings prerequisites(const struct build *build)
{
    struct ck_arena *arena = build->arena;
    ck_strings inputs = {0};
    for (size_t i = 0; i < build->areas.count; i++)
        CK_EACH (const struct ck_input, input, build->areas.items[i]->inputs)
            ck_strings_add(arena, &inputs, input->path);
    ck_strings_sort(&inputs);
    for (size_t i = 0; i < inputs.count; i++)
        inputs.items[i] = ck_path_join(arena, build->project->root, inputs.items[i]);

    const char *others[] = {build->toolchain.ptxas, build->toolchain.front_end, build->project->file};
    ck_strings all = {
        0}; /* the tools come first, since make takes a first word with an = for an assignment */
    for (size_t i = 0; i < CK_COUNT(others); i++)
        if (others[i])
            ck_strings_add(arena, &all, others[i]);
    ck_strings_extend(arena, &all, inputs);
    return all;
}

static bool write_rule(const struct build *build, const char *depfile, const char *target)
{
    const ck_strings paths = prerequisites(build);
    struct ck_text rule = {.arena = build->arena};
    struct ck_text empty_rules = {.arena = build->arena}; /* so that make goes on when a header is deleted */
    if (!depfile_escape(&rule, target))
        return false;
    ck_print(&rule, ":");
    for (size_t i = 0; i < paths.count; i++) {
        if (strcmp(ck_path_name(paths.items[i]), ck_path_name(depfile)) == 0)
            return ck_error("the depfile %s has the name of the input %s", depfile, paths.items[i]);
        ck_print(&rule, " \\\n  ");
        if (!depfile_escape(&rule, paths.items[i]))
            return false;
        if (strpbrk(paths.items[i], "=%")) /* as a target it would be an assignment or a pattern */
            continue;
        depfile_escape(&empty_rules, paths.items[i]);
        ck_print(&empty_rules, ":\n");
    }
    ck_print(&rule, "\n\n%s", ck_text_bytes(&empty_rules).data);
    return ck_file_holds(depfile, ck_text_bytes(&rule)) ||
           (ck_make_folders(build->arena, ck_path_folder(build->arena, depfile)) &&
            ck_replace_file(build->arena, depfile, ck_text_bytes(&rule)));
}

bool depfile_write(const struct build *build, const char *depfile, const char *stamp)
{
    const char *source =
        ck_path_join(build->arena, build->output, ck_format(build->arena, "%s.c", build->project->name));
    return (!depfile || write_rule(build, depfile, stamp ? stamp : source)) &&
           (!stamp || utimensat(AT_FDCWD, stamp, NULL, 0) == 0 || ck_create_file(stamp, ck_string_bytes("")));
}
