#include "link/convert.h"

#include "inspect/pins.h"
#include "link/child.h"
#include "link/linker.h"
#include "link/names.h"
#include "link/old_manifest.h"
#include "link/runtime_calls.h"
#include "link/runtime_object.h"
#include "link/summary.h"
#include "link/taken.h"
#include "manifest/manifest.h"
#include "report/console.h"
#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

struct conversion {
    struct ck_arena *arena;
    const struct conversion_request *request;
    struct link_request options; /* with the name and the manifest's path filled in */
    struct link_line line;
    struct link_inputs inputs;
    host_objects objects; /* that have fatbins to move */
    fatbin_list all;
    bool has_archives; /* so the linker may leave some of those out */

    struct linker linker;
    struct runtime_request runtime;
    const char *why_at_start;
    fatbin_list taken;
    struct link_table table;
    size_t attempts;
    int status;
    bool has_manifest;
};

/* A command such as make may run several links, and they cannot share what --manifest names. */
static bool claim_named_manifest(const struct conversion *conversion)
{
    struct ck_arena *arena = conversion->arena;
    const struct conversion_request *request = conversion->request;
    if (!*request->options.manifest || !request->shared_folder)
        return true;
    const char *output = ck_path_absolute(arena, conversion->line.output);
    const char *claim = ck_path_join(arena, request->shared_folder, "manifest-of");
    if (!ck_make_link(claim, output))
        return false;
    const char *owner = ck_link_target(arena, claim);
    return strcmp(owner, output) == 0 ||
           ck_error("the command links both %s and %s, which cannot share one manifest: drop --manifest",
                    owner, output);
}

static bool check_manifest_path(const struct conversion *conversion)
{
    struct ck_arena *arena = conversion->arena;
    const char *path = conversion->options.manifest;
    const char *output = conversion->line.output;
    if (strcmp(ck_path_name(path), ck_path_name(output)) == 0 &&
        ck_is_same_file(ck_path_folder(arena, path), ck_path_folder(arena, output)))
        return ck_error("%s cannot be both the output and the manifest", output);
    return old_manifest_check(path) && claim_named_manifest(conversion);
}

static bool write_manifest(struct conversion *conversion, json_t *manifest)
{
    struct ck_arena *arena = conversion->arena;
    const char *path = conversion->options.manifest;
    if (conversion->taken.count > 0)
        manifest_seal(manifest);
    struct ck_bytes text;
    conversion->has_manifest = json_render(arena, manifest, &text) &&
                               ck_make_folders(arena, ck_path_folder(arena, path)) &&
                               ck_replace_file(arena, path, text);
    return conversion->has_manifest;
}

static void say_summary(const struct conversion *conversion, const json_t *manifest)
{
    if (!*conversion->options.quiet)
        summary_print(conversion->arena,
                      &(struct link_summary){conversion->line.output, conversion->options.manifest, manifest,
                                             &conversion->inputs, conversion->taken,
                                             conversion->table.bytes.size,
                                             conversion->taken.count ? conversion->why_at_start : NULL});
}

/* Nothing can be moved, but the product may yet have fatbins for a manifest to pin. */
static bool link_as_given(struct conversion *conversion)
{
    struct ck_arena *arena = conversion->arena;
    const char *output = conversion->line.output;
    const struct ck_file_status before = ck_file_status(output);
    if (!child_run(arena, conversion->request->command, NULL, &conversion->status))
        return false;
    if (conversion->line.is_relocatable || ck_file_status(output).changed == before.changed)
        return true;
    old_manifest_remove_beside(arena, output);
    if (conversion->status != 0 || !product_has_wrappers(map_file(arena, output)))
        return true;
    json_t *manifest = json_owned(arena, json_object());
    const bool is_pinned = pin_foreign_code(arena, output, ck_path_name(output), manifest);
    if (is_pinned && summary_count_fatbins(manifest) == 0)
        return true;
    if (!is_pinned || !check_manifest_path(conversion) || !write_manifest(conversion, manifest)) {
        remove(output);
        return false;
    }
    say_summary(conversion, manifest);
    return true;
}

static void gather_fatbins(struct conversion *conversion)
{
    for (size_t i = 0; i < conversion->inputs.files.count; i++) {
        const host_objects objects = conversion->inputs.files.items[i]->objects;
        for (size_t j = 0; j < objects.count; j++) {
            if (objects.items[j]->fatbins.count == 0)
                continue;
            CK_PUSH(conversion->arena, conversion->objects) = objects.items[j];
            conversion->has_archives |= objects.items[j]->is_member;
            CK_EACH (const struct object_fatbin, fatbin, objects.items[j]->fatbins)
                CK_PUSH(conversion->arena, conversion->all) = fatbin;
        }
    }
}

static bool check_line(const struct conversion *conversion)
{
    const struct link_line *line = &conversion->line;
    for (size_t i = 0; i < line->wrapped.count; i++)
        if (ck_strings_have(wrapped_calls(), line->wrapped.items[i]))
            return ck_error(
                "the link has --wrap=%s, and cukiln must wrap that call itself: drop one of the two",
                line->wrapped.items[i]);
    for (size_t i = 0; i < conversion->inputs.files.count; i++) {
        const char *path = conversion->inputs.files.items[i]->path;
        if (ck_is_same_file(path, line->output))
            return ck_error("%s is an input of the link, so it cannot be the output", path);
    }
    return check_manifest_path(conversion);
}

static bool prepare(struct conversion *conversion)
{
    struct ck_arena *arena = conversion->arena;
    Elf64_Ehdr header;
    ck_elf_read_header(conversion->objects.items[0]->bytes, &header);
    conversion->why_at_start =
        *conversion->options.at_start ? NULL : find_unknown_call(arena, &conversion->inputs);
    conversion->runtime =
        (struct runtime_request){conversion->options.runtime, header.e_machine,
                                 .required_calls = find_required_calls(arena, &conversion->inputs),
                                 .at_start = *conversion->options.at_start || conversion->why_at_start};
    struct linker *linker = &conversion->linker;
    *linker = (struct linker){arena, &conversion->line, .inputs = &conversion->inputs};
    if (!check_line(conversion) || !runtime_check(arena, &conversion->runtime) ||
        !ck_make_temporary_folder(arena, &linker->folder))
        return false;
    linker->folder = ck_path_real(arena, linker->folder);
    names_give_areas(arena, conversion->objects);
    return linker_open(linker) && inputs_write_copies(arena, &conversion->inputs, linker->folder);
}

/* Links with a table of the fatbins that are thought to be taken. With none, it links the copies alone. */
static bool attempt(struct conversion *conversion)
{
    struct ck_arena *arena = conversion->arena;
    const char *folder =
        ck_format(arena, "%s/attempt-%zu", conversion->linker.folder, ++conversion->attempts);
    struct line_additions added = {0};
    if (conversion->taken.count > 0) {
        if (!link_table_build(arena, &conversion->options, conversion->taken, folder, &conversion->table))
            return false;
        conversion->runtime.table = conversion->table.bytes;
        if (!runtime_write(arena, &conversion->runtime, folder, &conversion->line, &added))
            return false;
    }
    /* As under the linker itself, a link that fails does not leave the last product to be taken for its own.
     */
    old_manifest_remove_beside(arena, conversion->line.output);
    unlink(conversion->line.output);
    return linker_run(&conversion->linker, added, &conversion->status);
}

/* GNU ld also wraps a call that one of a program's shared libraries makes with no symbol version, and then
 * refuses a hidden wrapper. The library itself is not changed, so nothing comes of showing them. */
static bool attempt_with_any_visibility(struct conversion *conversion)
{
    if (!attempt(conversion))
        return false;
    if (conversion->status == 0 || conversion->runtime.shows_wrappers ||
        !linker_has_said(&conversion->linker, "__wrap_"))
        return true;
    conversion->runtime.shows_wrappers = true;
    return attempt(conversion);
}

/* Afterwards the linker has failed, or has taken no fatbin, or has made the product. */
static bool link_what_is_taken(struct conversion *conversion)
{
    struct ck_arena *arena = conversion->arena;
    conversion->taken = conversion->has_archives
                            ? taken_recall(arena, &conversion->options, &conversion->line, conversion->all)
                            : conversion->all;
    for (int guesses = 1; attempt_with_any_visibility(conversion); guesses++) {
        if (conversion->status != 0)
            return true;
        const fatbin_list taken = taken_by_product(arena, conversion->all, conversion->linker.staged);
        const bool is_right = taken_equal(taken, conversion->taken);
        conversion->taken = taken;
        if (conversion->has_archives && !is_right)
            taken_remember(arena, &conversion->options, &conversion->line, taken);
        if (is_right || taken.count == 0)
            return true;
        if (guesses > 2)
            return ck_error("the linker takes other members of the archives each time that it runs");
    }
    return false;
}

/* The compiler driver and this process outlive a `cukiln link` that is killed. */
static bool is_still_wanted(const struct conversion *conversion)
{
    const char *path = conversion->request->shared_folder;
    const int lock = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    const bool is_held = lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0;
    if (lock >= 0)
        close(lock);
    return ((!path || is_held) && !child_is_interrupted()) || ck_error("interrupted");
}

/* The product comes last, so wherever it is, its manifest is too. */
static bool finish(struct conversion *conversion)
{
    const char *output = conversion->line.output;
    const char *staged = conversion->linker.staged;
    json_t *manifest = conversion->table.manifest;
    if (!pin_foreign_code(conversion->arena, staged, ck_path_name(output), manifest) ||
        !is_still_wanted(conversion) || !write_manifest(conversion, manifest))
        return false;
    if (rename(staged, output) != 0) {
        ck_error("cannot write %s: %s", output, strerror(errno));
        unlink(conversion->options.manifest);
        return false;
    }
    say_summary(conversion, manifest);
    return true;
}

static bool convert(struct conversion *conversion)
{
    struct ck_arena *arena = conversion->arena;
    const struct link_line *line = &conversion->line;
    const enum ck_file_kind kind = ck_file_status(line->output).kind;
    if (!line->is_relocatable && (kind == CK_FILE_ABSENT || kind == CK_FILE_REGULAR)) {
        conversion->inputs = inputs_read(arena, line);
        gather_fatbins(conversion);
    }
    if (conversion->all.count == 0)
        return link_as_given(conversion);
    if (!prepare(conversion) || !link_what_is_taken(conversion))
        return false;
    if (conversion->status == 0 && conversion->taken.count == 0)
        return link_as_given(conversion);
    return linker_report(&conversion->linker) && (conversion->status != 0 || finish(conversion));
}

bool link_convert(struct ck_arena *arena, const struct conversion_request *request,
                  struct conversion_result *result)
{
    struct ck_arena *own = ck_subarena(arena);
    ck_hold_signals(own);
    struct conversion conversion = {own, request, request->options, .line = line_read(own, request->command)};
    struct link_request *options = &conversion.options;
    if (!*options->name)
        options->name = names_for_table(own, conversion.line.output);
    if (!*options->manifest)
        options->manifest = ck_format(own, "%s" MANIFEST_SUFFIX, conversion.line.output);
    const bool converted = convert(&conversion);
    *result = (struct conversion_result){conversion.status, conversion.has_manifest};
    ck_arena_free(own);
    return converted;
}
