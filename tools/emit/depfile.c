/* Two things cannot be said in a depfile alone, and use the folder DEPFILE.inputs. A path that make or ninja
 * would misread is named through a link there. And after an input has changed during the build, the rule
 * names a file there that is missing: an old stamp would not do, as ninja keeps times of its own. Nothing
 * else in that folder is ever removed, because CMake's makefiles never forget a prerequisite. */
#include "emit/depfile.h"

#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Ninja ends a path at any of these. The last two it reads if escaped, but CMake passes them on bare. */
#define UNREADABLE_TO_NINJA "&'\"`*?<>^#$"

enum {
    LARGEST_DEPFILE = 256 << 20
};

struct rule {
    struct ck_arena *arena;
    const char *depfile;
    const char *target;
    ck_strings inputs;
};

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

static ck_strings prerequisites(struct ck_arena *arena, const struct built_table *built)
{
    ck_strings inputs = {0};
    for (size_t i = 0; i < built->areas.count; i++)
        CK_EACH (const struct ck_input, input, built->areas.items[i]->inputs)
            if (!ck_input_is_absent(input))
                ck_strings_add(arena, &inputs, ck_path_join(arena, built->project->root, input->path));

    /* The tools come first, since make takes a first word with an = for an assignment. */
    ck_strings all = {0};
    ck_strings_extend(arena, &all, built->tool_files);
    if (built->project->file)
        ck_strings_add(arena, &all, built->project->file);
    for (size_t i = 0; i < built->areas.count; i++)
        ck_strings_extend(arena, &inputs, built->areas.items[i]->spec->settings.options_files);
    ck_strings_sort(&inputs);
    ck_strings_extend(arena, &all, inputs);
    return all;
}

/* Make takes [ for the start of a pattern, and a first ~ for a home folder. */
static bool would_be_misread(const char *path)
{
    return strpbrk(path, UNREADABLE_TO_NINJA "[") || path[0] == '~';
}

static bool check_not_input(const char *role, const char *path, ck_strings inputs)
{
    for (size_t i = 0; path && i < inputs.count; i++)
        if (ck_is_same_file(path, inputs.items[i]))
            return ck_error("the %s %s has the name of the input %s: choose another", role, path,
                            inputs.items[i]);
    return true;
}

/* Ninja allows no comment in a depfile, so ours are known by their form: the target, one indented
 * prerequisite a line, an empty line, and then only empty rules. */
static bool has_our_form(char *text)
{
    if (!ck_ends_with(strsep(&text, "\n"), ": \\"))
        return false;
    while (text && ck_starts_with(text, "  "))
        strsep(&text, "\n");
    if (!text || *strsep(&text, "\n") || !text || !*text)
        return false;
    while (text && *text) {
        const char *line = strsep(&text, "\n");
        if (!ck_ends_with(line, ": ") && !ck_ends_with(line, ":")) /* the second is 1.1's */
            return false;
    }
    return true;
}

static bool check_replaceable(struct ck_arena *arena, const char *depfile)
{
    struct ck_bytes text;
    if (!depfile || !ck_file_exists(depfile))
        return true;
    if (!ck_read_file(arena, depfile, LARGEST_DEPFILE, &text))
        return false;
    return text.size == 0 || has_our_form((char *)text.data) ||
           ck_error("%s is not a depfile that cukiln wrote, and would be overwritten: remove it, or give "
                    "--depfile another name",
                    depfile);
}

/* A file in DEPFILE.inputs. Its path starts at the working folder if that keeps it from being misread. */
static const char *helper_path(const struct rule *rule, const char *name)
{
    const char *path = ck_format(rule->arena, "%s.inputs/%s", rule->depfile, name);
    const char *here = ck_path_real(rule->arena, ".");
    const char *folder = ck_path_real(rule->arena, ck_path_folder(rule->arena, rule->depfile));
    if (!would_be_misread(path) || !here || !folder)
        return path;
    const char *whole = ck_format(rule->arena, "%s/%s.inputs/%s", folder, ck_path_name(rule->depfile), name);
    return ck_path_between(rule->arena, here, whole);
}

/* Replaces the path with that of a link to it. The link's name is a hash of where it leads. */
static bool name_through_link(const struct rule *rule, const char **path)
{
    const char *here = ck_path_real(rule->arena, ".");
    if (!here)
        return ck_error("the working folder is gone");
    const char *destination = ck_path_join(rule->arena, here, *path);
    const struct ck_digest hash = ck_sha256(destination, strlen(destination));
    const char *link = helper_path(rule, ck_format(rule->arena, "%.16s", ck_hex(hash).text));
    if (!ck_make_folders(rule->arena, ck_path_folder(rule->arena, link)))
        return false;
    *path = link;
    return ck_make_link(link, destination);
}

static bool write_rule(const struct rule *rule)
{
    struct ck_text text = ck_text(rule->arena);
    struct ck_text empty_rules = ck_text(rule->arena); /* so that make goes on when a header is deleted */
    if (!depfile_escape(&text, rule->target) ||
        !ck_make_folders(rule->arena, ck_path_folder(rule->arena, rule->depfile)))
        return false;
    ck_print(&text, ":");
    for (size_t i = 0; i < rule->inputs.count; i++) {
        const char *path = rule->inputs.items[i];
        if (would_be_misread(path) && !name_through_link(rule, &path))
            return false;
        ck_print(&text, " \\\n  ");
        if (!depfile_escape(&text, path))
            return false;
        if (strpbrk(path, "=%")) /* as a target it would be an assignment or a pattern */
            continue;
        depfile_escape(&empty_rules, path);
        ck_print(&empty_rules,
                 ": \n"); /* without the space, CMake 3.22 takes the colon for part of the path */
    }
    ck_print(&text, "\n\n%s", ck_text_bytes(&empty_rules).data);
    return ck_file_holds(rule->depfile, ck_text_bytes(&text)) ||
           ck_replace_file(rule->arena, ck_path_follow_links(rule->arena, rule->depfile),
                           ck_text_bytes(&text));
}

static const char *missing_input_path(const struct rule *rule)
{
    return helper_path(rule, "edited-during-build");
}

static bool write_out_of_date_rule(struct rule *rule)
{
    const char *missing = missing_input_path(rule);
    remove(missing);
    ck_strings_add(rule->arena, &rule->inputs, missing);
    return ck_make_folders(rule->arena, ck_path_folder(rule->arena, missing)) && write_rule(rule);
}

/* For a build tool that remembers an out-of-date rule's missing input. */
static bool supply_missing_input(const struct rule *rule)
{
    const char *missing = missing_input_path(rule);
    if (!ck_file_exists(ck_path_folder(rule->arena, missing)) || ck_file_exists(missing))
        return true;
    return ck_create_file(missing, ck_string_bytes(""));
}

/* It never changes what an existing file holds. */
static bool touch(struct ck_arena *arena, const char *path)
{
    path = ck_path_follow_links(arena, path);
    return ck_file_touch(path) ||
           (ck_make_folders(arena, ck_path_folder(arena, path)) && ck_create_file(path, ck_string_bytes("")));
}

/* By the time of the inode's last change, which a rename moves too, and which no tool can set back. */
static bool any_changed_since(ck_strings paths, int64_t time)
{
    for (size_t i = 0; i < paths.count; i++) {
        const struct ck_file_status status = ck_file_status(paths.items[i]);
        if (status.kind == CK_FILE_ABSENT || status.changed > time)
            return true;
    }
    return false;
}

/* Meson, whose objects have other names, runs its steps under ninja, and that may itself run under make. */
static bool is_run_by_make(void)
{
    return getenv("MAKELEVEL") && !ck_file_exists("build.ninja");
}

/* Under -MD, the C compiler writes the depfile of NAME.c beside the object, whose folder only the Makefile
 * knows. Make then forgets the kernels' sources and never runs cukiln again, so no later build could notice.
 */
bool depfile_check_name(struct ck_arena *arena, const char *table, const char *depfile, const char *stamp)
{
    if (!depfile || (!stamp && !is_run_by_make()))
        return true;
    const char *name = ck_path_name(depfile);
    const ck_strings endings = CK_STRINGS(".d", ".o.d", ".c.o.d");
    if (!ck_starts_with(name, table) || !ck_strings_have(endings, name + strlen(table)))
        return true;
    return ck_error(
        "a C compiler with -MD or -MMD writes %s when it compiles %s.c, and make would then miss edits "
        "to the kernels: give --depfile another name, such as %s, there and in the -include",
        name, table,
        ck_path_join(arena, ck_path_folder(arena, depfile), ck_format(arena, "%s.stamp.d", table)));
}

bool depfile_write(struct ck_arena *arena, const struct built_table *built,
                   const struct depfile_request *request)
{
    const char *depfile = request->depfile;
    const char *stamp = request->stamp;
    if (!depfile && !stamp)
        return true;
    const char *source = ck_path_join(arena, request->output, ck_format(arena, "%s.c", built->project->name));
    struct rule rule = {arena, depfile, stamp ? stamp : source, prerequisites(arena, built)};
    if (!check_not_input("depfile", depfile, rule.inputs) || !check_not_input("stamp", stamp, rule.inputs) ||
        !check_replaceable(arena, depfile))
        return false;
    if (depfile && (!write_rule(&rule) || !supply_missing_input(&rule)))
        return false;
    if (stamp && !touch(arena, stamp))
        return false;

    /* This comes after the touch, so that any later edit is newer than the stamp. */
    if (!any_changed_since(rule.inputs, request->started))
        return true;
    return (!depfile || write_out_of_date_rule(&rule)) &&
           (!stamp || ck_file_set_time(stamp, request->started));
}
