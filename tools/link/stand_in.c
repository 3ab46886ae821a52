#include "link/stand_in.h"

#include "link/child.h"
#include "link/convert.h"
#include "link/inputs.h"
#include "link/old_manifest.h"
#include "link/runtime_object.h"
#include "project/load.h"
#include "report/console.h"
#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEARCH_PATH "COMPILER_PATH"
#define REQUEST_FILE "request"
/* A stand-in leaves the first, and the second too if its link had device code. */
#define LINKED_MARK "linked"
#define CONVERTED_MARK "converted"

/* GCC runs collect2. One that was moved after it was built finds its own first, which then looks for real-ld.
 * Clang runs the others, and the last is for a linker that its command names by a path. */
static const char *const linker_names[] = {"collect2", "real-ld", "ld",      "ld.bfd",
                                           "ld.gold",  "ld.lld",  "ld.mold", "named-ld"};

bool link_is_stand_in(const char *program)
{
    for (size_t i = 0; i < CK_COUNT(linker_names); i++)
        if (strcmp(ck_path_name(program), linker_names[i]) == 0)
            return true;
    return false;
}

/* ---- In `cukiln link` itself ---- */

/* Such as ld, ld.lld and aarch64-linux-gnu-ld.gold. */
static bool is_linker(const char *program)
{
    const char *name = ck_path_name(program);
    return ck_flag_is(name, "ld gold mold") || ck_starts_with(name, "ld.") || ck_ends_with(name, "-ld") ||
           strstr(name, "-ld.");
}

/* Such as gcc-12, c++, nvcc, clang and ccache; anything else may be a whole build. */
static bool is_compiler(const char *program)
{
    const char *name = ck_path_name(program);
    return strstr(name, "cc") || strstr(name, "++") || strstr(name, "clang");
}

static bool make_stand_ins(struct ck_arena *arena, const struct link_request *request, const char *folder)
{
    const char *self = ck_path_real(arena, "/proc/self/exe");
    if (!self)
        return ck_error("cannot find the cukiln command's own file through /proc/self/exe");
    if (strchr(folder, ':'))
        return ck_error("the temporary folder %s has a colon in its path: set TMPDIR to another", folder);
    for (size_t i = 0; i < CK_COUNT(linker_names); i++)
        if (!ck_make_link(ck_path_join(arena, folder, linker_names[i]), self))
            return false;
    const char *others = getenv(SEARCH_PATH);
    setenv(SEARCH_PATH, others ? ck_format(arena, "%s:%s", folder, others) : folder, 1);
    return link_request_write(arena, ck_path_join(arena, folder, REQUEST_FILE), request) &&
           ck_lock_folder(arena, folder, NULL);
}

/* Clang searches nowhere for a linker that it is given by its path. */
static void divert_named_linker(struct ck_arena *arena, ck_strings command, const char *folder,
                                struct link_request *request)
{
    for (size_t i = 1; i < command.count; i++) {
        const char *word = command.items[i];
        if (!ck_starts_with(word, "--ld-path=") && !ck_starts_with(word, "-fuse-ld=/"))
            continue;
        const char *linker = strchr(word, '=') + 1;
        request->linker = linker;
        command.items[i] = ck_format(arena, "%.*s%s/named-ld", (int)(linker - word), word, folder);
    }
}

static const char *named_output(ck_strings command)
{
    const char *output = "a.out";
    for (size_t i = 1; i < command.count; i++) {
        const char *word = command.items[i];
        if (ck_flag_is(word, "-o --output --output-file") && strchr(word, '='))
            output = strchr(word, '=') + 1;
        else if (ck_flag_is(word, "-o --output --output-file") && i + 1 < command.count)
            output = command.items[++i];
        else if (ck_starts_with(word, "-o") && strcmp(output, "a.out") == 0)
            output = word + 2;
    }
    return output;
}

/* A product that was linked behind cukiln's back must not pass for one with a table. */
static bool check_unseen(struct ck_arena *arena, const char *output, struct ck_file_status before)
{
    const struct ck_bytes product = map_file(arena, output);
    Elf64_Ehdr header;
    if (ck_file_status(output).changed == before.changed || !ck_elf_read_header(product, &header) ||
        header.e_type == ET_REL || !product_has_wrappers(product))
        return true;
    remove(output);
    old_manifest_remove_beside(arena, output);
    return ck_error("%s was linked by a linker that the compiler did not look for in " SEARCH_PATH
                    ", so cukiln could not move its fatbins: link with GCC, Clang or nvcc, and choose the "
                    "linker with -fuse-ld, not with -B",
                    output);
}

static bool run_with_stand_ins(struct ck_arena *arena, struct link_request *request, ck_strings command,
                               int *status)
{
    const char *folder;
    if (!ck_make_temporary_folder(arena, &folder))
        return false;
    folder = ck_path_real(arena, folder);
    const char *output = named_output(line_expand(arena, command));
    const struct ck_file_status before = ck_file_status(output);
    divert_named_linker(arena, command, folder, request);
    if (!make_stand_ins(arena, request, folder) || !child_run(arena, command, NULL, status))
        return false;
    if (*status != 0 || ck_file_exists(ck_path_join(arena, folder, CONVERTED_MARK)))
        return true;
    if (!ck_file_exists(ck_path_join(arena, folder, LINKED_MARK)) && !check_unseen(arena, output, before))
        return false;
    if (!is_compiler(command.items[0]))
        remark(REMARK_WARNING,
               "%s ran no link with device code that cukiln could see, so nothing was converted. If its "
               "products were up to date, clean them first. "
               "A link in an emptied environment, or by Clang with a linker's path, needs cukiln link on its "
               "own line",
               command.items[0]);
    return true;
}

/* A compiler removes the old output when its linker fails, so these are checked before it starts. */
static bool check_request(struct ck_arena *arena, const struct link_request *request)
{
    return (!*request->name || project_check_name(request->name)) &&
           (!*request->manifest || old_manifest_check(request->manifest)) &&
           runtime_check(arena, &(struct runtime_request){.source_folder = request->runtime});
}

bool link_run_command(struct ck_arena *arena, struct link_request request, ck_strings command, int *status)
{
    if (!check_request(arena, &request))
        return false;
    if (is_linker(command.items[0])) {
        struct conversion_result result;
        const bool converted =
            link_convert(arena, &(struct conversion_request){request, command, NULL}, &result);
        *status = result.status;
        return converted;
    }
    struct ck_arena *own = ck_subarena(arena);
    ck_hold_signals(own);
    const bool ran = run_with_stand_ins(own, &request, command, status);
    ck_arena_free(own);
    return ran;
}

/* ---- In the process that stands in ---- */

static void leave_marks(struct ck_arena *arena, ck_strings folders, const char *mark)
{
    for (size_t i = 0; i < folders.count; i++)
        ck_make_link(ck_path_join(arena, folders.items[i], mark), REQUEST_FILE);
}

/* The real linker, and any compiler that it starts for LTO, must not find the stand-ins again. Nor may it
 * find those of a `cukiln link` further out, whose command has run this one. Adds the folders of all those to
 * `stand_ins`. */
static const char *leave_search_path(struct ck_arena *arena, ck_strings *stand_ins)
{
    ck_strings kept = {0};
    for (const char *at = getenv(SEARCH_PATH); at && *at; at += strspn(at, ":")) {
        const char *folder = ck_copy(arena, at, strcspn(at, ":"));
        at += strlen(folder);
        ck_strings_add(arena, ck_file_exists(ck_path_join(arena, folder, "named-ld")) ? stand_ins : &kept,
                       folder);
    }
    const char *folders = ck_strings_join(arena, kept, ":");
    if (kept.count > 0)
        setenv(SEARCH_PATH, folders, 1);
    else
        unsetenv(SEARCH_PATH);
    return folders;
}

/* Asks the Clang that started this process which linker it would have run. */
static const char *ask_parent(struct ck_arena *arena, const char *name)
{
    const int file = open(ck_format(arena, "/proc/%d/cmdline", (int)getppid()), O_RDONLY | O_CLOEXEC);
    struct ck_text line = ck_text(arena);
    char piece[4096];
    for (ssize_t size; file >= 0 && (size = read(file, piece, sizeof piece)) > 0;)
        ck_append(&line, piece, (size_t)size);
    if (file >= 0)
        close(file);
    ck_strings command = {0};
    for (size_t at = 0; at < line.size; at += strlen(line.data + at) + 1)
        ck_strings_add(arena, &command, line.data + at);
    const char *program = ck_link_target(arena, ck_format(arena, "/proc/%d/exe", (int)getppid()));
    if (command.count == 0 || !strstr(ck_path_name(program), "clang"))
        return name;
    ck_strings_add(arena, &command, ck_format(arena, "-print-prog-name=%s", name));
    const char *answer = child_answer(arena, command);
    return *answer ? ck_copy(arena, answer, strcspn(answer, "\n")) : name;
}

/* collect2 takes -fuse-ld off the line that it gives to real-ld, so that is read from GCC's own options. */
static void add_chosen_linker(struct ck_arena *arena, ck_strings *command)
{
    const char *text = getenv("COLLECT_GCC_OPTIONS");
    ck_strings options = {0};
    if (text && ck_split_words(arena, text, &options))
        for (size_t i = 0; i < options.count; i++)
            if (ck_starts_with(options.items[i], "-fuse-ld="))
                ck_strings_add(arena, command, options.items[i]);
}

bool link_stand_in(struct ck_arena *arena, ck_strings arguments, int *status)
{
    const char *folder = ck_path_folder(arena, arguments.items[0]);
    const char *name = ck_path_name(arguments.items[0]);
    struct conversion_request request = {.shared_folder = folder};
    if (!link_request_read(arena, ck_path_join(arena, folder, REQUEST_FILE), &request.options))
        return false;
    ck_strings stand_ins = {0};
    ck_strings_add(arena, &stand_ins, folder);
    const char *folders = leave_search_path(arena, &stand_ins);
    leave_marks(arena, stand_ins, LINKED_MARK);
    const char *linker = ck_flag_is(name, "collect2 real-ld") ? ck_find_program_on(arena, "collect2", folders)
                         : strcmp(name, "named-ld") == 0      ? request.options.linker
                                                              : ask_parent(arena, name);
    if (!linker)
        return ck_error("cannot find GCC's collect2 in %s", folders);
    ck_strings_add(arena, &request.command, linker);
    if (strcmp(name, "real-ld") == 0)
        add_chosen_linker(arena, &request.command);
    ck_strings_extend(arena, &request.command, (ck_strings){arguments.items + 1, arguments.count - 1, 0});
    struct conversion_result result;
    const bool converted = link_convert(arena, &request, &result);
    if (result.has_manifest)
        leave_marks(arena, stand_ins, CONVERTED_MARK);
    *status = result.status;
    return converted;
}
