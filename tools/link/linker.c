#include "link/linker.h"

#include "emit/depfile.h"
#include "link/child.h"
#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* GNU ld names the map after the output where -Map has a % or is a folder. */
static const char *find_map(struct ck_arena *arena, const struct link_line *line)
{
    const char *percent = line->map ? strchr(line->map, '%') : NULL;
    if (percent)
        return ck_format(arena, "%.*s%s%s", (int)(percent - line->map), line->map, line->output,
                         percent[1] ? percent + 1 : ".map");
    if (line->map && ck_file_status(line->map).kind == CK_FILE_FOLDER)
        return ck_format(arena, "%s/%s.map", line->map, ck_path_name(line->output));
    return line->map;
}

/* A linker may record the output's path, so the one that it gets must be the same from link to link. It also
 * ends in the output's own name, and lies on the same file system. */
bool linker_open(struct linker *linker)
{
    struct ck_arena *arena = linker->arena;
    const char *output = linker->line->output;
    const char *name = ck_path_name(output);
    const char *folder = ck_format(arena, "%.*s.%.200s.cukiln", (int)(name - output), output, name);
    if (ck_file_status(ck_path_folder(arena, output)).kind != CK_FILE_FOLDER)
        return ck_error("cannot write %s, since its folder does not exist", output);
    linker->staged = ck_path_join(arena, folder, name);
    linker->map = find_map(arena, linker->line);
    ck_remove_tree(folder); /* a link that was killed may have left it */
    if (!ck_make_folders(arena, folder))
        return false;
    ck_remove_with_arena(arena, folder);
    return true;
}

static ck_strings make_words(const struct linker *linker)
{
    const struct link_line *line = linker->line;
    ck_strings words = {0};
    bool has_added = false;
    for (size_t i = 0, input = 0; i < line->words.count; i++) {
        const bool is_input = input < line->inputs.count && line->inputs.items[input].word == i;
        const char *copy = is_input ? linker->inputs->of_line[input++]->copy : NULL;
        /* Objects after --start-lib are linked only if they are needed. */
        const bool is_place = copy || strcmp(line->words.items[i], "--start-lib") == 0;
        if (is_place && !has_added)
            ck_strings_extend(linker->arena, &words, linker->added.objects);
        has_added |= is_place;
        ck_strings_add(linker->arena, &words, copy ? copy : line->words.items[i]);
    }
    ck_strings_extend(linker->arena, &words, linker->added.options);
    if (linker->map != line->map)
        ck_strings_add(linker->arena, &words, ck_format(linker->arena, "-Map=%s", linker->map));
    ck_strings_extend(linker->arena, &words, CK_STRINGS("-o", linker->staged)); /* the last -o wins */
    return words;
}

bool linker_run(struct linker *linker, struct line_additions added, int *status)
{
    struct ck_arena *arena = linker->arena;
    linker->added = added;
    ck_strings words = make_words(linker);
    if (linker->line->has_response_file) {
        const char *path = ck_path_join(arena, linker->folder, "arguments");
        if (!ck_replace_file(arena, path,
                             ck_response_text(arena, (ck_strings){words.items + 1, words.count - 1, 0})))
            return false;
        words.items[1] = ck_format(arena, "@%s", path);
        words.count = 2;
    }
    return child_run(arena, words, ck_path_join(arena, linker->folder, "linker"), status) &&
           (!child_is_interrupted() || ck_error("interrupted"));
}

static const char *as_make_reads(struct ck_arena *arena, const char *path)
{
    struct ck_text text = ck_text(arena);
    return depfile_escape(&text, path) ? text.data : path;
}

/* lld escapes the paths in its depfile, and the other linkers do not. */
static void restore_path(struct ck_arena *arena, struct ck_arena **holder, const char **text,
                         const char *from, const char *to, bool is_depfile)
{
    const char *escaped = is_depfile ? as_make_reads(arena, from) : from;
    if (!strstr(*text, from) && !strstr(*text, escaped))
        return;
    struct ck_arena *next = ck_subarena(arena);
    const char *restored = ck_replace(next, *text, strstr(*text, from) ? from : escaped,
                                      is_depfile ? as_make_reads(next, to) : to);
    if (*holder) /* a map may be large, and name hundreds of copies */
        ck_arena_free(*holder);
    *holder = next;
    *text = restored;
}

/* In a depfile the command itself stands for the objects that it adds, so that a new cukiln links again. */
static const char *restore_paths(const struct linker *linker, const char *text, bool is_depfile)
{
    struct ck_arena *arena = linker->arena;
    struct ck_arena *holder = NULL;
    for (size_t i = 0; i < linker->inputs->files.count; i++) {
        const struct input_file *file = linker->inputs->files.items[i];
        if (file->copy)
            restore_path(arena, &holder, &text, file->copy, file->path, is_depfile);
    }
    const char *command = ck_path_real(arena, "/proc/self/exe");
    for (size_t i = 0; i < linker->added.objects.count; i++) {
        const char *object = linker->added.objects.items[i];
        restore_path(arena, &holder, &text, object, is_depfile && command ? command : ck_path_name(object),
                     is_depfile);
    }
    restore_path(arena, &holder, &text, linker->staged, linker->line->output, is_depfile);
    return text;
}

static bool restore_file(const struct linker *linker, const char *path, bool is_depfile)
{
    struct ck_bytes text;
    if (!path || ck_link_status(path).kind != CK_FILE_REGULAR)
        return true;
    return ck_read_file(linker->arena, path, SIZE_MAX, &text) &&
           ck_replace_file(linker->arena, path,
                           ck_string_bytes(restore_paths(linker, text.data, is_depfile)));
}

static const char *read_kept(const struct linker *linker, const char *name)
{
    struct ck_bytes text;
    return ck_read_file(linker->arena, ck_path_join(linker->arena, linker->folder, name), SIZE_MAX, &text)
               ? text.data
               : "";
}

bool linker_has_said(const struct linker *linker, const char *text)
{
    return strstr(read_kept(linker, "linker.err"), text) != NULL;
}

static void print_kept(const struct linker *linker, const char *name, FILE *stream)
{
    fputs(restore_paths(linker, read_kept(linker, name), false), stream);
    fflush(stream);
}

/* Such as lld's --time-trace. */
static bool move_other_files(const struct linker *linker)
{
    struct ck_arena *arena = linker->arena;
    const char *folder = ck_path_folder(arena, linker->staged);
    const ck_strings names = ck_list_folder(arena, folder);
    for (size_t i = 0; i < names.count; i++) {
        const char *place = ck_path_join(arena, ck_path_folder(arena, linker->line->output), names.items[i]);
        if (strcmp(names.items[i], ck_path_name(linker->staged)) != 0 &&
            rename(ck_path_join(arena, folder, names.items[i]), place) != 0)
            return ck_error("cannot write %s: %s", place, strerror(errno));
    }
    return true;
}

bool linker_report(const struct linker *linker)
{
    print_kept(linker, "linker.out", stdout);
    print_kept(linker, "linker.err", stderr);
    return move_other_files(linker) && restore_file(linker, linker->map, false) &&
           restore_file(linker, linker->line->depfile, true);
}
