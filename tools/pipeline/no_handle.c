#include "pipeline/no_handle.h"

#include "syntax/symbol.h"

#include <string.h>

enum {
    MOST_EXAMPLES = 3,
    LONGEST_EXAMPLE = 120
};

/* CUB defines this kernel in every source that includes it. */
static bool is_placeholder(const char *name)
{
    return ck_starts_with(name, "cub::") && strstr(name, "EmptyKernel<");
}

/* No other code can spell a lambda's type or a local one, and only a library's own host code knows how to
 * launch its kernels. In a demangled name, a local type follows its function's parameters. */
static bool needs_host_code(const char *name)
{
    return strstr(name, ")::") || strstr(name, "{lambda") || strstr(name, "{unnamed type") ||
           strstr(name, "__nv_dl_wrapper_t") || strstr(name, "__nv_hdl_wrapper_t") ||
           ck_starts_with_any(name, "cub:: thrust::");
}

/* Adds each of the area's template instances that has no handle to one of the lists. A long title is cut to
 * its template's name. */
static void sort_instances(struct ck_arena *arena, const struct area_handles *area, ck_strings *nameable,
                           ck_strings *unreachable)
{
    json_t *seen = json_owned(arena, json_object());
    CK_EACH (const struct kernel_handle, handle, area->kernels)
        json_object_set_new_nocheck(seen, ck_without_hidden_scopes(arena, handle->kernel->signature),
                                    json_true());
    CK_EACH (const struct ck_kernel, kernel, area->area->index.kernels) {
        const char *title = ck_without_hidden_scopes(arena, kernel->signature); /* those differ by tier */
        const char *name = ck_copy(arena, title, ck_length_before_parameters(title));
        if (!ck_ends_with(name, ">") || is_placeholder(name) || json_object_get(seen, title))
            continue;
        json_object_set_new_nocheck(seen, title, json_true());
        if (strlen(title) > LONGEST_EXAMPLE)
            title = ck_format(arena, "%s<...>", ck_without_scopes(ck_symbol_family(arena, kernel->symbol)));
        ck_strings_add(arena, needs_host_code(name) ? unreachable : nameable, title);
    }
}

static const char *examples(struct ck_arena *arena, ck_strings titles)
{
    ck_strings_sort(&titles);
    if (titles.count <= MOST_EXAMPLES)
        return ck_strings_join(arena, titles, ", ");
    return ck_format(arena, "%s and %zu more",
                     ck_strings_join(arena, (ck_strings){titles.items, MOST_EXAMPLES, 0}, ", "),
                     titles.count - MOST_EXAMPLES);
}

void note_kernels_without_handles(struct ck_arena *arena, const struct messages *messages,
                                  const struct table_handles *handles)
{
    for (size_t i = 0; i < handles->notes.count; i++)
        messages_say(messages, REMARK_NOTE, "%s", handles->notes.items[i]);
    ck_strings nameable = {0};
    ck_strings unreachable = {0};
    CK_EACH (const struct area_handles, area, handles->areas)
        sort_instances(arena, area, &nameable, &unreachable);
    if (nameable.count > 0)
        messages_say(
            messages, REMARK_NOTE,
            "%s.h names no kernel for %s: use \"instantiate\" to give a template's instance a handle, or "
            "look it up by name",
            handles->table, examples(arena, nameable));
    if (unreachable.count > 0)
        messages_say(
            messages, REMARK_NOTE,
            "nothing can launch %s: only the source's host code could, and a table does not keep that. To "
            "keep it, compile the source with nvcc, and use cukiln link",
            examples(arena, unreachable));
}
