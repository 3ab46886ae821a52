#include "emit/launch_header.h"

#include <cukiln/launch.h>

#include "emit/code.h"
#include "emit/prototype.h"

#include <ctype.h>
#include <string.h>

#define FUNCTION_START "CUKILN_MUST_CHECK static inline cukiln_status "
#define FIRST_PARAMETERS "cukiln_runtime *runtime, const cukiln_launch_config *config"

struct writer {
    struct ck_arena *arena;
    const struct table_handles *handles;
    const struct area_handles *area;
    enum language language;
    struct ck_text text;
    ck_strings *parameter_names; /* of the whole file */
    ck_strings size_checks;
};

static const char *in_lower_case(struct ck_arena *arena, const char *identifier)
{
    char *name = ck_copy(arena, identifier, strlen(identifier));
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

/* Adds the index's kernels of this name, which are several where its tiers differ. */
static void add_kernels_named(const struct writer *writer, const char *name, ck_kernels *kernels)
{
    const struct ck_area *index = &writer->area->area->index;
    const struct ck_kernel *end = index->kernels.items + index->kernels.count;
    for (const struct ck_kernel *kernel = ck_area_find_kernel(index, name, UINT64_MAX);
         kernel && kernel < end && strcmp(kernel->name, name) == 0; kernel++)
        CK_PUSH(writer->arena, *kernels) = *kernel;
}

static const json_t *declared_types(const struct writer *writer)
{
    const struct host_headers *host = writer->area->area->host;
    return host ? host->types[writer->language] : NULL;
}

/* Settles the names, and notes what the file must do around a function with these parameters. */
static void prepare(struct writer *writer, prototype parameters)
{
    struct ck_arena *arena = writer->arena;
    prototype_settle_names(arena, writer->handles, parameters);
    CK_EACH (const struct prototype_parameter, parameter, parameters) {
        const struct host_type *type = &parameter->type;
        ck_strings_add(arena, writer->parameter_names, parameter->name);
        if (!type->is_from_header)
            continue;
        const char *name = ck_copy(arena, type->before, strlen(type->before) - strlen(" "));
        ck_strings_add(
            arena, &writer->size_checks,
            ck_format(arena, "CUKILN_ASSERT_(sizeof(%s) == %zu, \"it has another size in the kernels\");\n",
                      name, type->size));
    }
}

static void print_launch(struct writer *writer, const char *kernel, prototype parameters)
{
    struct ck_text *text = &writer->text;
    if (parameters.count == 0) {
        ck_print(text, "    return cukiln_launch(runtime, %s, config, CUKILN_NO_ARGUMENTS_, 0);\n}\n",
                 kernel);
        return;
    }
    ck_print(text, "    cukiln_argument arguments[%zu];\n", parameters.count);
    ck_print(text, "    return cukiln_launch_each_(runtime, %s, config, arguments, L\"", kernel);
    CK_EACH (const struct prototype_parameter, parameter, parameters)
        ck_print(text, "\\x%zx", parameter->type.before ? parameter->type.size : CUKILN_OWN_SIZE_);
    ck_print(text, "\"");
    CK_EACH (const struct prototype_parameter, parameter, parameters)
        ck_print(text, ", &%s", parameter->name);
    ck_print(text, ");\n}\n");
}

static void print_kernel(struct writer *writer, const struct kernel_handle *handle)
{
    ck_kernels kernels = {0};
    prototype parameters;
    add_kernels_named(writer, handle->kernel->name, &kernels);
    prototype_of(writer->arena, kernels, declared_types(writer), &parameters);
    prepare(writer, parameters);
    ck_print(&writer->text, "\n" FUNCTION_START "%s(" FIRST_PARAMETERS,
             in_lower_case(writer->arena, handle->identifier));
    prototype_print(&writer->text, parameters);
    ck_print(&writer->text, ")\n{\n");
    print_launch(writer, handle->identifier, parameters);
}

/* Gives the parameter that chooses among the variable's values, having declared any type that it needs. */
static struct prototype_parameter declare_variable(struct writer *writer, const struct family *family,
                                                   const struct family_variable *variable)
{
    struct ck_arena *arena = writer->arena;
    const char *type = variable->kind == VARIABLE_BOOLEAN ? "bool" : "int32_t";
    if (variable->kind == VARIABLE_LABELLED) {
        const char *identifier = family_variable_identifier(arena, writer->area, family, variable);
        type = in_lower_case(arena, identifier);
        ck_print(&writer->text, "\ntypedef enum %s {", type);
        CK_EACH (const struct family_value, value, variable->values)
            ck_print(&writer->text, "%s\n    %s", value == variable->values.items ? "" : ",",
                     family_value_identifier(arena, identifier, value));
        ck_print(&writer->text, "\n} %s;\n", type);
    }
    return (struct prototype_parameter){{ck_format(arena, "%s ", type), .after = ""}, variable->name};
}

/* Prints the statement that moves `cukiln_member` on to the value of the parameter `name`. */
static void print_choice(struct writer *writer, const struct family *family,
                         const struct family_variable *variable, const char *name)
{
    struct ck_arena *arena = writer->arena;
    const char *type = family_variable_identifier(arena, writer->area, family, variable);
    ck_strings constants = {0};
    ck_print(&writer->text, "    cukiln_member *= %zu;\n", variable->values.count);
    CK_EACH (const struct family_value, value, variable->values) {
        const char *constant =
            variable->kind == VARIABLE_LABELLED ? family_value_identifier(arena, type, value) : value->text;
        ck_print(&writer->text, "    %sif (%s == %s)\n        cukiln_member += %zu;\n",
                 constants.count ? "else " : "", name, constant, constants.count);
        ck_strings_add(arena, &constants, variable->kind == VARIABLE_LABELLED ? value->label : constant);
    }
    ck_print(&writer->text,
             "    else\n        return cukiln_fail(CUKILN_ERROR_NOT_FOUND, \"family \\\"%s\\\" of area "
             "\\\"%s\\\" has "
             "no kernel whose %s is %%d; it has %s\", %s);\n",
             family->name, writer->area->area->index.name, variable->name,
             ck_strings_join(arena, constants, ", "), name);
}

static void print_chooser(struct writer *writer, const struct family *family, prototype choices)
{
    struct ck_arena *arena = writer->arena;
    struct ck_text *text = &writer->text;
    struct ck_text list = ck_text(arena);
    prototype_print(&list, choices);
    ck_print(text, "\n" FUNCTION_START "%s(%s, cukiln_kernel *kernel)\n{\n",
             in_lower_case(arena, family_chooser_identifier(arena, writer->area, family)),
             list.data + strlen(", "));
    ck_print(text, "    static const cukiln_kernel cukiln_members[] = {\n");
    for (size_t i = 0; i < family->members.count; i++)
        ck_print(text, "        CUKILN_INIT(%s),\n",
                 identifier_in(arena, writer->area, family->members.items[i]));
    ck_print(text, "    };\n    size_t cukiln_member = 0;\n");
    const struct family_variable *variable = family->variables.items;
    CK_EACH (const struct prototype_parameter, choice, choices)
        print_choice(writer, family, variable++, choice->name);
    ck_print(text, "    *kernel = cukiln_members[cukiln_member];\n    return CUKILN_OK;\n}\n");
}

/* If its kernels differ in their number of parameters, a family has only the function that gives a handle. */
static void print_family(struct writer *writer, const struct family *family)
{
    struct ck_arena *arena = writer->arena;
    prototype all = {0};
    CK_EACH (const struct family_variable, variable, family->variables) {
        const struct prototype_parameter choice = declare_variable(writer, family, variable);
        CK_PUSH(arena, all) = choice;
    }
    ck_kernels members = {0};
    for (size_t i = 0; i < family->members.count; i++)
        add_kernels_named(writer, family->members.items[i], &members);
    const size_t choice_count = all.count;
    prototype common;
    const bool can_launch = prototype_of(arena, members, declared_types(writer), &common);
    for (size_t i = 0; can_launch && i < common.count; i++)
        CK_PUSH(arena, all) = common.items[i];
    prepare(writer, all);
    const prototype choices = {all.items, choice_count, 0};
    print_chooser(writer, family, choices);
    if (!can_launch)
        return;

    struct ck_text *text = &writer->text;
    ck_print(text, "\n" FUNCTION_START "%s(" FIRST_PARAMETERS,
             in_lower_case(arena, identifier_in(arena, writer->area, family->name)));
    prototype_print(text, all);
    ck_print(text, ")\n{\n    cukiln_kernel kernel = {0, 0, 0};\n    const cukiln_status cukiln_chosen = %s(",
             in_lower_case(arena, family_chooser_identifier(arena, writer->area, family)));
    CK_EACH (const struct prototype_parameter, choice, choices)
        ck_print(text, "%s, ", choice->name);
    ck_print(text, "&kernel);\n    if (cukiln_chosen != CUKILN_OK)\n        return cukiln_chosen;\n");
    print_launch(writer, "kernel", (prototype){all.items + choices.count, common.count, 0});
}

static const char *area_text(struct writer writer, enum language language)
{
    writer.language = language;
    writer.text = ck_text(writer.arena);
    CK_EACH (const struct kernel_handle, handle, writer.area->kernels)
        print_kernel(&writer, handle);
    CK_EACH (const struct family, family, writer.area->area->spec->families)
        print_family(&writer, family);
    ck_strings_sort(&writer.size_checks);
    return ck_format(writer.arena, "%s%s%s", writer.size_checks.count ? "\n" : "",
                     ck_strings_join(writer.arena, writer.size_checks, ""), ck_text_bytes(&writer.text).data);
}

/* The two languages differ where a host header declares a type for only one. */
static void print_area(struct ck_text *text, const struct table_handles *handles,
                       const struct area_handles *area, ck_strings *parameter_names)
{
    const struct writer writer = {text->owner, handles, area, .parameter_names = parameter_names};
    const char *in_c = area_text(writer, LANGUAGE_C);
    const char *in_cxx = area->area->host ? area_text(writer, LANGUAGE_CXX) : in_c;
    if (strcmp(in_c, in_cxx) == 0)
        ck_print(text, "%s", in_c);
    else
        ck_print(text, "\n#ifdef __cplusplus\n%s\n#else\n%s\n#endif\n", in_cxx, in_c);
}

static void print_includes(struct ck_text *text, const struct table_handles *handles)
{
    ck_strings printed = {0};
    CK_EACH (const struct area_handles, area, handles->areas) {
        const struct host_headers *host = area->area->host;
        if (!host || ck_strings_have(printed, host->includes))
            continue;
        ck_strings_add(text->owner, &printed, host->includes);
        ck_print(text, host->types[LANGUAGE_C] ? "\n%s" : "\n#ifdef __cplusplus\n%s#endif\n", host->includes);
    }
}

struct ck_bytes emit_launch_header(struct ck_arena *arena, const struct table_handles *handles)
{
    struct ck_text functions = ck_text(arena);
    ck_strings names = {0};
    CK_EACH (const struct area_handles, area, handles->areas)
        print_area(&functions, handles, area, &names);
    ck_strings_sort(&names);

    struct ck_text text = ck_text(arena);
    ck_print(&text,
             GENERATED_BANNER "#ifndef " LAUNCH_HEADER_GUARD "%s\n#define " LAUNCH_HEADER_GUARD "%s\n\n"
                              "#include \"%s.h\"\n\n#include <cukiln/launch.h>\n",
             handles->table, handles->table, handles->table);
    print_includes(&text, handles);
    ck_print(&text, "\n/* The program may have a variable or a macro with a parameter's name. */\n"
                    "#ifdef __GNUC__\n#pragma GCC diagnostic push\n"
                    "#pragma GCC diagnostic ignored \"-Wshadow\"\n#endif\n");
    for (size_t i = 0; i < names.count; i++)
        ck_print(&text, "#pragma push_macro(\"%s\")\n#undef %s\n", names.items[i], names.items[i]);
    ck_print(&text, "%s\n", ck_text_bytes(&functions).data);
    for (size_t i = 0; i < names.count; i++)
        ck_print(&text, "#pragma pop_macro(\"%s\")\n", names.items[i]);
    ck_print(&text, "#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif\n\n#endif\n");
    return ck_text_bytes(&text);
}
