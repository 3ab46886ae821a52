#include "emit/launch_header.h"

#include <cukiln/launch.h>

#include "code/kernels.h"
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
    struct ck_text text; /* of one function, or one family, in one language */

    /* These are for the whole file. */
    struct ck_text functions;
    struct ck_text c_macros; /* one for each function that has arguments to check */
    ck_strings parameter_names;
    struct type_names type_names;
};

static host_declarations declared_types(const struct writer *writer)
{
    const struct host_headers *host = writer->area->area->host;
    return host ? host->declared[writer->language] : (host_declarations){0};
}

/* Not yet spelt for the language. */
static prototype prototype_for_name(const struct writer *writer, const char *name)
{
    prototype parameters;
    prototype_of(writer->arena, ck_kernels_named(&writer->area->area->index, name), declared_types(writer),
                 &parameters);
    return parameters;
}

static void choose_names(struct writer *writer, prototype parameters)
{
    prototype_choose_names(writer->arena, writer->handles, parameters);
    CK_EACH (const struct prototype_parameter, parameter, parameters)
        ck_strings_add(writer->arena, &writer->parameter_names, parameter->name);
}

/* If C cannot pass one of these parameters, the function becomes a macro that says so where it is used. */
static bool refuse_in_c(struct writer *writer, const char *function, prototype parameters)
{
    CK_EACH (const struct prototype_parameter, parameter, parameters) {
        const struct host_declaration *declaration = parameter->type.declaration;
        if (!declaration || !declaration->differs_in_c)
            continue;
        ck_print(
            &writer->c_macros,
            "#define %s(...) CUKILN_REFUSE_(\"%s has another layout in the kernels, since an empty struct "
            "takes no room in C\")\n",
            function, declaration->spelling);
        return true;
    }
    return false;
}

static void make_strict_in_c(struct writer *writer, const char *function)
{
    if (writer->language == LANGUAGE_C)
        ck_print(&writer->c_macros, "#define %s(...) CUKILN_STRICT_(%s(__VA_ARGS__))\n", function, function);
}

static void print_head(struct writer *writer, const char *function, prototype parameters)
{
    ck_print(&writer->text, "\n" FUNCTION_START "%s(" FIRST_PARAMETERS, function);
    prototype_print(&writer->text, parameters);
    ck_print(&writer->text, ")\n{\n");
    if (parameters.count > 0)
        make_strict_in_c(writer, function);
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
    CK_EACH (const struct prototype_parameter, parameter, parameters)
        if (parameter->passing == PASS_ZERO)
            ck_print(text, "    (void)%s;\n", parameter->name);
    ck_print(text, "    return cukiln_launch_each_(runtime, %s, config, arguments, L\"", kernel);
    CK_EACH (const struct prototype_parameter, parameter, parameters) {
        const bool has_own_size = parameter->passing == PASS_ARGUMENT || parameter->passing == PASS_ONE_OF;
        ck_print(text, "\\x%zx", has_own_size ? CUKILN_OWN_SIZE_ : parameter->type.size);
    }
    ck_print(text, "\"");
    CK_EACH (const struct prototype_parameter, parameter, parameters) {
        if (parameter->passing == PASS_ZERO)
            ck_print(text, ", \"\"");
        else if (parameter->passing == PASS_ONE_OF)
            ck_print(text, ", &cukiln_converted_%s", parameter->name);
        else if (parameter->type.declaration && !parameter->type.is_pointer &&
                 writer->language == LANGUAGE_CXX)
            ck_print(text, ", CUKILN_ADDRESS_(%s)", parameter->name);
        else
            ck_print(text, ", &%s", parameter->name);
    }
    ck_print(text, ");\n}\n");
}

static void print_kernel(struct writer *writer, const struct kernel_handle *handle)
{
    const char *function = ck_in_case(writer->arena, handle->identifier, tolower);
    const prototype parameters = prototype_for_name(writer, handle->kernel->name);
    if (refuse_in_c(writer, function, parameters))
        return;
    prototype_spell(writer->arena, writer->language, &writer->type_names, parameters);
    choose_names(writer, parameters);
    print_head(writer, function, parameters);
    print_launch(writer, handle->identifier, parameters);
}

/* Gives the parameter that chooses among the axis's values, having declared any type that it needs. */
static struct prototype_parameter declare_axis(struct writer *writer, const struct family *family,
                                               const struct family_axis *axis)
{
    struct ck_arena *arena = writer->arena;
    const char *type = axis->kind == AXIS_BOOLEAN ? "bool" : "int32_t";
    if (axis->kind == AXIS_LABELLED) {
        const char *identifier = family_axis_identifier(arena, writer->area, family, axis);
        type = ck_in_case(arena, identifier, tolower);
        ck_print(&writer->text, "\ntypedef enum %s {", type);
        CK_EACH (const struct family_value, value, axis->values)
            ck_print(&writer->text, "%s\n    %s", value == axis->values.items ? "" : ",",
                     family_value_identifier(arena, identifier, value));
        ck_print(&writer->text, "\n} %s;\n", type);
    }
    return (struct prototype_parameter){{ck_format(arena, "%s ", type), .after = ""}, .name = axis->name};
}

/* Prints the statement that moves `cukiln_member` on to the value of the parameter `name`. */
static void print_choice(struct writer *writer, const struct family *family, const struct family_axis *axis,
                         const char *name)
{
    struct ck_arena *arena = writer->arena;
    const char *type = family_axis_identifier(arena, writer->area, family, axis);
    ck_strings constants = {0};
    ck_print(&writer->text, "    cukiln_member *= %zu;\n", axis->values.count);
    CK_EACH (const struct family_value, value, axis->values) {
        const char *constant =
            axis->kind == AXIS_LABELLED ? family_value_identifier(arena, type, value) : value->text;
        ck_print(&writer->text, "    %sif (%s == %s)\n        cukiln_member += %zu;\n",
                 constants.count ? "else " : "", name, constant, constants.count);
        ck_strings_add(arena, &constants, axis->kind == AXIS_LABELLED ? value->label : constant);
    }
    ck_print(&writer->text,
             "    else\n        return cukiln_fail(CUKILN_ERROR_NOT_FOUND, \"family \\\"%s\\\" of area "
             "\\\"%s\\\" has "
             "no kernel whose %s is %%d; it has %s\", %s);\n",
             family->name, writer->area->area->index.name, axis->name,
             ck_strings_join(arena, constants, ", "), name);
}

/* Prints the statements that leave the chosen kernel in cukiln_members[cukiln_member]. */
static void print_choices(struct writer *writer, const struct family *family, prototype choices)
{
    struct ck_text *text = &writer->text;
    ck_print(text, "    static const cukiln_kernel cukiln_members[] = {\n");
    for (size_t i = 0; i < family->members.count; i++)
        ck_print(text, "        CUKILN_INIT(%s),\n",
                 identifier_in(writer->arena, writer->area, family->members.items[i]));
    ck_print(text, "    };\n    size_t cukiln_member = 0;\n");
    const struct family_axis *axis = family->axes.items;
    CK_EACH (const struct prototype_parameter, choice, choices)
        print_choice(writer, family, axis++, choice->name);
}

static void print_chooser(struct writer *writer, const struct family *family, prototype choices)
{
    struct ck_arena *arena = writer->arena;
    const char *function = ck_in_case(arena, family_chooser_identifier(arena, writer->area, family), tolower);
    struct ck_text list = ck_text(arena);
    prototype_print(&list, choices);
    ck_print(&writer->text, "\n" FUNCTION_START "%s(%s, cukiln_kernel *kernel)\n{\n", function,
             list.data + strlen(", "));
    make_strict_in_c(writer, function);
    print_choices(writer, family, choices);
    ck_print(&writer->text, "    *kernel = cukiln_members[cukiln_member];\n    return CUKILN_OK;\n}\n");
}

static void print_conversion(struct writer *writer, const struct family *family,
                             const struct prototype_parameter *parameter)
{
    const char *name = parameter->name;
    ck_print(&writer->text,
             "    static const unsigned cukiln_place_of_%s[] = {%s};\n"
             "    const cukiln_argument cukiln_converted_%s = %s.as(cukiln_place_of_%s[cukiln_member]);\n"
             "    if (!cukiln_converted_%s.value)\n"
             "        return cukiln_fail(CUKILN_ERROR_KERNEL_ARGUMENTS, \"the chosen kernel of family "
             "\\\"%s\\\" of "
             "area \\\"%s\\\" takes another type for %s\");\n",
             name, ck_strings_join(writer->arena, parameter->places, ", "), name, name, name, name,
             family->name, writer->area->area->index.name, name);
}

/* False if the family has no function that launches: its kernels differ in their number of parameters, or C
 * cannot call one of them. */
static bool family_prototype(struct writer *writer, const struct family *family, const char *function,
                             prototype *parameters)
{
    struct ck_arena *arena = writer->arena;
    prototype *members = ck_alloc(arena, family->members.count, sizeof *members);
    ck_kernels kernels = {0};
    for (size_t i = 0; i < family->members.count; i++) {
        members[i] = prototype_for_name(writer, family->members.items[i]);
        if (members[i].count != members->count || refuse_in_c(writer, function, members[i]))
            return false;
        prototype_spell(arena, writer->language, &writer->type_names, members[i]);
        const ck_kernels versions = ck_kernels_named(&writer->area->area->index, family->members.items[i]);
        CK_EXTEND(arena, kernels, versions);
    }
    if (writer->language == LANGUAGE_CXX) {
        *parameters = prototype_for_any(arena, members, family->members.count, &writer->type_names);
    } else {
        prototype_of(arena, kernels, declared_types(writer), parameters);
        prototype_spell(arena, writer->language, &writer->type_names, *parameters);
    }
    return true;
}

static void print_family(struct writer *writer, const struct family *family)
{
    struct ck_arena *arena = writer->arena;
    const char *function = ck_in_case(arena, identifier_in(arena, writer->area, family->name), tolower);
    prototype all = {0};
    CK_EACH (const struct family_axis, axis, family->axes) {
        const struct prototype_parameter choice = declare_axis(writer, family, axis);
        CK_PUSH(arena, all) = choice;
    }
    prototype arguments = {0};
    const bool can_launch = family_prototype(writer, family, function, &arguments);
    CK_EXTEND(arena, all, arguments);
    choose_names(writer, all);
    const prototype choices = {all.items, family->axes.count, 0};
    arguments = (prototype){all.items + choices.count, arguments.count, 0};
    print_chooser(writer, family, choices);
    if (!can_launch)
        return;
    print_head(writer, function, all);
    print_choices(writer, family, choices);
    CK_EACH (const struct prototype_parameter, argument, arguments)
        if (argument->passing == PASS_ONE_OF)
            print_conversion(writer, family, argument);
    print_launch(writer, "cukiln_members[cukiln_member]", arguments);
}

static void print_for_each_language(struct ck_text *text, const char *const in[LANGUAGE_COUNT])
{
    if (strcmp(in[LANGUAGE_C], in[LANGUAGE_CXX]) == 0)
        ck_print(text, "%s", in[LANGUAGE_C]);
    else
        ck_print(text, "\n#ifdef __cplusplus%s#else%s#endif\n", *in[LANGUAGE_CXX] ? in[LANGUAGE_CXX] : "\n",
                 *in[LANGUAGE_C] ? in[LANGUAGE_C] : "\n");
}

/* One of `kernel` and `family` is NULL. */
static void print_in_both_languages(struct writer *writer, const struct kernel_handle *kernel,
                                    const struct family *family)
{
    const char *texts[LANGUAGE_COUNT];
    for (writer->language = 0; writer->language < LANGUAGE_COUNT; writer->language++) {
        writer->text = ck_text(writer->arena);
        if (kernel)
            print_kernel(writer, kernel);
        else
            print_family(writer, family);
        texts[writer->language] = ck_text_bytes(&writer->text).data;
    }
    print_for_each_language(&writer->functions, texts);
}

static void print_area(struct writer *writer, const struct area_handles *area)
{
    writer->area = area;
    CK_EACH (const struct kernel_handle, handle, area->kernels)
        print_in_both_languages(writer, handle, NULL);
    CK_EACH (const struct family, family, area->area->spec->families)
        print_in_both_languages(writer, NULL, family);
}

/* The function is never called. It only gives the typedefs a scope. */
static const char *layout_checks(struct ck_arena *arena, const struct area_handles *area,
                                 enum language language)
{
    struct ck_text text = ck_text(arena);
    CK_EACH (const struct host_declaration, declaration, area->area->host->declared[language])
        if (declaration->assertions.count > 0)
            ck_print(&text, "    {\n        typedef %s cukiln_type;\n        %s\n    }\n",
                     declaration->spelling, ck_strings_join(arena, declaration->assertions, "\n        "));
    return text.size ? ck_format(arena, "\nstatic inline void cukiln_check_layouts_%s(void)\n{\n%s}\n",
                                 ck_in_case(arena, area->identifier, tolower), text.data)
                     : "";
}

/* Several areas may share their host headers, and the first of them has the checks. */
static void print_layout_checks(struct ck_text *text, const struct table_handles *handles)
{
    CK_EACH (const struct area_handles, area, handles->areas) {
        const struct area_handles *first = handles->areas.items;
        while (first->area->host != area->area->host)
            first++;
        if (first == area && area->area->host)
            print_for_each_language(text, (const char *[]){layout_checks(text->owner, area, LANGUAGE_C),
                                                           layout_checks(text->owner, area, LANGUAGE_CXX)});
    }
}

static void print_includes(struct ck_text *text, const struct table_handles *handles)
{
    ck_strings printed = {0};
    CK_EACH (const struct area_handles, area, handles->areas) {
        const struct host_headers *host = area->area->host;
        if (!host || ck_strings_have(printed, host->includes))
            continue;
        ck_strings_add(text->owner, &printed, host->includes);
        ck_print(text, host->is_c ? "\n%s" : "\n#ifdef __cplusplus\n%s#endif\n", host->includes);
    }
}

static void print_functions(struct ck_text *text, struct writer *writer)
{
    ck_strings_sort(&writer->parameter_names);
    const ck_strings names = writer->parameter_names;
    if (names.count > 0)
        ck_print(text, "\n/* The program may have a macro with a parameter's name. */\n");
    for (size_t i = 0; i < names.count; i++)
        ck_print(text, "#pragma push_macro(\"%s\")\n#undef %s\n", names.items[i], names.items[i]);
    ck_print(text, "%s\n", ck_text_bytes(&writer->functions).data);
    for (size_t i = 0; i < names.count; i++)
        ck_print(text, "#pragma pop_macro(\"%s\")\n", names.items[i]);
    if (writer->c_macros.size > 0)
        ck_print(text, "\n#ifndef __cplusplus\n%s#endif\n", writer->c_macros.data);
}

struct ck_bytes emit_launch_header(struct ck_arena *arena, const struct table_handles *handles)
{
    struct writer writer = {arena, handles, .functions = ck_text(arena), .c_macros = ck_text(arena),
                            .type_names = {handles->table, .constants = json_owned(arena, json_object())}};
    CK_EACH (const struct area_handles, area, handles->areas)
        print_area(&writer, area);

    struct ck_text text = ck_text(arena);
    ck_print(&text,
             GENERATED_BANNER "#ifndef " LAUNCH_HEADER_GUARD "%s\n#define " LAUNCH_HEADER_GUARD "%s\n\n"
                              "#include \"%s.h\"\n\n#include <cukiln/launch.h>\n",
             handles->table, handles->table, handles->table);
    print_includes(&text, handles);
    type_names_print(&text, &writer.type_names);
    ck_print(&text,
             "\n#ifdef __GNUC__\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wshadow\"\n"
             "#pragma GCC diagnostic ignored \"-Wdeprecated-declarations\"\n#ifdef __cplusplus\n"
             "#pragma GCC diagnostic ignored \"-Winvalid-offsetof\"\n#endif\n#endif\n");
    print_layout_checks(&text, handles);
    print_functions(&text, &writer);
    ck_print(&text, "\n#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif\n\n#endif\n");
    return ck_text_bytes(&text);
}
