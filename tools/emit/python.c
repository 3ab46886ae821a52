/* NAME.py describes a table to the package cukiln_runtime. Its methods are never called: they hold the names
 * and types that help() and a type checker show. */
#include "emit/bindings.h"

#include "code/declarations.h"
#include "emit/code.h"
#include "syntax/source.h"
#include "syntax/symbol.h"

#include <string.h>

#define KEYWORDS                                                                                           \
    "False None True and as assert async await break class continue def del elif else except finally for " \
    "from global if import in is lambda nonlocal not or pass raise return try while with yield "

/* After the keywords come the attributes of the base classes, and the names that a class's body uses. */
static const char reserved_members[] = KEYWORDS "load loaded _cukiln _runtime _Integer _Real bool object";
static const char reserved_areas[] = KEYWORDS "close report _cukiln _runtime";
static const char reserved_parameters[] = KEYWORDS "self";

static const char PREAMBLE[] =
    "from __future__ import annotations\n\n"
    "import os as _os\n\n"
    "import cukiln_runtime as _runtime\n\n"
    "TYPE_CHECKING = False  # importing typing would take longer than all the rest\n"
    "if TYPE_CHECKING:\n"
    "    from typing import SupportsFloat as _Real\n"
    "    from typing import SupportsIndex as _Integer\n\n"
    "__all__ = [\"DIGEST\", \"PATH\", \"Table\", \"table\"]\n\n";

static const char *quoted(struct ck_arena *arena, const char *text)
{
    return ck_format(arena, "\"%s\"", ck_replace(arena, ck_replace(arena, text, "\\", "\\\\"), "\"", "\\\""));
}

/* Python would give a name that starts with two underscores another, inside a class. */
static const char *attribute(struct ck_arena *arena, const char *reserved, const char *name)
{
    return ck_starts_with(name, "__") ? NULL : binding_name(arena, reserved, name);
}

static const char *annotation(const struct host_type *type)
{
    if (type->is_pointer)
        return "_runtime.Pointer";
    if (!type->builtin)
        return type->size == 2 || type->size == 0 ? "_Real | _runtime.Bytes" : "_runtime.Bytes";
    if (strcmp(type->builtin, "float") == 0 || strcmp(type->builtin, "double") == 0)
        return "_Real";
    return strcmp(type->builtin, "bool") == 0 ? "bool" : "_Integer";
}

/* Where the table has no type, as for PTX, any 8 bytes may be an address. */
static const char *annotation_in(struct ck_arena *arena, const struct ck_kernel *kernel, size_t position,
                                 const struct host_type *type)
{
    const bool may_be_address = !kernel->layout.items[position].type && !type->is_pointer &&
                                type->size == 8 && strcmp(annotation(type), "_Real") != 0;
    return may_be_address ? ck_format(arena, "%s | _runtime.Pointer", annotation(type)) : annotation(type);
}

static void print_method(struct ck_text *text, const char *name, prototype parameters, ck_strings annotations)
{
    binding_name_parameters(text->owner, reserved_parameters, parameters);
    ck_print(text, ")\n    def %s(self", name);
    for (size_t i = 0; i < annotations.count; i++)
        ck_print(text, ", %s: %s", parameters.items[i].name, annotations.items[i]);
    ck_print(text, ") -> None: ...\n");
}

/* The table's own, but for an enum's integer and for what PTX declares. */
static const char *declared_type(const struct ck_kernel *kernel, size_t position,
                                 const struct host_type *type)
{
    const char *own = kernel->layout.items[position].type;
    if (type->builtin && !type->is_pointer)
        return type->builtin;
    return own ? own : "";
}

static void print_kernel(struct ck_text *text, const struct area_handles *area,
                         const struct kernel_handle *handle)
{
    struct ck_arena *arena = text->owner;
    const struct ck_kernel *kernel = handle->kernel;
    const char *name = attribute(arena, reserved_members, handle->name);
    prototype parameters;
    if (!name || !binding_prototype(arena, area, CK_STRINGS(kernel->name), &parameters))
        return;
    ck_strings annotations = {0};
    ck_print(text, "\n    @_runtime.kernel(%s", quoted(arena, kernel->name));
    for (size_t i = 0; i < parameters.count; i++) {
        ck_print(text, ", %s", quoted(arena, declared_type(kernel, i, &parameters.items[i].type)));
        ck_strings_add(arena, &annotations, annotation_in(arena, kernel, i, &parameters.items[i].type));
    }
    print_method(text, name, parameters, annotations);
}

static const char *literal(struct ck_arena *arena, const struct family_axis *axis,
                           const struct family_value *value)
{
    if (axis->kind == AXIS_BOOLEAN)
        return strcmp(value->text, "true") == 0 ? "True" : "False";
    return axis->kind == AXIS_INTEGER ? value->text : quoted(arena, value->label);
}

/* The values that choose this member, each with a comma after it. */
static const char *values_of(struct ck_arena *arena, const struct family *family, size_t member)
{
    const char *values = "";
    for (size_t i = family->axes.count; i-- > 0;) {
        const struct family_axis *axis = &family->axes.items[i];
        const struct family_value *value = &axis->values.items[member % axis->values.count];
        values = ck_format(arena, "%s,%s%s", literal(arena, axis, value), *values ? " " : "", values);
        member /= axis->values.count;
    }
    return values;
}

static void print_family(struct ck_text *text, const struct area_handles *area, const struct family *family)
{
    struct ck_arena *arena = text->owner;
    const char *name = attribute(arena, reserved_members, family->name);
    if (!name)
        return;
    ck_print(text, "\n    @_runtime.family((");
    CK_EACH (const struct family_axis, axis, family->axes)
        ck_print(text, "%s\"%s\",", axis == family->axes.items ? "" : " ", axis->name);
    ck_print(text, "), {\n");
    for (size_t i = 0; i < family->members.count; i++)
        ck_print(text, "        (%s): \"%s\",\n", values_of(arena, family, i),
                 binding_name(arena, reserved_members, family->members.items[i]));
    ck_print(text, "    }");
    prototype parameters;
    if (!binding_prototype(arena, area, family->members, &parameters)) {
        ck_print(text, ")\n    def %s(self, *arguments: object, **named: object) -> None: ...\n", name);
        return;
    }
    ck_strings annotations = {0};
    CK_EACH (const struct prototype_parameter, parameter, parameters) {
        const bool is_known = parameter->type.is_pointer || parameter->type.builtin;
        ck_strings_add(arena, &annotations, is_known ? annotation(&parameter->type) : "object");
    }
    print_method(text, name, parameters, annotations);
}

/* ns::gain is ns_gain, unless that could mean something else too. */
static void print_variables(struct ck_text *text, const struct area_handles *area)
{
    struct ck_arena *arena = text->owner;
    json_t *meanings = json_owned(arena, json_object());
    CK_EACH (const struct ck_global, global, area->area->index.globals) {
        const char *plain = ck_replace(arena, ck_without_hidden_scopes(arena, global->name), "::", "_");
        const char *name = ck_is_identifier(plain) ? attribute(arena, reserved_members, plain) : NULL;
        if (!name)
            continue;
        const bool is_free =
            !json_object_get(meanings, name) || !strcmp(json_text(meanings, name), global->name);
        json_object_set_new(meanings, name, is_free ? json_string(global->name) : json_null());
    }
    CK_EACH (const struct kernel_handle, handle, area->kernels)
        json_object_del(meanings, binding_name(arena, reserved_members, handle->name));
    CK_EACH (const struct family, family, area->area->spec->families)
        json_object_del(meanings, binding_name(arena, reserved_members, family->name));
    const char *name;
    const json_t *meaning;
    json_object_foreach (meanings, name, meaning)
        if (json_is_string(meaning))
            ck_print(text, "\n    %s = _runtime.variable(%s)\n", name,
                     quoted(arena, json_string_value(meaning)));
}

static void print_area(struct ck_text *text, const struct area_handles *area)
{
    const char *name = area->area->index.name;
    ck_print(text, "\n\nclass _Area_%s(_runtime.Area):\n    \"\"\"The area %s.\"\"\"\n", name, name);
    CK_EACH (const struct kernel_handle, handle, area->kernels)
        print_kernel(text, area, handle);
    CK_EACH (const struct family, family, area->area->spec->families)
        print_family(text, area, family);
    print_variables(text, area);
}

bool emit_python(struct ck_arena *arena, const struct table_handles *handles, const struct ck_table *table,
                 struct ck_bytes *bytes)
{
    if (!binding_check_names(arena, reserved_members, handles) ||
        !binding_check_names(arena, reserved_areas, handles))
        return false;
    struct ck_text text = ck_text(arena);
    ck_print(&text,
             PYTHON_BANNER
             "\"\"\"The CUDA kernels of %s.cukiln: table.AREA.KERNEL[grid, block](arguments).\"\"\"\n\n"
             "%sDIGEST = \"%s\"\n"
             "PATH = _os.path.join(_os.path.dirname(_os.path.abspath(__file__)), \"%s.cukiln\")\n",
             table->name, PREAMBLE, ck_hex(table->digest).text, table->name);
    CK_EACH (const struct area_handles, area, handles->areas)
        print_area(&text, area);
    ck_print(&text, "\n\nclass Table(_runtime.Table):\n"
                    "    \"\"\"Table(PATH, DIGEST, ...) opens the table with other options.\"\"\"\n\n");
    CK_EACH (const struct ck_area, area, table->areas) {
        const char *name = attribute(arena, reserved_areas, area->name);
        if (name)
            ck_print(&text, "    %s = _runtime.area(\"%s\", _Area_%s)\n", name, area->name, area->name);
    }
    ck_print(&text, "\n\ntable = Table(PATH, DIGEST)\n");
    *bytes = ck_text_bytes(&text);
    return true;
}
